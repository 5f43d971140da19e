// Skips the part of a flood that cannot show in the end. skim-lines.ts and skim-trace.ts hold the proofs.

import { KIB } from "../../proto/limits.js";
import { GROUND } from "./control-strings.js";
import type { AnyEmulator } from "./emulator.js";
import { skimLines } from "./skim-lines.js";
import type { Finding } from "./skim-scanner.js";
import { skimTrace } from "./skim-trace.js";

/** Less than this is parsed as quickly as it is skimmed. */
const MIN_PROOF_BYTES: number = 8 * KIB;
/** What is parsed between two yields. It follows the clock, as a few bytes can clear or fill a whole screen. */
const MIN_SLICE_BYTES: number = 64;
const MAX_SLICE_BYTES: number = 8 * KIB;
const SLICE_MS: number = 0.5;
/** How far it parses past a barrier before the next try. That doubles while tries gain nothing. */
const MIN_STEP_BYTES: number = 256;
const MAX_STEP_BYTES: number = 256 * KIB;

/**
 * Leaves the emulator as `write` would, without parsing what cannot matter. It yields at least once a
 * millisecond or so, and nothing may use the emulator until it has finished.
 *
 * With `mayOwe`, it may leave the scrollback owed, and then skips all but the last screenful. It returns
 * how many rows, at least, it has so pushed into the scrollback.
 */
export function* writeBacklog(
  emulator: AnyEmulator,
  bytes: Uint8Array,
  mayOwe: boolean = false,
): Generator<void, number> {
  let pushed = 0;
  let step = MIN_STEP_BYTES;
  let slice = MIN_SLICE_BYTES;
  for (let done = 0; done < bytes.length; ) {
    const owing = mayOwe && emulator.terminal.buffer.active.type === "normal";
    const { skipped, stop, scrolls } = yield* skipPrefix(emulator, bytes.subarray(done), owing);
    if (owing && scrolls > 0) {
      emulator.scrollback.owed = true;
      pushed += scrolls;
    }
    step = skipped > step ? MIN_STEP_BYTES : Math.min(step * 2, MAX_STEP_BYTES);
    const next = Math.min(bytes.length, boundary(bytes, done + stop + step));
    for (done += skipped; done < next; ) {
      const began = performance.now();
      const end = Math.min(next, done + slice);
      emulator.write(bytes.subarray(done, end));
      done = end;
      if (done === bytes.length) return pushed;
      slice = performance.now() - began < SLICE_MS ? Math.min(slice * 2, MAX_SLICE_BYTES) : MIN_SLICE_BYTES;
      yield;
    }
  }
  return pushed;
}

function* skipPrefix(emulator: AnyEmulator, bytes: Uint8Array, owing: boolean): Generator<void, Finding> {
  if (bytes.length < MIN_PROOF_BYTES || !isReady(emulator))
    return { skipped: 0, replay: [], stop: 0, scrolls: 0 };
  const { core } = emulator.parts;
  const { rows } = core.screen;
  const full = core.options.scrollback;
  const goal = owing
    ? { depth: rows, minScrolls: emulator.scrollback.owed ? 0 : full, maxScrolls: full }
    : { depth: core.buffers.active.lines.maxLength, minScrolls: 0, maxScrolls: 0 };
  const finding = (yield* skimLines(bytes, rows, goal)) ?? (yield* skimTrace(core, bytes, goal));
  for (const sequence of finding.replay) emulator.write(sequence);
  return finding;
}

/** Whether the emulator is between sequences and characters, in the modes that the proofs assume. */
function isReady({ parts: { core, partial, prompt } }: AnyEmulator): boolean {
  const { scrollTop, scrollBottom } = core.buffers.active;
  const { wraparound, reverseWraparound } = core.service.decPrivateModes;
  return (
    core.parser.currentState === GROUND &&
    partial.length === 0 &&
    !prompt.current &&
    !core.handler.getAttrData().extended.urlId &&
    scrollBottom - scrollTop + 1 === core.screen.rows &&
    wraparound &&
    !(reverseWraparound || core.service.modes.insertMode || core.options.convertEol)
  );
}

/** A place from `start` on that is likely to lie between sequences and characters. */
function boundary(bytes: Uint8Array, start: number): number {
  const near = bytes.subarray(start, start + MIN_STEP_BYTES);
  const lineEnd = near.indexOf(0x0d);
  return (
    start + Math.max(0, lineEnd >= 0 ? lineEnd : near.findIndex((byte) => byte === 0x1b || byte >= 0xc0))
  );
}
