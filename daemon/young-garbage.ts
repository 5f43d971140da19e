// Collects the young generation, in about a millisecond, at times when V8 would not.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { MIB } from "../proto/limits.js";

/** Well under the growth of buffers at which V8 starts a full collection, which is least in the host. */
const GARBAGE_PER_COLLECTION: number = 3 * MIB;
/** Encoding a message takes a buffer of up to twice its size, and then a copy. */
const GARBAGE_PER_ENCODING: number = 2.5;
/** Longer than the five seconds over which V8 judges whether a program is idle. */
const IDLE_MS: number = 12_000;

let garbage: number = 0;

setFlagsFromString("--expose-gc");
const gc: (options: { type: "minor" }) => void = runInNewContext("gc");

function collect(): void {
  garbage = 0;
  gc({ type: "minor" });
}

/**
 * Counts bytes that are encoded so many times over. That makes large buffers and few objects, so V8
 * would free them by full collections, which take a core from the sessions for 20 ms or more.
 */
export function noteEncoded(bytes: Uint8Array, times: number): void {
  garbage += bytes.length * times * GARBAGE_PER_ENCODING;
  if (garbage >= GARBAGE_PER_COLLECTION) collect();
}

/** Work grows the young generation to 32 MB. V8 shrinks it only in a collection, and an idle daemon has none. */
export function shrinkWhenIdle(lifetime: AbortSignal): void {
  const timer = setInterval(collect, IDLE_MS).unref();
  lifetime.addEventListener("abort", () => clearInterval(timer));
}
