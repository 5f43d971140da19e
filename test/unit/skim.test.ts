import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { writeBacklog } from "../../daemon/terminal/skim.js";
import { onlyStyles } from "../../daemon/terminal/skim-styles.js";
import { captures } from "../support/casts.js";
import { dumpTerminal } from "../support/dump-terminal.js";
import { output, RUNS, sgr, size, text } from "../support/terminal-streams.js";
import { hostEmulator } from "../support/terminals.js";

/** Feeds one emulator by skimming and one by parsing, and returns the share of the bytes that was never parsed. */
function compare(cols: number, rows: number, scrollback: number | undefined, ...backlogs: Buffer[]): number {
  const [skimmed, parsed] = [hostEmulator(cols, rows, scrollback), hostEmulator(cols, rows, scrollback)];
  const { write } = skimmed;
  let written = 0;
  skimmed.write = (bytes) => {
    written += bytes.length;
    write(bytes);
  };
  const events = [skimmed, parsed].map(({ terminal }) => {
    const seen: string[] = [];
    terminal.onBell(() => seen.push("bell"));
    terminal.onTitleChange((title) => seen.push(title));
    return seen;
  });
  for (const backlog of backlogs) {
    parsed.write(backlog);
    Array.from(writeBacklog(skimmed, backlog));
  }
  expect(dumpTerminal(skimmed)).toEqual(dumpTerminal(parsed));
  expect([skimmed.answers, skimmed.copied, events[0]]).toEqual([parsed.answers, parsed.copied, events[1]]);
  return 1 - written / Buffer.concat(backlogs).length;
}

describe("skips most of a flood, and ends as a full parse does", () => {
  const frame = (n, row) =>
    `\x1b[${row + 1};1H\x1b[38;2;${n % 256};9;${row}m${n} │ ${"x".repeat((n + row) % 30)}\x1b[K`;
  test.each<[string, (n: number) => string]>([
    ["numbers", (n) => `${n}\r\n`],
    [
      "colours that are never reset",
      (n) => `\x1b[3${n % 7}m${n % 999 === 0 ? "\x1b[1m" : ""}line ${n}\x1b[K\r\n`,
    ],
    ["a coloured diff", (n) => `\x1b[32m+\x1b[m\x1b[32m\tconst a${n} = "©";\x1b(B\x1b[m\r\n`],
    ["mixed scripts", (n) => `${n} héllo 漢字 🚀 e\u0301 ${"ж".repeat(n % 50)}\r\n`],
    ["links", (n) => `\x1b]8;;file:///${n}\x1b\\file ${n}\x1b]8;;\x1b\\\r\n`],
    ["lines with some titles", (n) => `${n % 500 === 0 ? `\x1b]0;${n}\x07\x07` : ""}line ${n}\r\n`],
    ["one endless line", (n) => `${n},`],
    ["one endless line of wide characters", (n) => `漢字${n % 7 === 0 ? "é" : ""}`],
    ["line feeds alone", (n) => `${n}\n`],
    ["a progress bar", (n) => `\r\x1b[32m${"█".repeat(n % 20).padEnd(20)}\x1b[0m ${n}`],
    ["a progress bar with an emoji", (n) => `\r🚀 ${n}\x1b[K`],
    ["a status line under a log", (n) => `\x1b[1A\x1b[2K\x1b[Glog ${n}\r\nstatus ${n}\r\n`],
    ["repaints", (n) => `\x1b[?2026h${[0, 1, 2, 3, 4, 5].map((row) => frame(n, row)).join("")}\x1b[?2026l`],
  ])("%s", (_, piece) => {
    let flood = "$ run\r\n\x1b[?2004l\x1b[6n";
    for (let n = 0; flood.length < 300_000; n++) flood += piece(n);
    const bytes = Buffer.from(flood);
    expect(compare(40, 8, 100, bytes.subarray(0, 150_001), bytes.subarray(150_001))).toBeGreaterThan(0.8);
  });

  test("with the real scrollback", () => {
    const lines = Array.from({ length: 200_000 }, (_, n) => `\x1b[3${n % 7}m${n}\r\n`);
    // What is on the screen at a query does not matter to it, but the proofs stop there.
    lines[100_000] = "\x1b[6n";
    expect(compare(10, 5, undefined, Buffer.from(lines.join("")))).toBeGreaterThan(0.85);
  });
});

describe("keeps what comes early in a flood and still shows at its end", () => {
  const bar = "\r\x1b[Cbar".repeat(4000);
  const lines = "line\r\n".repeat(4000);
  test.each([
    ["a longer text under a progress bar", "", `${bar}\rmuch longer${bar}`],
    ["the other half of a wide character", "漢", `\x1b[41m${bar}\x1b[42m${bar}`],
    ["a line feed that ends a wrap", "0123456789x\x1b[H", `${bar}\n\x1b[H${bar}`],
    ["the character before a repeat", "", `${"\rx".repeat(8192)}\x1b[3b`],
    ["a style", "", `${lines}\x1b[1;31m${lines}\x1b[38;5m\x1b[4:3m${lines}`],
    ["a link", "", `${lines}\x1b]8;;http://a.test\x07${lines}\x1b]8;;\x07`],
    ["a shift", "\x1b)0", `${lines}\x0e${lines}`],
    ["a control in its C1 form", "", `${lines}\x9b32m${lines}`],
    ["a row outside the region", "top\x1b[2;4r\x1b[4H", lines],
  ])("%s", (_, before, flood) => {
    compare(10, 4, 5, Buffer.from(before), Buffer.from(flood));
  });
});

