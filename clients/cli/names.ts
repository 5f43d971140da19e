import { errorMessage, errorReason } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { TroupeClient } from "../sdk/client.js";
import { note } from "./print.js";

/** Names need not be unique, but one that is given twice stops standing for either session. */
export async function warnOfNamesake({ sessions }: TroupeClient, name: string | undefined): Promise<void> {
  if (!name) return;
  await sessions.getSession({ sessionId: name }).catch((error: unknown) => {
    if (errorReason(error) === ErrorReason.AMBIGUOUS_ID) note(`from now on ${errorMessage(error)}`);
  });
}
