import type { DescMethod } from "@bufbuild/protobuf";
import { ConnectError } from "@connectrpc/connect";
import { errorMessage, refusal } from "../proto/errors.js";
import { ErrorReason } from "../proto/gen/troupe/v1/errors_pb.js";
import type { Log } from "./log.js";
import { sqliteFault } from "./store/sqlite-fault.js";

/** Turns what a handler threw into its caller's error. Anything but a refusal is a fault, and is logged. */
export function explain(error: unknown, method: DescMethod, log: Log): ConnectError {
  if (error instanceof ConnectError) return error;
  log.error({ method: method.name, err: error }, "call failed");
  return damageOf(error) ?? refusal(ErrorReason.INTERNAL, `${method.name} failed: ${errorMessage(error)}`);
}

/** SQLite finds a damaged page only when it needs it, which may be in any call. */
export function damageOf(error: unknown): ConnectError | undefined {
  if (sqliteFault(error) !== "damaged") return undefined;
  return refusal(
    ErrorReason.UNREADABLE_STATE,
    `the state folder's troupe.db is damaged: ${errorMessage(error)}. With no daemon running, restore it from a backup, or move it aside to start with no projects and sessions`,
  );
}
