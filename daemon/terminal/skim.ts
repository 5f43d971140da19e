// Skips the part of a flood that cannot show in the end. skim-lines.ts and skim-trace.ts hold the proofs.

import { KIB } from "../../proto/limits.js";
import { GROUND } from "./control-strings.js";
import type { AnyEmulator } from "./emulator.js";
import { skimLines } from "./skim-lines.js";
import { skimTrace } from "./skim-trace.js";

/** Less than this is parsed as quickly as it is skimmed. */
const MIN_BYTES: number = 8 * KIB;
/** How much one call may parse to get past barriers: about two milliseconds' work. */
const MAX_PARSED_BYTES: number = 96 * KIB;
/** Each try costs a little even when it stops at once. */
const MAX_TRIES: number = 16;
/** How far it parses past a barrier, or in search of the end of a sequence, character or link. */
const STEP_BYTES: number = 256;

/**
 * Consumes a prefix of `bytes` and returns its length. The caller must then write the rest, or skim it
 * again with more bytes behind it. Once all is written, the emulator is as if it had parsed every byte;
 * until then nothing may read, resize, clear or mark it.
 */
export function skim(emulator: AnyEmulator, bytes: Uint8Array): number {
  const { core } = emulator.parts;
  let done = 0;
  let parsed = 0;
  for (let tries = 0; tries < MAX_TRIES && bytes.length - done >= MIN_BYTES; tries++) {
    let barrier = done;
    if (isReady(emulator)) {
      const rest = bytes.subarray(done);
      const { rows } = core.screen;
      const depth = core.buffers.active.lines.maxLength;
      const { skipped, replay, stop } = skimLines(rest, rows, depth) ?? skimTrace(core, rest, depth);
      for (const sequence of replay) emulator.write(sequence);
      barrier += stop;
      done += skipped;
    }
    const next = boundary(bytes, barrier + STEP_BYTES);
    parsed += next - done;
    if (next >= bytes.length || parsed > MAX_PARSED_BYTES) break;
    emulator.write(bytes.subarray(done, next));
    done = next;
  }
  return done;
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
  const near = bytes.subarray(start, start + STEP_BYTES);
  const lineEnd = near.indexOf(0x0d);
  return (
    start + Math.max(0, lineEnd >= 0 ? lineEnd : near.findIndex((byte) => byte === 0x1b || byte >= 0xc0))
  );
}
