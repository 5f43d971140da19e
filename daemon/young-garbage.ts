// Collects the daemon's young generation, in under a millisecond, at two times when V8 would not.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { MIB } from "../proto/limits.js";

/** Decoding and encoding make about eight times this much garbage, and V8 steps in at 32 MiB. */
const BYTES_PER_COLLECTION: number = MIB;
/** Longer than the five seconds over which V8 judges whether a program is idle. */
const IDLE_MS: number = 12_000;

let relayed: number = 0;
let gc: ((options: { type: "minor" }) => void) | undefined;

function collect(): void {
  if (!gc) {
    setFlagsFromString("--expose-gc");
    gc = runInNewContext("gc");
  }
  gc?.({ type: "minor" });
}

/**
 * Counts bytes that have come from the host. Relaying makes large buffers and few objects, so V8
 * would free them by full collections, which hold up every session's echo for 10 ms or more.
 */
export function noteRelayed(bytes: Buffer): void {
  relayed += bytes.length;
  if (relayed < BYTES_PER_COLLECTION) return;
  relayed = 0;
  collect();
}

/** Work grows the young generation to 32 MB. V8 shrinks it only in a collection, and an idle daemon has none. */
export function shrinkWhenIdle(lifetime: AbortSignal): void {
  const timer = setInterval(collect, IDLE_MS).unref();
  lifetime.addEventListener("abort", () => clearInterval(timer));
}
