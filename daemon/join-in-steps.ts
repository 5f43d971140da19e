import { KIB } from "../proto/limits.js";

/** Copying into fresh memory takes up to 2 ms for a megabyte. */
const STEP_BYTES: number = 128 * KIB;

/** Joins pieces, with no copy if they lie side by side, and otherwise in steps. */
export function* joinInSteps(pieces: readonly Uint8Array[]): Generator<void, Buffer> {
  const { buffer, byteOffset } = pieces[0] ?? new Uint8Array(0);
  let length = 0;
  let adjacent = true;
  for (const piece of pieces) {
    adjacent &&= piece.buffer === buffer && piece.byteOffset === byteOffset + length;
    length += piece.length;
  }
  if (adjacent) return Buffer.from(buffer, byteOffset, length);
  const joined = Buffer.allocUnsafe(length);
  let done = 0;
  let stepEnd = STEP_BYTES;
  for (const piece of pieces) {
    for (let from = 0; from < piece.length; from += STEP_BYTES) {
      const part = piece.subarray(from, from + STEP_BYTES);
      joined.set(part, done);
      done += part.length;
      if (done < stepEnd) continue;
      stepEnd = done + STEP_BYTES;
      yield;
    }
  }
  return joined;
}
