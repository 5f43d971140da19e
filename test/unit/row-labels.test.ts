import { expect, test, vi } from "vitest";
import { finish } from "../../daemon/terminal/finish.js";
import { commandRows } from "../../daemon/terminal/row-labels.js";
import { writeBacklog } from "../../daemon/terminal/skim.js";
import { ClearScope, MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";
import { historyOf, restoreNow, stateOf } from "../support/snapshots.js";
import { hostEmulator, type TestEmulator } from "../support/terminals.js";

function run(emulator: TestEmulator, offset: number, line: string, output = "") {
  emulator.mark(MarkKind.PROMPT);
  emulator.send("$ ");
  emulator.mark(MarkKind.COMMAND);
  emulator.send(`${line}\r\n`);
  emulator.mark(MarkKind.OUTPUT, offset);
  emulator.send(output);
}

/** Each label, with its row's text. */
const labelled = (emulator: TestEmulator) =>
  commandRows(emulator, 0, Number.POSITIVE_INFINITY).map(
    ({ row, offset }) => `${offset} ${emulator.terminal.buffer.active.getLine(row)!.translateToString(true)}`,
  );

test("a label stays with its prompt through scrolling, wrapping and a snapshot", () => {
  const emulator = hostEmulator(20, 4);
  run(emulator, 10, "echo 0123456789abcdefghij", "0123456789abcdefghij\r\n");
  run(emulator, 2 ** 53 - 1, "true");
  run(emulator, 30, "seq 9", "n\r\n".repeat(9));
  const rest = ["9007199254740991 $ true", "30 $ seq 9"];
  expect(labelled(emulator)).toEqual(["10 $ echo 0123456789abc", ...rest]);
  emulator.resize(8, 4);
  expect(labelled(emulator)).toEqual(["10 $ echo 0", ...rest]);
  const copy = hostEmulator();
  restoreNow(copy, stateOf(emulator), historyOf(emulator));
  copy.resize(40, 9);
  expect(labelled(copy)).toEqual(["10 $ echo 0123456789abcdefghij", ...rest]);
});

test.each(["\x1b[2J", "\x1b[H\x1b[J", "\x1b[H\x1b[K", "\x1bc", "\r\n".repeat(20)])("%j drops it", (bytes) => {
  const emulator = hostEmulator(20, 4, 5);
  run(emulator, 10, "x", bytes);
  expect(labelled(emulator)).toEqual([]);
});

test("a clear drops it, and the alternate screen only hides it", () => {
  const emulator = hostEmulator();
  run(emulator, 10, "vim", "\x1b[?1049h\x1b[2J");
  expect(labelled(emulator)).toEqual([]);
  emulator.send("\x1b[?1049l");
  expect(labelled(emulator)).toEqual(["10 $ vim"]);
  emulator.clear(ClearScope.ALL);
  expect(labelled(emulator)).toEqual([]);
});

test("a command with no prompt in sight is labelled above its output", () => {
  const emulator = hostEmulator(20, 4);
  run(emulator, 10, "a\r\nb\r\nc\r\nd\r\ne");
  emulator.mark(MarkKind.OUTPUT, 20);
  emulator.send("out\r\n");
  emulator.mark(MarkKind.OUTPUT, 30);
  expect(labelled(emulator)).toEqual(["10 e", "30 out"]);
});

test.each(["K", "2K", "20X", "J", "2J", "19C\x1b[1K"])(
  "skimming a flood does not skip the %j that drops a label",
  (erase) => {
    const emulator = hostEmulator(20, 4);
    run(emulator, 10, "x");
    const repaints = [1, 2, 3, 4].map((row) => `\x1b[${row}H\x1b[C\x1b[K\r${"y".repeat(19)}`).join("");
    const wrapFlags = "\x1b[H\n\n\n";
    finish(writeBacklog(emulator, Buffer.from(`\x1b[H\x1b[${erase}${(wrapFlags + repaints).repeat(2000)}`)));
    expect(labelled(emulator)).toEqual([]);
  },
);

test("a repaint that only writes over a labelled row is skimmed, and keeps the label", () => {
  const emulator = hostEmulator(20, 4);
  run(emulator, 10, "x");
  const write = vi.spyOn(emulator, "write");
  finish(writeBacklog(emulator, Buffer.from("\x1b[Hrepainted\x1b[K".repeat(20_000))));
  expect(labelled(emulator)).toEqual(["10 repainted"]);
  expect(write.mock.calls.reduce((sum, [bytes]) => sum + bytes.length, 0)).toBeLessThan(20_000);
});
