import xterm from "@xterm/headless";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createEmulator, terminalOptions } from "../../daemon/terminal/emulator.js";
import { THEMES } from "../../daemon/terminal/theme.js";
import { ClearScope } from "../../proto/gen/troupe/v1/event_pb.js";
import { Theme } from "../../proto/gen/troupe/v1/session_pb.js";
import { dumpTerminal } from "../support/dump-terminal.js";
import { stateOf } from "../support/snapshots.js";
import { play, RUNS, size, steps } from "../support/terminal-streams.js";
import { ALL_HISTORY, emulatorAfter, hostEmulator, read } from "../support/terminals.js";

const after = (output: string) => emulatorAfter(output, 10, 3);
const rowsOf = (emulator) => read(emulator, { history: ALL_HISTORY, styled: true }).lines;

describe("the host answers", () => {
  const QUERIES = [
    ["DA1", "\x1b[c", "\x1b[?1;2c"],
    ["DA2", "\x1b[>c", "\x1b[>0;276;0c"],
    ["its status", "\x1b[5n", "\x1b[0n"],
    ["the cursor's place", "\r\nab\x1b[6n", "\x1b[2;3R"],
    ["the cursor's place while a wrap is pending", "0123456789\x1b[?6n", "\x1b[?1;10R"],
    ["the cursor's place in origin mode", "\x1b[2;3r\x1b[?6h\x1b[6n", "\x1b[1;1R"],
    ["a DEC mode", "\x1b[?2026h\x1b[?2026$p", "\x1b[?2026;1$y"],
    ["an ANSI mode", "\x1b[4$p", "\x1b[4;2$y"],
    ["a mode that it lacks", "\x1b[?2031$p", "\x1b[?2031;0$y"],
    ["the style", "\x1b[1;4:3;38;5;208m\x1bP$qm\x1b\\", "\x1bP1$r0;1;4:3;38;5;208m\x1b\\"],
    ["the region", "\x1b[2;3r\x1bP$qr\x1b\\", "\x1bP1$r2;3r\x1b\\"],
    ["the cursor's shape", "\x1b[5 q\x1bP$q q\x1b\\", "\x1bP1$r5 q\x1b\\"],
    ["its version", "\x1b[>q", "\x1bP>|xterm.js(6.0.0)\x1b\\"],
    ["its size", "\x1b[18t", "\x1b[8;3;10t"],
    ["the foreground", "\x1b]10;?\x1b\\", "\x1b]10;rgb:dddd/e1e1/e8e8\x1b\\"],
    ["the background, ending as the query did", "\x1b]11;?\x07", "\x1b]11;rgb:1414/1616/1b1b\x07"],
    ["the cursor's colour", "\x1b]12;?\x07", "\x1b]12;rgb:dddd/e1e1/e8e8\x07"],
    ["a named colour", "\x1b]4;1;?\x07", "\x1b]4;1;rgb:f0f0/7171/7a7a\x07"],
    ["a colour of the cube", "\x1b]4;208;?\x07", "\x1b]4;208;rgb:ffff/8787/0000\x07"],
    ["a grey", "\x1b]4;255;?\x07", "\x1b]4;255;rgb:eeee/eeee/eeee\x07"],
    ["a colour that was set", "\x1b]11;#102030\x07\x1b]11;?\x07", "\x1b]11;rgb:1010/2020/3030\x07"],
    [
      "a colour that was reset",
      "\x1b]4;1;#000\x07\x1b]104\x07\x1b]4;1;?\x07",
      "\x1b]4;1;rgb:f0f0/7171/7a7a\x07",
    ],
    ["whether it is dark", "\x1b[?996n", "\x1b[?997;1n"],
    ["whether it takes a program's state", "\x1b]7501;?\x1b\\", "\x1b]7501;?\x1b\\"],
  ] as const;

  test.each(QUERIES)("%s", (_, query, answer) => {
    expect(after(query).answers).toEqual([answer]);
  });

  test("once each and in order, in the session's colours", () => {
    const emulator = hostEmulator(10, 3, undefined, Theme.LIGHT);
    for (const byte of Buffer.from("\x1b[6n\x1b[c\x1b]11;?\x07\x1b[?996n"))
      emulator.write(Uint8Array.of(byte));
    expect(emulator.answers).toEqual([
      "\x1b[1;1R",
      "\x1b[?1;2c",
      "\x1b]11;rgb:fcfc/fcfc/fdfd\x07",
      "\x1b[?997;2n",
    ]);
  });

  test("nothing about the kitty keyboard, the clipboard or the title", () => {
    const emulator = after("\x1b]2;t\x07\x1b[?u\x1b]52;c;?\x07\x1b[21t\x1b[?1004h\x1b]7501;state=idle\x07");
    expect([emulator.answers, emulator.copied]).toEqual([[], []]);
  });

  test("and a viewer emits only what its user types", () => {
    const viewer = createEmulator(new xterm.Terminal(terminalOptions(10, 3)));
    const data: string[] = [];
    viewer.terminal.onData((text) => data.push(text));
    viewer.write(Buffer.from(QUERIES.map(([, query]) => query).join("")));
    viewer.terminal.input("typed");
    expect(data).toEqual(["typed"]);
  });
});

