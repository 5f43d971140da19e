import { readFileSync } from "node:fs";
import { create, toBinary } from "@bufbuild/protobuf";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { SnapshotError, seal, unseal } from "../../daemon/terminal/envelope.js";
import {
  EnvelopeSchema,
  HistoryPartSchema,
  StateSchema,
} from "../../proto/gen/troupe/screen/v1/screen_pb.js";
import { captures } from "../support/casts.js";
import { dumpTerminal } from "../support/dump-terminal.js";
import { historyOf, restoreNow, stateOf } from "../support/snapshots.js";
import { play, RUNS, size, steps } from "../support/terminal-streams.js";
import { hostEmulator } from "../support/terminals.js";

const copy = (from, to) => restoreNow(to, stateOf(from), historyOf(from));

describe("the snapshot at a cut, and then the rest, equals the whole stream", () => {
  test("for generated streams, restored into a used terminal", () => {
    fc.assert(
      fc.property(size, steps, fc.nat(), steps, ({ cols, rows }, stream, at, earlier) => {
        const cut = at % (stream.length + 1);
        const [whole, first] = [hostEmulator(cols, rows, 12), hostEmulator(cols, rows, 12)];
        const second = hostEmulator(9, 4, 12);
        play(whole, stream);
        play(first, stream.slice(0, cut));
        play(second, earlier);
        second.answers.length = second.copied.length = 0;
        copy(first, second);
        expect(dumpTerminal(second)).toEqual(dumpTerminal(first));
        play(second, stream.slice(cut));
        expect(dumpTerminal(second)).toEqual(dumpTerminal(whole));
        expect([...first.answers, ...second.answers]).toEqual(whole.answers);
        expect([...first.copied, ...second.copied]).toEqual(whole.copied);
      }),
      { seed: 1, numRuns: 400 * RUNS },
    );
  });

  test("when it is cut at every byte", () => {
    fc.assert(
      fc.property(size, steps, ({ cols, rows }, stream) => {
        const whole = hostEmulator(cols, rows, 12);
        let [current, spare] = [hostEmulator(cols, rows, 12), hostEmulator(9, 4, 12)];
        play(whole, stream);
        for (const step of stream) {
          play(current, [step]);
          copy(current, spare);
          [current, spare] = [spare, current];
        }
        expect(dumpTerminal(current)).toEqual(dumpTerminal(whole));
      }),
      { seed: 2, numRuns: 40 * RUNS },
    );
  });

  test.each(captures())("for $name", ({ cols, rows, bytes }) => {
    const whole = hostEmulator(cols, rows);
    let [current, spare] = [hostEmulator(cols, rows), hostEmulator()];
    const cuts = fc.sample(fc.nat(bytes.length), { seed: 3, numRuns: 25 }).sort((a, b) => a - b);
    let from = 0;
    for (const cut of [...cuts, bytes.length]) {
      whole.write(bytes.subarray(from, cut));
      current.write(bytes.subarray(from, cut));
      copy(current, spare);
      [current, spare] = [spare, current];
      expect(dumpTerminal(current)).toEqual(dumpTerminal(whole));
      from = cut;
    }
  });
});

test("a full history comes in bounded parts that are smaller than its output", () => {
  const [source, target] = [hostEmulator(120, 40), hostEmulator()];
  const line = (n) =>
    `\x1b[3${n % 8}m${n}\x1b[0m the quick \x1b[1;38;5;${n % 256}mbrown\x1b[0m fox jumps\r\n`;
  const text = Array.from({ length: 10_039 }, (_, n) => line(n)).join("");
  source.send(text);
  const parts = historyOf(source);
  expect(Math.max(...parts.map((part) => part.length))).toBeLessThan(65_536);
  expect(Buffer.concat(parts).length).toBeLessThan(text.length);
  expect(stateOf(source).length).toBeLessThan(3000);
  expect(restoreNow(target, stateOf(source), [])).toBe(false);
  expect(restoreNow(target, stateOf(source), parts)).toBe(true);
  const last = target.terminal.buffer.normal.getLine(9999)?.translateToString(true);
  expect(last).toBe("9999 the quick brown fox jumps");
});

