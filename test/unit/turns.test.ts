import { setImmediate } from "node:timers/promises";
import { create } from "@bufbuild/protobuf";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { entryAt } from "../../daemon/host/journal/record.js";
import { screenText } from "../../daemon/host/read-screen.js";
import { Screen } from "../../daemon/host/screen.js";
import { readScreen } from "../../daemon/terminal/read-screen.js";
import { repaint } from "../../daemon/terminal/repaint.js";
import { captureHistory, captureState, restore } from "../../daemon/terminal/snapshot.js";
import { giveWay, inTurns } from "../../daemon/turns.js";
import { ReadScreenRequestSchema } from "../../proto/gen/troupe/v1/screen_pb.js";
import { SizeSchema } from "../../proto/gen/troupe/v1/session_pb.js";
import { colouredCells } from "../bench/generators.js";
import { historyOf, stateOf } from "../support/snapshots.js";
import { emulatorAfter, hostEmulator } from "../support/terminals.js";

/** A clock that runs only as work does: by a whole slice in each step. */
let now = 0;
beforeEach(() => {
  vi.spyOn(performance, "now").mockImplementation(() => now);
});
afterEach(() => {
  now += 1000;
  vi.restoreAllMocks();
  vi.useRealTimers();
});

function* slowly<T>(work: Generator<void, T>, onStep = () => {}): Generator<void, T> {
  for (;;) {
    now += 0.5;
    onStep();
    const step = work.next();
    if (step.done) return step.value;
    yield;
  }
}

function* steps(count: number) {
  for (let left = count; left > 0; left--) yield;
}

describe("background work", () => {
  test("begins at once, and then takes turns with other work", async () => {
    const order: string[] = [];
    const both = ["a", "b"].map((name) => inTurns(slowly(steps(2), () => order.push(name))));
    expect(order).toEqual(["a", "b"]);
    await Promise.all(both);
    expect(order.join("")).toBe("ababab");
  });

  test.each([0, 2])("that throws after %i steps fails alone", async (count) => {
    function* faulty() {
      yield* steps(count);
      throw new Error("a fault");
    }
    const results = await Promise.allSettled([inTurns(slowly(faulty())), inTurns(slowly(steps(5)))]);
    expect(results).toMatchObject([{ reason: { message: "a fault" } }, { status: "fulfilled" }]);
  });

  test("pauses between its slices while a key is echoed, and gets on however fast the keys come", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout"] });
    let done = 0;
    const work = inTurns(slowly(steps(20), () => done++));
    for (let key = 1; key <= 10; key++) {
      giveWay();
      for (let tick = 0; tick < 3; tick++) await setImmediate();
      expect(done).toBe(key);
      vi.advanceTimersByTime(1);
    }
    now += 3;
    await work;
  });

  test("that starts after a key does not pause for it", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout"] });
    giveWay();
    let done = 0;
    await inTurns(slowly(steps(3), () => done++));
    expect(done).toBe(4);
  });
});

describe("a large screen", () => {
  const [cols, rows] = [1000, 30];
  const picture = colouredCells({ cols, rows }).replaceAll("\n", "\r\n");
  const emulator = emulatorAfter(picture.repeat(2), cols, rows);
  const styled = create(ReadScreenRequestSchema, { styled: true });

  test.each<[string, () => Generator<void, unknown>]>([
    ["captured", () => captureState(emulator)],
    ["captured with its history", () => captureHistory(emulator)],
    ["repainted", () => repaint(emulator)],
    ["read", () => readScreen(emulator, styled)],
    ["restored", () => restore(hostEmulator(), stateOf(emulator), [])],
  ])("is %s in a step for each row", (_, work) => {
    expect([...work()].length).toBeGreaterThanOrEqual(rows - 1);
  });

  test("gives the same snapshot while another is being captured", async () => {
    const other = emulatorAfter("\x1b[31mother\r\n".repeat(2 * rows), cols, rows);
    const both = [emulator, other];
    const states = await Promise.all(both.map((each) => inTurns(slowly(captureState(each)))));
    const histories = await Promise.all(both.map((each) => inTurns(slowly(captureHistory(each)))));
    expect(Buffer.concat(states).equals(Buffer.concat(both.map(stateOf)))).toBe(true);
    const parts = histories.flatMap((history) => [...history]);
    expect(Buffer.concat(parts).equals(Buffer.concat(both.flatMap(historyOf)))).toBe(true);
  });
});

test("output that comes during a long read of the screen waits for its end", async () => {
  const screen = new Screen(create(SizeSchema, { cols: 1000, rows: 3 }), undefined, {
    parsed() {},
    congested() {},
    failed: expect.unreachable as never,
  });
  const write = (text: string) =>
    screen.push(entryAt(screen.offset, 1, { case: "output", value: Buffer.from(text) }));
  write("a\r\nb\r\nc");
  await screen.read(() => {});
  const request = create(ReadScreenRequestSchema);
  const during = screen.scan((emulator) => slowly(readScreen(emulator, request)));
  write("\x1b[2J\x1b[Hlater");
  const after = screenText(screen, request);
  expect((await during).lines).toEqual(["a", "b", "c"]);
  expect((await after).lines).toEqual(["later", "", ""]);
  await screen.close();
});
