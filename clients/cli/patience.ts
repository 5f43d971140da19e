import { errorReason } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { RetryOptions } from "../sdk/retry.js";
import { note } from "./print.js";

/**
 * For a command that outlasts a restart of the daemon. It waits and does not start one, which would
 * take the place of the `troupe serve` that the user is about to run.
 */
export const PATIENTLY: RetryOptions = {
  patienceMs: Infinity,
  onOutage: (error) =>
    note(
      errorReason(error) === ErrorReason.HOST_UNAVAILABLE
        ? `waiting, since ${error.rawMessage}`
        : "lost the daemon; waiting for it to return",
    ),
};
