import { fstatSync } from "node:fs";
import { note } from "./print.js";

export function standardInput(): AsyncIterable<Buffer> {
  // Node would read a directory as an empty file.
  if (fstatSync(0).isDirectory()) throw new Error("standard input is a directory");
  if (process.stdin.isTTY) note("reading standard input; end it with Ctrl+D");
  return process.stdin;
}

/** Whether a pipe or a file with something in it was given as standard input. Reads none of it. */
export function isInputRedirected(): boolean {
  const input = fstatSync(0);
  return input.isFIFO() || (input.isFile() && input.size > 0);
}

/** All of standard input. Past `maxBytes` it stops reading, and throws `tooLong`. */
export async function readStandardInput(maxBytes: number, tooLong: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of standardInput()) {
    length += chunk.length;
    if (length > maxBytes) throw new Error(tooLong);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
