import fc from "fast-check";
import { expect, test } from "vitest";
import { DEFLATE } from "../../daemon/deflate.js";
import { Playback } from "../../daemon/host/playback.js";
import { finish } from "../../daemon/terminal/finish.js";
import { ClearScope, MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";
import { dumpScreen, dumpTerminal } from "../support/dump-terminal.js";
import { output, RUNS, size } from "../support/terminal-streams.js";
import { ALL_HISTORY, hostEmulator, read } from "../support/terminals.js";

const PIECES = [
  (n) => `\x1b[3${n % 7}m${n} of a flood\r\n`,
  (n) => `${n}${" long".repeat(100)}\r\n`,
  (n) => `${n}${" longer".repeat(300)}\r\n`,
  (n) => `${n} endless `,
  (n) => `\r${n} progress\x1b[K`,
  (n) => `${n} asks${n % 900 === 0 ? "\x1b[6n" : ""}\r\n`,
];

function flood(piece: (n: number) => string, length: number) {
  let text = "";
  for (let n = 0; text.length < length; n++) text += piece(n);
  return Buffer.from(text);
}

test("owing the scrollback changes no viewport and no answer, and settling gives that of a full parse", () => {
  const floods = PIECES.flatMap((piece) => [flood(piece, 9000), flood(piece, 70_000)]);
  const step = fc.oneof(
    { weight: 6, arbitrary: fc.constantFrom(...floods) },
    { weight: 2, arbitrary: output },
    fc.constantFrom("\x1b[3J", "\x1bc", "\x1b[?1049h", "\x1b[?1049l").map((text) => Buffer.from(text)),
    fc.oneof(
      size.map(({ cols, rows }) => ({ case: "resize", value: { cols: cols + 20, rows } })),
      fc.constant({ case: "clear", value: ClearScope.ALL }),
      fc.constantFrom(MarkKind.PROMPT, MarkKind.OUTPUT).map((kind) => ({ case: "mark", value: { kind } })),
    ),
    fc.constant("fold"),
  );
  let owed = 0;
  fc.assert(
    fc.property(fc.array(step, { minLength: 2, maxLength: 8 }), (all: any[]) => {
      const [lazy, eager] = [hostEmulator(30, 4, 600), hostEmulator(30, 4, 600)];
      const playback = new Playback(lazy);
      for (const [next, each] of all.entries()) {
        if (each instanceof Uint8Array) {
          finish(playback.output(each, next));
          eager.write(each);
        } else if (each === "fold") {
          finish(playback.settle());
          if (lazy.scrollback.unfolded > 0) lazy.scrollback.fold(DEFLATE);
        } else {
          const entry = { offset: next - 1, next, time: 0, kind: each };
          for (const target of [playback, new Playback(eager)]) finish(target.event(entry));
        }
        if (playback.owing) owed++;
        expect([dumpScreen(lazy), read(lazy)]).toEqual([dumpScreen(eager), read(eager)]);
      }
      finish(playback.settle());
      finish(lazy.scrollback.unfold());
      expect(dumpTerminal(lazy)).toEqual(dumpTerminal(eager));
      expect(lazy.answers).toEqual(eager.answers);
    }),
    { seed: 14, numRuns: 60 * RUNS, endOnFailure: true },
  );
  expect(owed).toBeGreaterThan(50);
});

test("a long flood is parsed only at its end, and its scrollback cannot be read before", () => {
  const emulator = hostEmulator(40, 5);
  const playback = new Playback(emulator);
  const { write } = emulator;
  let parsed = 0;
  emulator.write = (bytes) => {
    parsed += bytes.length;
    write(bytes);
  };
  const lines = (from, count) => Array.from({ length: count }, (_, n) => `line number ${from + n}`);
  const send = (from, count) =>
    finish(playback.output(Buffer.from(`${lines(from, count).join("\r\n")}\r\n`), from));
  send(0, 12_000);
  for (let from = 12_000; from < 92_000; from += 4000) send(from, 4000);
  expect(parsed).toBeLessThan(10_000);
  expect(() => read(emulator, { history: ALL_HISTORY })).toThrow(/owed/);
  finish(playback.settle());
  expect(read(emulator, { history: ALL_HISTORY }).lines).toEqual([...lines(81_996, 10_004), ""]);
  expect(parsed).toBeLessThan(300_000);
});
