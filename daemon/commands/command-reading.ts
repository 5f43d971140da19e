import { create } from "@bufbuild/protobuf";
import { durationFromMs, type Timestamp, timestampMs } from "@bufbuild/protobuf/wkt";
import {
  OmissionSchema,
  type RunCommandResponse,
  RunCommandResponseSchema,
} from "../../proto/gen/troupe/v1/command_pb.js";
import type { Event, Mark } from "../../proto/gen/troupe/v1/event_pb.js";
import type { Session } from "../../proto/gen/troupe/v1/session_pb.js";
import type { StreamEventsResponse } from "../../proto/gen/troupe/v1/session_service_pb.js";
import { MIB } from "../../proto/limits.js";
import { hasEnded } from "../../proto/states.js";
import { Excerpt } from "./excerpt.js";
import { transcribe } from "./transcript.js";

const DEFAULT_OUTPUT_BYTES: number = MIB;
/** Under the 4 MB that gRPC clients take by default. */
const MAX_OUTPUT_BYTES: number = 3 * MIB;
/** The head and the tail end at a line's end, at the cost of up to this share of their room. */
const CUTS_PER_REPLY: number = 32;
const MIN_CUT_BYTES: number = 128;

/** A command that has started. */
export interface CommandReading {
  /** Without output. It follows `events` as they are read. */
  readonly result: RunCommandResponse;
  readonly events: AsyncIterable<Event>;
}

/** Waits for the first of the events that the host sends of a command. */
export async function readCommand(
  responses: AsyncIterable<StreamEventsResponse>,
  session: Session,
): Promise<CommandReading> {
  const iterator = responses[Symbol.asyncIterator]();
  const start = (await iterator.next()).value.event as Event;
  const startMs = timestampMs(start.time as Timestamp);
  const result = create(RunCommandResponseSchema, {
    running: true,
    sessionId: session.id,
    startOffset: start.nextOffset,
    endOffset: start.nextOffset,
    startTime: start.time,
    directory: (start.kind.value as Mark).directory || session.cwd,
  });

  async function* events(): AsyncGenerator<Event> {
    let endMs: number | undefined;
    for (let next = await iterator.next(); !next.done; next = await iterator.next()) {
      const event = next.value.event as Event;
      const { kind } = event;
      result.endOffset = kind.case === "mark" ? event.offset : event.nextOffset;
      if (kind.case === "gap") result.outputExpired = true;
      if (kind.case === "mark") result.exitCode = kind.value.exitCode;
      if (kind.case === "exit" && kind.value.status.case === "code" && !kind.value.stopped)
        result.exitCode = kind.value.status.value;
      if (kind.case === "state" && hasEnded(kind.value)) result.sessionEnded = true;
      if (kind.case === "mark" || result.sessionEnded) endMs ??= timestampMs(event.time as Timestamp);
      yield event;
    }
    result.running = endMs === undefined;
    result.duration = durationFromMs(Math.max(0, (endMs ?? Date.now()) - startMs));
  }
  return { result, events: events() };
}

/** Reads a command to its end, and gives its result with as much output as is asked for. */
export async function collect(
  { result, events }: CommandReading,
  session: Session,
  { raw, maxOutputBytes }: { readonly raw: boolean; readonly maxOutputBytes: number },
): Promise<RunCommandResponse> {
  const limit = Math.min(maxOutputBytes || DEFAULT_OUTPUT_BYTES, MAX_OUTPUT_BYTES);
  const excerpt = new Excerpt(limit, Number(result.startOffset), !raw);
  const cuts = {
    every: Math.max(Math.floor(limit / CUTS_PER_REPLY), MIN_CUT_BYTES),
    at: excerpt.cut.bind(excerpt),
  };
  for await (const part of transcribe(events, { raw, size: session, cuts })) {
    if (typeof part !== "number") excerpt.add(part);
  }
  const { head, tail, omitted } = excerpt.finish(Number(result.endOffset));
  if (omitted) {
    result.omitted = create(OmissionSchema, {
      headBytes: head.length,
      bytes: BigInt(omitted.bytes),
      startOffset: BigInt(omitted.start),
      endOffset: BigInt(omitted.end),
    });
  }
  if (raw) return Object.assign(result, { rawOutput: Buffer.concat([head, tail]) });
  result.output = head.toString();
  if (omitted) {
    if (!result.output.endsWith("\n")) result.output += "\n";
    result.output += `[${omitted.bytes} bytes left out, at offsets ${omitted.start} to ${omitted.end}]\n${tail}`;
  }
  return result;
}
