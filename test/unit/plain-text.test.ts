import fc from "fast-check";
import { expect, test } from "vitest";
import { createPlainText } from "../../daemon/terminal/plain-text.js";
import { bytesOf, chunked, chunkSizes, unrulyOutput } from "../support/output-bytes.js";

function textOf(chunks: Uint8Array[]) {
  const plain = createPlainText();
  return chunks.map((chunk) => plain.push(chunk));
}

test.each([
  ["\x1b[1;31mred\x1b[m \x1b]8;;http://a\x1b\\link\x1b]8;;\x07", "red link"],
  ["a\r\nb\nc", "a\nb\nc"],
  ["a\r\n\r\nb", "a\n\nb"],
  ["10%\r20%\r\x1b[K\r\ndone", "10%\n20%\ndone"],
  ["$ ls\r\n\x1b[?2004l\rfile", "$ ls\nfile"],
  ["a\tb\x07\b\x00\x7f\x85c", "a\tbc"],
  ["\x1bP1$r0m\x1b\\漢🌵", "漢🌵"],
])("%j reads as %j", (output, text) => {
  expect(textOf([bytesOf(output)])).toEqual([text]);
});

test("gives text as soon as it arrives, and leaves out invalid UTF-8", () => {
  const chunks = ["a\xf0\x9f", "\x8c\xb5b\r", "\nx\xfe\xc0y\x1b[3", "1mz"];
  expect(textOf(chunks.map((chunk) => Buffer.from(chunk, "latin1")))).toEqual(["a", "🌵b\n", "xy", "z"]);
});

test("is the same however the stream is cut, and holds no control but tab and LF", () => {
  fc.assert(
    fc.property(unrulyOutput, chunkSizes, (bytes, sizes) => {
      const text = textOf([bytes]).join("");
      expect(textOf(chunked(bytes, sizes)).join("")).toBe(text);
      expect(text).not.toMatch(/[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffd]/);
    }),
    { seed: 3, numRuns: 2000 },
  );
});
