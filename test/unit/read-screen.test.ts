import { expect, test } from "vitest";
import { readScreen } from "../../daemon/terminal/read-screen.js";
import { ALL_HISTORY, emulatorAfter, hostEmulator, read } from "../support/terminals.js";

const after = (output: string) => emulatorAfter(output, 5, 2);

test("gives the viewport with the cursor, the title and the buffer", () => {
  expect(read(after("1\r\n2  \r\n34567\x1b]2;name\x07\x1b[?25l"))).toEqual({
    lines: ["2", "34567"],
    cursor: { row: 1, col: 4, visible: false },
    title: "name",
    alternate: false,
    cols: 5,
    rows: 2,
    historyRows: 1,
  });
});

test.each<[any, string]>([
  [{ history: { start: 0 } }, "123456"],
  [{ history: { start: 1, count: 2 } }, "2356"],
  [{ history: { start: -1 } }, "456"],
  [{ history: { start: -9, count: 1 } }, "156"],
  [{ history: { start: 9 } }, "56"],
  [{ history: { start: 0, count: 0 } }, "56"],
  [{ history: { start: 2 }, historyOnly: true }, "34"],
])("reads the range %j", (request, rows) => {
  expect(read(after([..."123456"].join("\r\n")), request).lines).toEqual([...rows]);
});

test("joins wrapped rows, but not across a gap or into the alternate buffer", () => {
  const emulator = after("abcd efgh漢ijklmnop");
  const joined = (history) => read(emulator, { history, joinWrapped: true }).lines;
  expect(joined(ALL_HISTORY)).toEqual(["abcd efgh漢ijklmnop"]);
  expect(joined({ start: 0, count: 1 })).toEqual(["abcd", "漢ijklmnop"]);
  emulator.send("\x1b[?1049h\x1b[Halt");
  expect(joined(ALL_HISTORY)).toEqual(["abcd efgh", "alt", ""]);
});

test("styled lines stand alone, and keep the blanks that show", () => {
  const emulator = after("\x1b[1;91mab\x1b]8;id=7;http://a.test\x07cdef\x1b]8;;\x07\x1b[0;44m \x1b[m ");
  expect(read(emulator, { styled: true }).lines).toEqual([
    "\x1b[0;1;91mab\x1b]8;id=7;http://a.test\x1b\\cde\x1b[0m\x1b]8;;\x1b\\",
    "\x1b[0;1;91m\x1b]8;id=7;http://a.test\x1b\\f\x1b[0;44m\x1b]8;;\x1b\\ \x1b[0m",
  ]);
});

test("takes more steps for a long history than for a viewport", () => {
  const emulator = hostEmulator(120, 40);
  emulator.send("line\r\n".repeat(5000));
  const yields = (history) =>
    [...readScreen(emulator, { history, joinWrapped: false, styled: false, historyOnly: false })].length;
  expect(yields(ALL_HISTORY)).toBeGreaterThan(10 * yields(undefined));
});
