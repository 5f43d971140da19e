import type { DescMethod } from "@bufbuild/protobuf";
import { ConnectError } from "@connectrpc/connect";
import { errorMessage, refusal } from "../proto/errors.js";
import { ErrorReason } from "../proto/gen/troupe/v1/errors_pb.js";
import type { Log } from "./log.js";

/** Turns what a handler threw into its caller's error. Anything but a refusal is a fault, and is logged. */
export function explain(error: unknown, method: DescMethod, log: Log): ConnectError {
  if (error instanceof ConnectError) return error;
  log.error({ method: method.name, err: error }, "call failed");
  return refusal(ErrorReason.INTERNAL, `${method.name} failed: ${errorMessage(error)}`);
}
