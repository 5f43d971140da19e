// Generators of unruly output, for the code that splits it.

import fc from "fast-check";

export const bytesOf = (text: string) => new Uint8Array(Buffer.from(text));
export const joined = (chunks: Uint8Array[]) => new Uint8Array(Buffer.concat(chunks));

const FRAGMENTS = [
  ..."\x1b\x1b\x1b[]P_^X\\;:?>$ 0169acmnpqZ\x05\x07\b\t\n\r\x18\x1a\x7fé漢🌵\ufeff\x84\x90\x9a\x9b\x9c\x9d\x9f",
  ...[
    "\x1b[",
    "\x1b[",
    "\x1b]",
    "\x1bP",
    "\x1b\\",
    "\x1b]0;",
    "\x1b]11;?",
    "\x1b[6n",
    "\x1b[c",
    "\x1bP$q",
    "\x1b[1m",
  ],
].map(bytesOf);
const INVALID = [[0xc2], [0x9b], [0xe6, 0xbc], [0xf0, 0x9f], [0xc0, 0x9b], [0xed, 0xa0, 0x80], [0xff]];

/** Pieces of sequences, controls, characters and invalid UTF-8, in any order. */
export const unrulyOutput = fc
  .array(fc.constantFrom(...FRAGMENTS, ...INVALID.map((bytes) => Uint8Array.from(bytes))), {
    maxLength: 40,
    size: "max",
  })
  .map(joined);

export const chunkSizes = fc.array(fc.integer({ min: 1, max: 7 }), { minLength: 1 });

/** Cuts bytes into chunks of these sizes, round and round. */
export function chunked(bytes: Uint8Array, sizes: number[]) {
  const chunks: Uint8Array[] = [];
  for (let at = 0; at < bytes.length; at += chunks.at(-1)!.length) {
    chunks.push(bytes.subarray(at, at + sizes[chunks.length % sizes.length]!));
  }
  return chunks;
}
