import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";
import { dumpTerminal } from "../support/dump-terminal.js";
import { play, RUNS, sgr, size, steps, text } from "../support/terminal-streams.js";
import { ALL_HISTORY, hostEmulator, read } from "../support/terminals.js";

const rowsOf = (emulator) => read(emulator, { history: ALL_HISTORY }).lines;
const linesOf = (emulator, styled = false) =>
  read(emulator, { history: ALL_HISTORY, joinWrapped: true, styled }).lines.join("\n").trimEnd();

test("text written across any resizes reads as if there had been none", () => {
  const piece = fc.oneof(
    text.map((some) => `a${some}`),
    sgr.filter((codes) => !/4[28]|104/.test(codes)),
    fc.constantFrom("\r\n", "\x1b]8;;http://a.test\x07link\x1b]8;;\x07"),
    size,
  );
  fc.assert(
    fc.property(size, fc.array(piece, { maxLength: 40, size: "max" }), ({ cols, rows }, pieces) => {
      const [resized, still] = [hostEmulator(cols, rows), hostEmulator(1000, 2)];
      for (const next of pieces) {
        if (typeof next !== "string") resized.resize(next.cols, next.rows);
        else for (const emulator of [resized, still]) emulator.send(next);
      }
      expect(linesOf(resized)).toBe(linesOf(still));
      for (const emulator of [resized, still]) emulator.send("|");
      expect(linesOf(resized, true)).toBe(linesOf(still, true));
    }),
    { seed: 8, numRuns: 300 * RUNS },
  );
});

test("a resize loses no text, whatever made it and wherever the cursor is", () => {
  const letters = (emulator) => linesOf(emulator).replace(/\s/g, "");
  fc.assert(
    fc.property(size, steps, size, ({ cols, rows }, stream, next) => {
      const emulator = hostEmulator(cols, rows);
      play(emulator, stream);
      emulator.send("\x18\x1b[?47l");
      const before = letters(emulator);
      emulator.resize(next.cols, next.rows);
      expect(letters(emulator)).toBe(before);
    }),
    { seed: 9, numRuns: 300 * RUNS },
  );
});

test("a full screen takes rows back from the scrollback, and a cleared one does not", () => {
  const emulator = hostEmulator(10, 3);
  emulator.send("1\r\n2\r\n3\r\n4\r\n5");
  emulator.resize(10, 4);
  expect(read(emulator)).toMatchObject({ lines: ["2", "3", "4", "5"], cursor: { row: 3, col: 1 } });
  emulator.send("\x1b[H\x1b[2Jnew");
  emulator.resize(12, 5);
  expect(read(emulator)).toMatchObject({ lines: ["new", "", "", "", ""], historyRows: 1 });
});

test("the cursor comes back to its text from the alternate screen", () => {
  const emulator = hostEmulator(10, 4);
  emulator.send("0123456789ab\x1b[?1049h\x1b[Halternate漢");
  emulator.resize(5, 4);
  expect(read(emulator).lines).toEqual(["alter", "漢", "", ""]);
  emulator.send("\x1b[?1049l!");
  expect(rowsOf(emulator)).toEqual(["01234", "56789", "ab!", ""]);
});

test("the alternate screen gains no scrollback after the terminal has shrunk", () => {
  const emulator = hostEmulator(10, 6);
  emulator.resize(10, 2);
  emulator.send("\x1b[?1049h1\r\n2\r\n3\r\n4");
  expect(emulator.terminal.buffer.active.length).toBe(2);
});

test("narrowing a full scrollback keeps its newest rows", () => {
  const emulator = hostEmulator(8, 2, 3);
  emulator.send("aaaabbbb\r\nccccdddd\r\neeeeffffgggg");
  emulator.resize(4, 2);
  expect(rowsOf(emulator)).toEqual(["cccc", "dddd", "eeee", "ffff", "gggg"]);
});

test("a reader who has scrolled back stays on the same line", () => {
  const emulator = hostEmulator(8, 2);
  emulator.send("aaaaaaaa\r\nbbbbbbbb\r\nc\r\nd\r\ne");
  emulator.terminal.scrollToLine(1);
  emulator.resize(4, 2);
  const { normal } = emulator.terminal.buffer;
  expect([normal.viewportY, normal.getLine(normal.viewportY)?.translateToString()]).toEqual([2, "bbbb"]);
});

describe("at a prompt", () => {
  function editing() {
    const emulator = hostEmulator(10, 8);
    emulator.send("above\r\n");
    emulator.mark(MarkKind.PROMPT);
    emulator.send("$ ");
    emulator.mark(MarkKind.COMMAND);
    emulator.send("0123456789abcde");
    return emulator;
  }

  test("a resize that is undone before the shell sees it leaves no trace", () => {
    for (const cols of [4, 30]) {
      const emulator = editing();
      emulator.resize(cols, 8);
      emulator.resize(10, 8);
      const untouched = editing();
      for (const each of [emulator, untouched]) each.send("!");
      expect(dumpTerminal(emulator)).toEqual(dumpTerminal(untouched));
    }
  });

  test("a list of completions stays when the line below it is drawn again", () => {
    const emulator = editing();
    emulator.send("\r\none  two\r\n$ 0123456789");
    emulator.resize(6, 8);
    emulator.send("\r\x1b[K\x1b[A\x1b[K$ 0123456789");
    expect(linesOf(emulator)).toBe("above\n$ 0123456789abcde\none  two\n$ 0123456789");
  });

  test("a background job's output stays", () => {
    const emulator = editing();
    emulator.send("\r\na job\r\n");
    emulator.resize(4, 8);
    emulator.send("\r\x1b[J$");
    expect(linesOf(emulator)).toBe("above\n$ 0123456789abcde\na job\n$");
  });
});
