import fc from "fast-check";
import { expect, test } from "vitest";
import { DEFLATE } from "../../daemon/deflate.js";
import { finish } from "../../daemon/terminal/finish.js";
import { writeBacklog } from "../../daemon/terminal/skim.js";
import { captureHistory } from "../../daemon/terminal/snapshot.js";
import { dumpTerminal } from "../support/dump-terminal.js";
import { historyOf, restoreNow, stateOf } from "../support/snapshots.js";
import { play, RUNS, size, steps } from "../support/terminal-streams.js";
import { ALL_HISTORY, hostEmulator, read } from "../support/terminals.js";

function foldAll({ scrollback }) {
  while (scrollback.unfolded > 0) scrollback.fold(DEFLATE);
}

test("folding at any bytes changes no reading, no snapshot and no later screen", () => {
  const range = fc.record({
    start: fc.integer({ min: -8, max: 8 }),
    count: fc.option(fc.nat(8), { nil: undefined }),
  });
  const stops = fc.array(fc.tuple(fc.nat(150), fc.option(range, { freq: 2 })), {
    minLength: 3,
    maxLength: 12,
  });
  let folded = 0;
  fc.assert(
    fc.property(size, steps, stops, ({ cols, rows }, stream, pauses) => {
      const [folding, plain] = [hostEmulator(cols, rows, 7), hostEmulator(cols, rows, 7)];
      let from = 0;
      for (const [length, history] of pauses) {
        folded += folding.scrollback.unfolded;
        foldAll(folding);
        for (const emulator of [folding, plain]) play(emulator, stream.slice(from, from + length));
        from += length;
        const request: any = { history: history ?? undefined, styled: true, joinWrapped: true };
        expect(read(folding, request)).toEqual(read(plain, request));
      }
      const copy = hostEmulator(cols, rows, 7);
      restoreNow(copy, stateOf(folding), historyOf(folding));
      expect(dumpTerminal(copy)).toEqual(dumpTerminal(plain));
      finish(folding.scrollback.unfold());
      expect(dumpTerminal(folding)).toEqual(dumpTerminal(plain));
    }),
    { seed: 13, numRuns: 400 * RUNS },
  );
  expect(folded).toBeGreaterThan(1000);
});

const numbers = (from: number, to: number) => Array.from({ length: to - from }, (_, n) => `${from + n}`);

test("output and a read of the newest rows leave the older ones folded", () => {
  const emulator = hostEmulator(120, 1);
  emulator.send(`${numbers(0, 10_000).join("\r\n")}\r\n`);
  foldAll(emulator);
  emulator.send(`${numbers(10_000, 11_500).join("\r\n")}\r\n`);
  const newest = read(emulator, { history: { start: -1600 } as any, historyOnly: true });
  expect([newest.lines, newest.historyRows]).toEqual([numbers(9900, 11_500), 10_000]);
  // Only the last fold comes back. At this width a fold has 334 rows.
  expect(emulator.scrollback.unfolded).toBe(1500 + (10_000 % 334));
  expect(read(emulator, { history: ALL_HISTORY, historyOnly: true }).lines).toEqual(numbers(1500, 11_500));
});

test("a snapshot that is restored with its history folded goes on as the whole stream does", () => {
  let folded = 0;
  fc.assert(
    fc.property(size, steps, fc.nat(), steps, ({ cols, rows }, stream, at, earlier) => {
      const cut = at % (stream.length + 1);
      const [whole, copy] = [hostEmulator(cols, rows, 7), hostEmulator(9, 4, 7)];
      play(whole, stream.slice(0, cut));
      play(copy, earlier);
      foldAll(copy);
      restoreNow(copy, stateOf(whole), historyOf(whole), DEFLATE);
      expect([copy.scrollback.length, copy.scrollback.unfolded]).toEqual([whole.scrollback.length, 0]);
      folded += copy.scrollback.length;
      for (const emulator of [whole, copy]) play(emulator, stream.slice(cut));
      finish(copy.scrollback.unfold());
      expect(dumpTerminal(copy)).toEqual(dumpTerminal(whole));
    }),
    { seed: 14, numRuns: 300 * RUNS },
  );
  expect(folded).toBeGreaterThan(100);
});

test("a captured history is as it was, however late it is read", () => {
  const emulator = hostEmulator(120, 1, 1000);
  emulator.send(`${numbers(0, 1000).join("\r\n")}\r\n`);
  foldAll(emulator);
  // Now the first fold has lost rows, the others are whole, and the newest rows are not folded.
  emulator.send(`${numbers(1000, 1100).join("\r\n")}\r\n`);
  const [state, history] = [stateOf(emulator), finish(captureHistory(emulator))];
  finish(emulator.scrollback.unfold());
  emulator.send(`\x1b[3J${numbers(5000, 7000).join("\r\n")}`);
  foldAll(emulator);
  const copy = hostEmulator(120, 1, 1000);
  restoreNow(copy, state, [...history]);
  expect(read(copy, { history: ALL_HISTORY, historyOnly: true }).lines).toEqual(numbers(100, 1100));
});

test.each([
  ["CSI 3 J", "\x1b[3J", []],
  ["a full reset", "\x1bc", []],
  ["a skimmed flood", `${numbers(0, 9000).join("\r\n")}\r\n`, numbers(8995, 9000)],
])("%s takes the folded rows away", (_, output, left) => {
  const emulator = hostEmulator(10, 1, 5);
  emulator.send("a\r\nb\r\n");
  foldAll(emulator);
  finish(writeBacklog(emulator, Buffer.from(output)));
  expect(read(emulator, { history: ALL_HISTORY, historyOnly: true }).lines).toEqual(left);
});
