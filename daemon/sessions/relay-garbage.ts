// Relaying makes large buffers and few objects. V8 then seldom collects its young generation, and frees
// those buffers by full collections, which hold up every session's echo for 10 ms or more.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { MIB } from "../../proto/limits.js";

/** Decoding and encoding make about eight times this much garbage, and V8 steps in at 32 MiB. */
const BYTES_PER_COLLECTION: number = MIB;

let relayed: number = 0;
let collect: ((options: { type: "minor" }) => void) | undefined;

/** Counts bytes that have come from the host, and now and then collects the young generation, in under a millisecond. */
export function noteRelayed(bytes: Buffer): void {
  relayed += bytes.length;
  if (relayed < BYTES_PER_COLLECTION) return;
  relayed = 0;
  if (!collect) {
    setFlagsFromString("--expose-gc");
    collect = runInNewContext("gc");
  }
  collect?.({ type: "minor" });
}
