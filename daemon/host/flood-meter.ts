import { KIB } from "../../proto/limits.js";

/** Output faster than this, 4 MB/s, fills the meter. Nobody reads that fast, and a page falls behind. */
const DRAIN_BYTES_PER_MS: number = 4 * KIB;
/** A burst smaller than this is quicker to pass on than to skip. */
const FLOOD_BYTES: number = 512 * KIB;
/** So that a flood is over 64 ms after its last byte. */
const FULL_BYTES: number = 768 * KIB;

/** Tells whether output is a flood: a leaky bucket, which needs no timer. */
export class FloodMeter {
  private level: number = 0;
  /** When output last came, on the `performance.now()` clock. */
  lastOutput: number = 0;

  add(bytes: number): void {
    const now = performance.now();
    this.level = Math.min(FULL_BYTES, this.levelAt(now) + bytes);
    this.lastOutput = now;
  }

  get flooding(): boolean {
    return this.level > FLOOD_BYTES && this.levelAt(performance.now()) > FLOOD_BYTES;
  }

  private levelAt(now: number): number {
    return Math.max(0, this.level - (now - this.lastOutput) * DRAIN_BYTES_PER_MS);
  }
}
