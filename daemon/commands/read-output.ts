import { refusal } from "../../proto/errors.js";
import type { ReadOutputRequest } from "../../proto/gen/troupe/v1/command_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Event } from "../../proto/gen/troupe/v1/event_pb.js";
import type { StreamEventsResponse } from "../../proto/gen/troupe/v1/session_service_pb.js";
import type { Sessions } from "../sessions/sessions.js";
import { type Part, transcribe } from "./transcript.js";

/** The output in a range of a session's journal. Abort `signal` when done. */
export async function* readOutput(
  sessions: Sessions,
  { sessionId, startOffset, endOffset, raw }: Omit<ReadOutputRequest, "$typeName">,
  signal: AbortSignal,
): AsyncGenerator<Part> {
  if (endOffset > 0n && endOffset < startOffset)
    throw refusal(ErrorReason.INVALID_REQUEST, "end_offset lies before start_offset");
  const { session } = sessions.find(sessionId);
  const host = await sessions.link.host();
  const request = { sessionId: session.id, since: startOffset, recordedOnly: true };
  yield* transcribe(before(endOffset, host.streamEvents(request, { signal })), { raw, size: session });
}

/** The events up to `end`, the last one cut to fit. An end of zero is none. */
async function* before(end: bigint, responses: AsyncIterable<StreamEventsResponse>): AsyncGenerator<Event> {
  for await (const response of responses) {
    const event = response.event as Event;
    if (end === 0n || event.nextOffset < end) {
      yield event;
      continue;
    }
    if (event.kind.case === "output")
      event.kind.value = event.kind.value.subarray(0, Number(end - event.offset));
    if (event.offset < end) yield { ...event, nextOffset: end };
    return;
  }
}
