import type { AnyEmulator } from "./emulator.js";

/** Consumes a prefix of a backlog that cannot matter, and returns its length. So far it finds none. */
export function skim(_emulator: AnyEmulator, _bytes: Uint8Array): number {
  return 0;
}
