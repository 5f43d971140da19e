import { constants } from "node:os";
import type { Exit } from "./gen/troupe/v1/session_pb.js";

/** How a program ended, as a shell's `$?` would have it. Undefined if that is not known. */
export function shellStatus({ status }: Pick<Exit, "status">): number | undefined {
  if (status.case !== "signal") return status.value;
  const number = constants.signals[status.value as NodeJS.Signals];
  return number && 128 + number;
}
