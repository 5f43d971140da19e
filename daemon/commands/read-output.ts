import { refusal } from "../../proto/errors.js";
import type { ReadOutputRequest } from "../../proto/gen/troupe/v1/command_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Event } from "../../proto/gen/troupe/v1/event_pb.js";
import { Tape } from "../history/tape.js";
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
  const tape = new Tape(await sessions.link.host(), session.id, signal);
  const size = (!raw && (await tape.size(startOffset))) || session;
  yield* transcribe(within(tape, startOffset, endOffset || undefined), { raw, size });
}

/** A gap that reaches past the end counts only as far as that. */
async function* within(tape: Tape, start: bigint, end: bigint | undefined): AsyncGenerator<Event> {
  for await (const event of tape.events(start, end))
    yield end !== undefined && event.nextOffset > end ? { ...event, nextOffset: end } : event;
}
