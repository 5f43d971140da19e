import fc from "fast-check";
import { expect, test } from "vitest";
import { captures } from "../support/casts.js";
import { dumpScreen } from "../support/dump-terminal.js";
import { repaintOf } from "../support/snapshots.js";
import { play, RUNS, size, steps } from "../support/terminal-streams.js";
import { hostEmulator } from "../support/terminals.js";

test("takes a terminal in any state to the same screen, with no query and no new scrollback", () => {
  fc.assert(
    fc.property(size, steps, fc.nat(), steps, ({ cols, rows }, stream, at, earlier) => {
      const [source, target] = [hostEmulator(cols, rows), hostEmulator(cols, rows)];
      play(source, stream.slice(0, at % (stream.length + 1)));
      play(target, earlier);
      target.resize(source.terminal.cols, source.terminal.rows);
      const untouched = () => [
        target.answers.length,
        target.copied.length,
        target.terminal.buffer.normal.baseY,
      ];
      const before = untouched();
      target.write(repaintOf(source));
      expect(dumpScreen(target)).toEqual(dumpScreen(source));
      expect(untouched()).toEqual(before);
    }),
    { seed: 6, numRuns: 400 * RUNS },
  );
});

test.each(captures())("lets the rest of $name follow from any byte", ({ cols, rows, bytes }) => {
  for (const cut of fc.sample(fc.nat(bytes.length), { seed: 7, numRuns: 8 })) {
    const [source, target] = [hostEmulator(cols, rows), hostEmulator(cols, rows)];
    source.write(bytes.subarray(0, cut));
    target.write(repaintOf(source));
    for (const emulator of [source, target]) emulator.write(bytes.subarray(cut, cut + 500));
    expect(dumpScreen(target)).toEqual(dumpScreen(source));
  }
});

test.each([
  ["a colour", "\x1b[38;5", ";208mhi"],
  ["a repeat", "a─\x1b[", "3b"],
  ["a pending wrap", "x".repeat(20), "y"],
  ["a title", "\x1b]2;ha", "lf\x07"],
  ["the alternate screen", "BASE\x1b[?1049halt", "\x1b[?1049l!"],
])("carries %s over the cut", (_, before, after) => {
  const [source, target] = [hostEmulator(), hostEmulator()];
  source.send(before);
  target.write(repaintOf(source));
  for (const emulator of [source, target]) emulator.send(after);
  expect(dumpScreen(target)).toEqual(dumpScreen(source));
});
