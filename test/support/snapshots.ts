// What the product does in steps, done at once.
import type { AnyEmulator } from "../../daemon/terminal/emulator.js";
import { finish } from "../../daemon/terminal/finish.js";
import { repaint } from "../../daemon/terminal/repaint.js";
import { captureHistory, captureState, restore } from "../../daemon/terminal/snapshot.js";

export const stateOf = (emulator: AnyEmulator) => finish(captureState(emulator));
export const historyOf = (emulator: AnyEmulator) => [...finish(captureHistory(emulator))];
export const repaintOf = (emulator: AnyEmulator) => Buffer.concat(finish(repaint(emulator)));
export const restoreNow = (...args: Parameters<typeof restore>) => finish(restore(...args));
