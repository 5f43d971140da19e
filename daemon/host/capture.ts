import type { Emulator } from "../terminal/emulator.js";
import { captureHistory, captureState } from "../terminal/snapshot.js";
import { noteEncoded } from "../young-garbage.js";
import type { CapturedScreen } from "./journal/checkpoint.js";

/** As rows, as a part and in its envelope, and then as a message and a frame. */
const ENCODINGS: number = 5;

/** Captures the whole screen. `onState` gets all but the history early. */
export function* capture(
  emulator: Emulator,
  offset: number,
  onState?: (state: Uint8Array) => void,
): Generator<void, CapturedScreen> {
  const state = yield* captureState(emulator);
  onState?.(state);
  yield;
  return { offset, state, history: noted(yield* captureHistory(emulator)) };
}

function* noted(parts: Iterable<Uint8Array>): Generator<Uint8Array, void> {
  for (const part of parts) {
    noteEncoded(part, ENCODINGS);
    yield part;
  }
}