test("a style that a later reset undoes is forgotten, and nothing else is", () => {
  const number = fc.oneof(fc.constantFrom("", "0", "2", "5", "38", "48", "58", "6", "108"), fc.nat(110));
  const style = fc.array(number, { maxLength: 6 }).map((codes) => `\x1b[${codes.join(";")}m`);
  const odd = fc.constantFrom(
    `\x1b[${"1;".repeat(30)}38;2;6;6;6m`,
    `\x1b[${"0".repeat(70_000)}1m`,
    `\x1b[38;5;${"9".repeat(20)}m`,
    "\x1b[7K",
    "\x1b[1;2K",
    "\x07",
    "\x0e",
    "\x9b6n",
    "\x1b(0",
    "\x1b[3\n1m",
  );
  const lines = "\x1b[1;38;5;9m© line\x1b[m\x1b[K\r\n".repeat(1300);
  fc.assert(
    fc.property(fc.oneof(style, style, odd, output), fc.nat(2), (piece, place) => {
      const parts = [lines, lines, lines, lines, "\x1b[3mlast\r\n".repeat(50)].map((part) =>
        Buffer.from(part),
      );
      compare(10, 4, 5, Buffer.from("\x1b)0"), Buffer.concat(parts.toSpliced(place, 0, Buffer.from(piece))));
    }),
    { seed: 6, numRuns: 100 * RUNS, endOnFailure: true },
  );
});

test.each([
  [true, "text © \x1b[m\x1b[0m\x1b[1;107m\x1b[38;5;200;4m\x1b[48;2;1;2;3m\x1b[K\r\n"],
  ...["\x1b[6m", "\x1b[38;5m", "\x1b[58;2;1;2m", "\x1b[A", "\x1b[1", "\x07", "\x9b"].map((text) => [
    false,
    text,
  ]),
] as [boolean, string][])("only text and styles: %s for %j, in any quarter", (expected, text) => {
  const lines = Array.from({ length: 20 }, (_, index) => "x".repeat(index * 3));
  for (let place = 0; place <= lines.length; place++) {
    const whole = lines.toSpliced(place, 0, text).join("\n");
    expect(onlyStyles(Buffer.from(whole), 0, Buffer.byteLength(whole))).toBe(expected);
  }
});

test.each(captures())("equals a full parse of $name, repeated", ({ cols, rows, bytes }) => {
  compare(cols, rows, 50, bytes, bytes, bytes);
});

describe("equals a full parse of generated floods", () => {
  const csi = (finals: string) =>
    fc
      .tuple(fc.nat(9), fc.constantFrom(...finals))
      .map(([count, final]) => `\x1b[${count % 4 || count}${final}`);
  const inRow = fc.oneof(
    text,
    text,
    sgr,
    csi("KKXCDG"),
    fc.constantFrom("\r", "\t", "\b", "\x1b(0", "\x1b(B", "\x1b[?25l", "\x1b[?25h", "\x1b[K"),
  );
  const link = text.map((label) => `\x1b]8;;http://a.test\x07${label}\x1b]8;;\x07`);
  const jump = fc.tuple(fc.nat(4), fc.nat(9)).map(([row, col]) => `\x1b[${row};${col}H`);
  const short = fc.constantFrom("a", "bc", "é", "漢", "e\u0301", "\x1b[K", "\x1b[2K", "\x1b[X", "\t", "\b");

  test.each([
    ["lines", fc.oneof(inRow, inRow, link, fc.constantFrom("\r\n", "\r\n", "\n"))],
    ["long lines", fc.oneof(text, sgr, fc.constant("\t"))],
    ["moves", fc.oneof(inRow, inRow, csi("ABJd"), jump, fc.constant("\n"))],
    ["repaints", fc.tuple(jump, sgr, fc.oneof(short, csi("JKD")), short).map((parts) => parts.join(""))],
  ])("of %s", (_, piece) => {
    // A flood draws on a few pieces, with any other output before it, after it and in its middle.
    const anything = fc.array(output, { maxLength: 4 }).map((pieces) => Buffer.concat(pieces));
    const pieces = fc.array(piece, { minLength: 2, maxLength: 12 });
    let skips = 0;
    fc.assert(
      fc.property(
        size,
        pieces,
        anything,
        anything,
        anything,
        fc.nat(),
        (grid, some, before, amid, after, seed) => {
          let state = seed;
          const random = (limit: number) => {
            state = (Math.imul(state, 1_103_515_245) + 12_345) >>> 0;
            return Math.floor((state / 2 ** 32) * limit);
          };
          // Some pieces come rarely, so that what they leave behind has to last.
          const pick = () =>
            some[random(300) === 0 ? random(some.length) : random(Math.ceil(some.length / 2))];
          const flood = () => Buffer.from(Array.from({ length: 1000 + random(3000) }, pick).join(""));
          const bytes = Buffer.concat([before, flood(), amid, flood(), after]);
          const cut = random(bytes.length);
          if (compare(grid.cols + 4, grid.rows + 2, 12, bytes.subarray(0, cut), bytes.subarray(cut)) > 0.2)
            skips++;
        },
      ),
      { seed: 5, numRuns: 60 * RUNS, endOnFailure: true },
    );
    expect(skips).toBeGreaterThan(10 * RUNS);
  });
});
