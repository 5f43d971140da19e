import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { agreedOutput } from "../support/agreed-output.js";
import { CASTS, readCast } from "../support/casts.js";
import { emulatorPicture, type Picture, panePicture } from "../support/picture.js";
import { type Size, startTmux, type Tmux } from "../support/tmux.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let tmux: Tmux;
let comparesHistory: boolean;
beforeAll(async () => {
  tmux = await startTmux();
  comparesHistory = await tmux.discardClearedScreens();
});
afterAll(() => tmux.stop());

async function expectTmuxToShow(ours: Picture, output: Uint8Array | string, size: Size) {
  const theirs = panePicture(await tmux.show(output, size), size);
  expect(ours).toEqual(comparesHistory ? theirs : { ...theirs, history: ours.history });
}

test.each(CASTS)("tmux shows the same at twelve points of the recording of %s", async (name) => {
  const { size, output } = readCast(name);
  for (let point = 1; point <= 12; point++) {
    const upTo = output.slice(0, Math.ceil((output.length * point) / 12));
    const bytes = Buffer.concat(upTo.map((chunk) => chunk.bytes));
    await expectTmuxToShow(emulatorPicture(bytes, size), bytes, size);
  }
});

test("tmux shows the same after random sequences", async () => {
  const size = { cols: 12, rows: 6 };
  await fc.assert(
    fc.asyncProperty(agreedOutput(size), (output) =>
      expectTmuxToShow(emulatorPicture(output, size), output, size),
    ),
    { seed: 1, numRuns: 150 },
  );
});

test("tmux wraps wide and combining characters at the same places", async () => {
  const size = { cols: 7, rows: 4 };
  const piece = fc.constantFrom(
    "a",
    "bc",
    "漢",
    "🚀",
    "e\u0301",
    "\u0e01\u0e34",
    "─",
    "\r\n",
    "\x1b[1m",
    "\x1b[m",
  );
  await fc.assert(
    fc.asyncProperty(fc.array(piece, { minLength: 100, maxLength: 100 }), (pieces) =>
      expectTmuxToShow(emulatorPicture(pieces.join(""), size), pieces.join(""), size),
    ),
    { seed: 2, numRuns: 20 },
  );
});

describe("tmux shows what ReadScreen reads, while a session runs", () => {
  const size = { cols: 80, rows: 24 };
  let troupe: Troupe;
  beforeAll(async () => {
    troupe = await startTroupe();
    const line = (n: number) => `const line${n} = "漢字 é${" wide".repeat(n % 7 ? 1 : 20)}";\t// ${n}\n`;
    writeFileSync(join(troupe.project, "a.js"), Array.from({ length: 300 }, (_, n) => line(n + 1)).join(""));
  });
  afterAll(() => troupe.close());

  /** Types each step's keys, waits for its text, and gives tmux the bytes that the screen was made of. */
  async function follow(steps: [keys: string, shows: string][]) {
    const sessionId = await troupe.shell(size);
    for (const [keys, shows] of [["seq 40\r", "^40\\n\\$"], ...steps] as typeof steps) {
      await troupe.send(sessionId, keys);
      await troupe.waitText(sessionId, shows);
      const screen = await troupe.client.sessions.readScreen({ sessionId, history: {}, styled: true });
      const output = (await troupe.events(sessionId)).flatMap(({ kind, offset }) =>
        kind.case === "output" && offset < screen.offset
          ? [kind.value.subarray(0, Number(screen.offset - offset))]
          : [],
      );
      const pane = { styledRows: screen.lines, cursor: screen.cursor!, alternate: screen.alternate };
      await expectTmuxToShow(panePicture(pane, size), Buffer.concat(output), size);
    }
  }

  test("vim", () =>
    follow([
      ["vim -N -u NONE -i NONE -n -c 'syntax on' -c 'set number' a.js\r", "line15 "],
      ["\x04", "line28 "],
      ["\x05\x05\x05", "line31 "],
      ["\x19\x19onew text\x1b", "new text"],
      [":vsplit\r", "a\\.js \\[\\+\\].*a\\.js"],
      [":split\rGkkdd", "line300 "],
      [":qa!\r", "^\\$ ?$"],
    ]));

  test("less", () =>
    follow([
      ["less a.js\r", "line20 [^]*a\\.js$"],
      [" ", "line40 "],
      ["/line200\r", "line215 "],
      ["kkk", "line197 "],
      ["G", "\\(END\\)"],
      ["q", "^\\$ ?$"],
    ]));

  test("top", () =>
    follow([
      ["top\r", "PID .*COMMAND"],
      ["q", "^\\$ ?$"],
    ]));
});
