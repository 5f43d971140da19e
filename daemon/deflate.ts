import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { Packer } from "./terminal/scrollback.js";

/** How a scrollback's rows are folded. */
export const DEFLATE: Packer = {
  // The copy lets go of zlib's larger buffer.
  pack: (bytes) => new Uint8Array(deflateRawSync(bytes, { level: 1 })),
  unpack: (bytes) => inflateRawSync(bytes),
};
