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
 */
export function* writeBacklog(emulator: AnyEmulator, bytes: Uint8Array): Generator<void, void> {
  let step = MIN_STEP_BYTES;
  let slice = MIN_SLICE_BYTES;
  for (let done = 0; done < bytes.length; ) {
    const { skipped, stop } = yield* skipPrefix(emulator, bytes.subarray(done));
    step = skipped > step ? MIN_STEP_BYTES : Math.min(step * 2, MAX_STEP_BYTES);
    const next = Math.min(bytes.length, boundary(bytes, done + stop + step));
    for (done += skipped; done < next; ) {
      const began = performance.now();
      const end = Math.min(next, done + slice);
      emulator.write(bytes.subarray(done, end));
      done = end;
      if (done === bytes.length) return;
      slice = performance.now() - began < SLICE_MS ? Math.min(slice * 2, MAX_SLICE_BYTES) : MIN_SLICE_BYTES;
      yield;
    }
  }
}

function* skipPrefix(emulator: AnyEmulator, bytes: Uint8Array): Generator<void, Finding> {
  if (bytes.length < MIN_PROOF_BYTES || !isReady(emulator)) return { skipped: 0, replay: [], stop: 0 };
  const { core } = emulator.parts;
  const depth = core.buffers.active.lines.maxLength;
  const finding =
    (yield* skimLines(bytes, core.screen.rows, depth)) ?? (yield* skimTrace(core, bytes, depth));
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