test.each([
  ["wide characters have Unicode 11's widths", "🚀漢ab\x1b[5GX", ["🚀漢Xb", "", ""]],
  ["CSI S keeps rows in the scrollback", "1\r\n2\r\n3\x1b[2S", ["1", "2", "3", "", ""]],
  ["CSI S keeps no row from inside the screen", "1\r\n2\r\n3\x1b[2;3r\x1b[S", ["1", "3", ""]],
  ["CSI T fills with the background", "1\x1b[42m\x1b[T", ["\x1b[0;42m          \x1b[0m", "1", ""]],
  ["CSI 1J works in the last cell", "1\x1b[3;10H\x1b[1J", ["", "", ""]],
  ["CSI 3J works on the alternate screen", "1\r\n2\r\n3\r\n4\x1b[?1049h\x1b[3J\x1b[?1049l", ["2", "3", "4"]],
  ["the saved cursor stays on its row", "\r\n\x1b7\r\n\r\n\x1b8@", ["", "", "@", ""]],
  ["the saved cursor has its charsets", "\x1b)0\x0e\x1b7\x0f\x1b)B\x1b8q\x0fq\x0eq", ["─q─", "", ""]],
  ["a move in origin mode stays on its row", "\x1b[2;3r\x1b[?6h\x1b[C@", ["", " @", ""]],
  ["the region outlasts a switch of buffers", "T\x1b[2;3r\x1b[?1049h\x1b[HT\n\n\n\n", ["T", "", ""]],
  ["a combining mark finds its letter", "e\x1b[K\u0301x\r\n\u0301y", ["e\u0301x", "y", ""]],
  [
    "without wrapping, the last cell splits no wide character",
    "\x1b[?7l12345678漢字x",
    ["12345678 x", "", ""],
  ],
  ["SGR 59 resets the underline's colour", "\x1b[4;58;5;1;59mx", ["\x1b[0;4mx\x1b[0m", "", ""]],
])("%s", (_, output, rows) => {
  expect(rowsOf(after(output))).toEqual(rows);
});

test("the screen is the same wherever the output is cut", () => {
  fc.assert(
    fc.property(size, steps, ({ cols, rows }, stream) => {
      const [whole, bytewise] = [hostEmulator(cols, rows), hostEmulator(cols, rows)];
      play(whole, stream);
      for (const step of stream) play(bytewise, [step]);
      expect(dumpTerminal(bytewise)).toEqual(dumpTerminal(whole));
    }),
    { seed: 10, numRuns: 300 * RUNS },
  );
});

describe("a clear", () => {
  test("of the scrollback leaves the viewport", () => {
    const emulator = after("1\r\n2\r\n3\r\n4");
    emulator.clear(ClearScope.SCROLLBACK);
    expect(rowsOf(emulator)).toEqual(["2", "3", "4"]);
  });

  test.each([
    ["\x1b[3", "1mx", "\x1b[0;31mx\x1b[0m"],
    ["\xf0\x9f", "\x8c\xb5", "🌵"],
    ["\x1b[?1049halt", "\x1b[?1049lx", "x"],
  ])("of everything can come after %j", (before, rest, row) => {
    const emulator = after("1\r\n2\r\n3\r\n4");
    emulator.write(Buffer.from(before, "latin1"));
    emulator.clear(ClearScope.ALL);
    emulator.write(Buffer.from(rest, "latin1"));
    expect(rowsOf(emulator)).toEqual([row, "", ""]);
  });
});

