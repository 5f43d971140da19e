import type { DescEnum } from "@bufbuild/protobuf";
import { type Duration, durationMs } from "@bufbuild/protobuf/wkt";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { MAX_NAME_CHARS } from "../../proto/limits.js";

export function checkName(field: string, value: string): void {
  // The store would cut it there.
  if (value.includes("\0")) throw refusal(ErrorReason.INVALID_REQUEST, `${field} cannot hold a NUL`);
  if (value.length <= MAX_NAME_CHARS) return;
  throw refusal(
    ErrorReason.LIMIT_EXCEEDED,
    `${field} has at most ${MAX_NAME_CHARS} characters, not ${value.length}`,
  );
}

export function checkEnum(field: string, schema: DescEnum, value: number): void {
  if (!schema.value[value]) throw refusal(ErrorReason.INVALID_REQUEST, `${field} has no value ${value}`);
}

export function checkDuration(
  field: string,
  value: Duration | undefined,
  maxMs: number = Number.POSITIVE_INFINITY,
): void {
  const ms = value ? durationMs(value) : 0;
  if (ms < 0) throw refusal(ErrorReason.INVALID_REQUEST, `${field} must not be negative`);
  if (ms > maxMs) throw refusal(ErrorReason.LIMIT_EXCEEDED, `${field} is at most ${maxMs / 1000} s`);
}

export function checkSequence(clientId: string, sequence: bigint): void {
  checkName("client_id", clientId);
  if (sequence > 0n && clientId === "")
    throw refusal(ErrorReason.INVALID_REQUEST, "a sequence needs a client_id");
  if (sequence > Number.MAX_SAFE_INTEGER)
    throw refusal(ErrorReason.INVALID_REQUEST, "sequence must be below 2^53");
}
