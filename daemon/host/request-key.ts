import type { Cause } from "../../proto/gen/troupe/v1/event_pb.js";

/** What a request and its retries share, or "" if it has no id. Two authors may well choose the same one. */
export function requestKey(cause: Cause | undefined): string {
  return cause?.requestId ? JSON.stringify([cause.author, cause.requestId]) : "";
}
