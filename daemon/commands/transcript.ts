import { setImmediate, setTimeout } from "node:timers/promises";
import type { Event } from "../../proto/gen/troupe/v1/event_pb.js";
import type { Session } from "../../proto/gen/troupe/v1/session_pb.js";
import { KIB } from "../../proto/limits.js";
import { ReadableText } from "../terminal/readable-text.js";

/** Output, or how many offsets of the journal have expired at this point. */
export type Part = Uint8Array | number;

export interface TranscriptOptions {
  readonly raw: boolean;
  /** The terminal's size, until an event gives another. */
  readonly size: Pick<Session, "cols" | "rows">;
  /** Pass a line on after HOLD_MS, without waiting for it to get out of the cursor's reach. */
  readonly live?: boolean;
  /** `at` is told, about every so many bytes, how much output the journal makes up to an offset. */
  readonly cuts?: { readonly every: number; at(offset: number, size: number): void };
}

/** Longer than the time between two frames of a progress display. */
const HOLD_MS: number = 500;
/** Even the slowest kind of output takes only a few milliseconds at this size. */
const SLICE_BYTES: number = 16 * KIB;
/** How long a transcript may keep the daemon from other calls. */
const TURN_MS: number = 2;
const LF: number = 0x0a;

/** The output in some events, as text or as it is. Text is cut only between characters. */
export async function* transcribe(
  events: AsyncIterable<Event>,
  { raw, size, live, cuts }: TranscriptOptions,
): AsyncGenerator<Part> {
  let { cols, rows } = size;
  let text = raw ? undefined : new ReadableText(cols, rows);
  /** The output before `text` began, which for raw output is all of it. */
  let before = 0;
  let busyMs = 0;
  let hold: { readonly row: number; readonly over: Promise<void> } | undefined;
  let released = 0;
  const iterator = events[Symbol.asyncIterator]();

  for (;;) {
    const next = iterator.next();
    while (live && text && text.lines.row > released) {
      hold ??= { row: text.lines.row, over: setTimeout(HOLD_MS, undefined, { ref: false }) };
      if (await Promise.race([next, hold.over])) break;
      released = hold.row;
      hold = undefined;
      yield* some(text.lines.take(released));
    }
    const { done, value: event } = await next;
    if (done) break;
    const { kind } = event;
    if (kind.case === "resize") {
      ({ cols, rows } = kind.value);
      text?.resize(cols, rows);
    }
    if (kind.case === "gap") {
      // What follows may start inside a sequence, and cannot redraw what came before.
      if (text) {
        yield* some(text.lines.finish());
        before += text.lines.size ?? 0;
        text = new ReadableText(cols, rows);
        [hold, released] = [undefined, 0];
      }
      yield Number(event.nextOffset - event.offset);
    }
    if (kind.case !== "output") continue;

    const bytes = kind.value;
    const offset = Number(event.offset);
    const step = Math.min(cuts?.every ?? SLICE_BYTES, SLICE_BYTES);
    let started = performance.now();
    for (let from = 0; from < bytes.length; ) {
      const most = bytes.subarray(from, from + step);
      const slice = most.subarray(0, (text && most.lastIndexOf(LF) + 1) || most.length);
      from += slice.length;
      if (text) text.push(slice);
      else before += slice.length;
      const made = text ? (slice.at(-1) === LF ? text.lines.size : undefined) : 0;
      if (made !== undefined) cuts?.at(offset + from, before + made);
      if (busyMs + performance.now() - started < TURN_MS) continue;
      await setImmediate();
      [busyMs, started] = [0, performance.now()];
    }
    busyMs += performance.now() - started;
    yield* some(text ? text.lines.take() : bytes);
  }
  if (text) yield* some(text.lines.finish());
}

function some(bytes: Uint8Array): Uint8Array[] {
  return bytes.length > 0 ? [bytes] : [];
}