// Checkpoints stay on users' disks, so this fixture is never made anew. A new format gets another.
test("a snapshot of format 1 gives the terminal that its output does", () => {
  const stored = JSON.parse(readFileSync(new URL("../fixtures/snapshot-1.json", import.meta.url), "utf8"));
  const [parsed, restored] = [hostEmulator(stored.cols, stored.rows), hostEmulator()];
  const [state, ...history] = [stored.state, ...stored.history].map((text) => Buffer.from(text, "base64"));
  parsed.send(stored.output);
  restoreNow(restored, state!, history);
  for (const emulator of [parsed, restored]) emulator.send(";208m!");
  expect(dumpTerminal(restored)).toEqual(dumpTerminal(parsed));
});

describe("a snapshot that cannot be read", () => {
  const source = hostEmulator(12, 3);
  source.send(
    "one\r\n\x1b[4:3;31m漢e\u0301\x1b]8;;http://a.test\x07link\r\n\r\n\r\n\x1b7\x1b[?1049halt\x1b[38;5",
  );
  const state = stateOf(source);
  const history = historyOf(source);

  test("is refused if it is of a later format", () => {
    const later = toBinary(EnvelopeSchema, create(EnvelopeSchema, { version: 2 }));
    expect(() => restoreNow(hostEmulator(), later, [])).toThrow(/format 2.*later release/);
  });

  test("is refused if any byte is changed or missing, and the screen stays", () => {
    const target = hostEmulator();
    target.send("kept");
    const before = dumpTerminal(target);
    for (let at = 0; at < state.length; at++) {
      expect(() => restoreNow(target, state.with(at, state[at]! ^ 0x10), history)).toThrow(SnapshotError);
      expect(() => restoreNow(target, state.subarray(0, at), history)).toThrow(SnapshotError);
    }
    expect(() => restoreNow(target, state, [...history, ...history])).toThrow(/history is out of order/);
    expect(dumpTerminal(target)).toEqual(before);
  });

  test.each([
    [{ cols: 1e9 }, /size/],
    [{ historyRows: 1e9 }, /history/],
    [{ pendingSequence: "\x1b[c" }, /last sequence/],
    [{ pendingSequence: "\x1b]52;c;aGk=\x07" }, /last sequence/],
  ])("is refused if it has %j", (change, message) => {
    const forged = seal(toBinary(StateSchema, { ...unseal(StateSchema, state), ...change }));
    expect(() => restoreNow(hostEmulator(), forged, [])).toThrow(message);
  });

  test("either is refused or leaves a working terminal, when it is damaged under a right checksum", () => {
    const bodies = [
      toBinary(StateSchema, unseal(StateSchema, state)),
      toBinary(HistoryPartSchema, unseal(HistoryPartSchema, history[0]!)),
    ];
    const edit = fc.tuple(fc.nat(1), fc.nat(), fc.oneof(fc.nat(15), fc.nat(255)));
    let refused = 0;
    fc.assert(
      fc.property(fc.array(edit, { minLength: 1, maxLength: 2 }), steps, (edits, stream) => {
        const damaged = bodies.map((body) => body.slice());
        for (const [which, at, byte] of edits) damaged[which]![at % damaged[which]!.length] = byte;
        const target = hostEmulator();
        try {
          restoreNow(target, seal(damaged[0]!), [seal(damaged[1]!)]);
        } catch (error) {
          expect(error).toBeInstanceOf(SnapshotError);
          refused++;
        }
        expect([target.answers, target.copied]).toEqual([[], []]);
        play(target, stream);
        copy(target, hostEmulator());
      }),
      { seed: 4, numRuns: 300 * RUNS },
    );
    expect(refused).toBeGreaterThan(100);
  });
});
