import { expect, test } from "vitest";
import { encodeKey } from "../../daemon/terminal/keys.js";

const plain = { applicationCursor: false, agent: false };

test.each([
  ["Enter", "\r"],
  ["C-c", "\x03"],
  ["c-C", "\x03"],
  ["C-[", "\x1b"],
  ["C-Space", "\0"],
  ["M-b", "\x1bb"],
  ["C-M-x", "\x1b\x18"],
  ["S-Tab", "\x1b[Z"],
  ["BSpace", "\x7f"],
  ["Up", "\x1b[A"],
  ["M-Up", "\x1b[1;3A"],
  ["C-S-Left", "\x1b[1;6D"],
  ["F1", "\x1bOP"],
  ["F12", "\x1b[24~"],
  ["C-PageDown", "\x1b[6;5~"],
  ["C-Enter", "\r"],
  ["🌵", "🌵"],
  ["-", "-"],
  ["M--", "\x1b-"],
  ["", undefined],
  ["C-", undefined],
  ["C-1", undefined],
  ["hello", undefined],
  ["constructor", undefined],
])("%j is %j", (name, bytes) => {
  expect(encodeKey(name, plain)).toBe(bytes);
});

test("cursor keys follow application mode, and an agent's Ctrl+Enter is a line break", () => {
  expect(encodeKey("Home", { ...plain, applicationCursor: true })).toBe("\x1bOH");
  expect(["Enter", "C-Enter", "S-Enter"].map((name) => encodeKey(name, { ...plain, agent: true }))).toEqual([
    "\r",
    "\x1b\r",
    "\x1b\r",
  ]);
});