test("OSC 52 writes the clipboard", () => {
  const emulator = after(
    `\x1b]52;c;${Buffer.from("héllo 🌵").toString("base64")}\x07\x1b]52;c;not base64!\x07`,
  );
  expect(emulator.copied).toEqual(["héllo 🌵"]);
});

test("sequences with no effect are counted by name", () => {
  const emulator = after(
    "\x1b[?u\x1b[?u\x1b]1337;x\x07\x1b[?25;2031h\x1b[12l\x1b#6\x1bP+q54\x1b\\\x1b_G漢\x1b\\\x1b[38;5;11;73m\x1b[14t\x1b[1 k",
  );
  expect(Object.fromEntries(emulator.unhandled)).toEqual({
    "CSI ? u": 2,
    "OSC 1337": 1,
    "CSI ? 2031 h": 1,
    "CSI 12 l": 1,
    "ESC # 6": 1,
    "DCS + q": 1,
    APC: 1,
    "CSI 73 m": 1,
    "CSI 14 t": 1,
    "CSI SP k": 1,
  });
  expect(rowsOf(emulator)).toEqual(["", "", ""]);
});

describe("there is a bound on", () => {
  test.each([..."STLMIZb@PX"])("the count of CSI %s", (final) => {
    expect(read(after(`x\x1b[2000000000${final}`.repeat(100))).historyRows).toBeLessThan(400);
  });

  test("the kinds of unhandled sequences", () => {
    const { unhandled } = after(Array.from({ length: 100 }, (_, n) => `\x1b]${2000 + n}\x07`).join(""));
    expect([unhandled.size, unhandled.get("other")]).toEqual([65, 36]);
  });

  test.each(["\x1b]2;", "\x1bP$q"])("a payload after %j", (opening) => {
    const emulator = after(opening + "x".repeat(1_000_000));
    expect(stateOf(emulator).length).toBeLessThan(20_000);
    emulator.send("\x1b\\ok");
    expect([rowsOf(emulator)[0], emulator.title, emulator.answers]).toEqual(["ok", "", []]);
  });

  test("a clipboard write", () => {
    const copy = (length) => after(`\x1b]52;c;${btoa("x".repeat(length))}\x07`).copied.join("").length;
    expect([copy(780_000), copy(790_000)]).toEqual([780_000, 0]);
  });

  test("a title", () => {
    expect(after(`\x1b]2;x${"🌵".repeat(1000)}\x07`).title).toBe(`x${"🌵".repeat(511)}`);
  });

  test("a cell's text", () => {
    expect(rowsOf(after(`e${"\u0301".repeat(1000)}`))[0]).toHaveLength(31);
  });

  test("a link, and the links of a row", () => {
    const link = (length, n = 0) => `\x1b]8;;http://${n}${"a".repeat(length)}\x07x\x1b]8;;\x07`;
    expect(rowsOf(after(link(3000)))[0]).toBe("x");
    const row = rowsOf(after([1, 2, 3, 4, 5, 6].map((n) => link(2000, n)).join("")))[0]!;
    expect([row.match(/http/g)?.length, row.match(/x/g)?.length]).toEqual([4, 6]);
  });
});

test.each([Theme.DARK, Theme.LIGHT])("theme %i is legible", (theme) => {
  const luminance = (hex) =>
    [0.2126, 0.7152, 0.0722].reduce((sum, weight, i) => {
      const value = Number.parseInt(hex.slice(1 + i * 2, 3 + i * 2), 16) / 255;
      return sum + weight * (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    }, 0.05);
  const { background, cursorAccent, selectionBackground, ...inks } = THEMES[theme];
  // The greys next to the background are mostly used as backgrounds themselves.
  const faint = theme === Theme.DARK ? ["black"] : ["white", "brightWhite"];
  for (const [name, ink] of Object.entries(inks)) {
    const ratio = luminance(ink) / luminance(background);
    expect(Math.max(ratio, 1 / ratio), name).toBeGreaterThan(faint.includes(name) ? 2.2 : 4.5);
  }
});
