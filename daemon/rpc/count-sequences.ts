import type { MessageInitShape } from "@bufbuild/protobuf";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { type Event, MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";
import type { CountSequencesResponseSchema } from "../../proto/gen/troupe/v1/screen_pb.js";
import { createHistogram, TEXT_ROW } from "../terminal/histogram.js";

/** A program that has drawn text and then rests this long is waiting for its user. */
const STARTUP_PAUSE_MS: number = 1000;
/** Ends the start-up of a program that never rests, counted from its first output. */
const MAX_STARTUP_MS: number = 10_000;

/**
 * The histogram of a journal. Input is not recorded, so start-up ends at the first of: a pause
 * after some text, a shell's first command, the time limit, and a gap.
 */
export async function countSequences(
  events: AsyncIterable<Event>,
): Promise<MessageInitShape<typeof CountSequencesResponseSchema>> {
  const histogram = createHistogram();
  let startup = true;
  let startupEndOffset = 0n;
  let dropped = 0n;
  let firstMs: number | undefined;
  let lastMs: number | undefined;

  for await (const { kind, time, offset, nextOffset } of events) {
    if (kind.case === "gap") {
      dropped += nextOffset - offset;
      startup = false;
    } else if (kind.case === "mark" && kind.value.kind === MarkKind.OUTPUT) {
      startup = false;
    } else if (kind.case === "output") {
      if (startup && time !== undefined) {
        const nowMs = timestampMs(time);
        firstMs ??= nowMs;
        const paused = nowMs - (lastMs ?? nowMs) >= STARTUP_PAUSE_MS;
        const waited = paused && histogram.counts().some((row) => row.name === TEXT_ROW);
        startup = !waited && nowMs - firstMs < MAX_STARTUP_MS;
        lastMs = nowMs;
      }
      if (startup) startupEndOffset = nextOffset;
      histogram.push(kind.value, startup);
    }
  }
  return { counts: histogram.counts(), startupEndOffset, dropped };
}
