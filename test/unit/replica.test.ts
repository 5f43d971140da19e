import { create } from "@bufbuild/protobuf";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createReplica } from "../../daemon/terminal/replica.js";
import { EventSchema } from "../../proto/gen/troupe/v1/event_pb.js";
import { dumpTerminal } from "../support/dump-terminal.js";
import { historyOf, stateOf } from "../support/snapshots.js";
import { batches, play, RUNS, size, steps } from "../support/terminal-streams.js";
import { ALL_HISTORY, emulatorAfter, hostEmulator, read } from "../support/terminals.js";

function eventAt(offset: bigint, step: ReturnType<typeof batches>[number]) {
  const kind: any =
    step instanceof Uint8Array
      ? { case: "output", value: step }
      : "clear" in step
        ? { case: "clear", value: step.clear }
        : "mark" in step
          ? { case: "mark", value: { kind: step.mark } }
          : { case: "resize", value: step };
  return create(EventSchema, {
    offset,
    nextOffset: offset + BigInt(step instanceof Uint8Array ? step.length : 1),
    kind,
  });
}

/** A viewer that has been sent the screen of `host` at offset 100. */
function attach(host, historyFollows = true) {
  const viewer = hostEmulator();
  const replica = createReplica(viewer);
  const parts = [...historyOf(host), new Uint8Array()];
  replica.snapshot({ offset: 100n, data: stateOf(host), historyFollows });
  return {
    viewer,
    replica,
    output: (text, replay = false) => replica.event(eventAt(replica.offset, Buffer.from(text)), replay),
    sendHistory: (offset = 100n) =>
      parts.map((data, index) => replica.history({ offset, data, last: index === parts.length - 1 })).at(-1),
  };
}

const hostWith = (output: string) => emulatorAfter(output, 10, 2);

test("a viewer that attaches at any byte ends as the host does, whenever its history comes", () => {
  fc.assert(
    fc.property(size, steps, fc.nat(), fc.nat(), ({ cols, rows }, stream, first, second) => {
      const [cut, arrival] = [first, second].map((at) => at % (stream.length + 1)).sort((a, b) => a - b);
      const host = hostEmulator(cols, rows);
      play(host, stream.slice(0, cut));
      const { viewer, replica, sendHistory } = attach(host);
      play(host, stream.slice(cut), 100);
      for (const step of batches(stream.slice(cut, arrival))) replica.event(eventAt(replica.offset, step));
      expect(sendHistory()).toBe(true);
      replica.applyHistory();
      for (const step of batches(stream.slice(arrival))) replica.event(eventAt(replica.offset, step));
      expect(dumpTerminal(viewer)).toEqual(dumpTerminal(host));
      expect([replica.whole, replica.offset]).toEqual([true, BigInt(100 + stream.length - cut)]);
    }),
    { seed: 11, numRuns: 300 * RUNS },
  );
});

test("the screen comes first, and the history when it is applied", () => {
  const { viewer, replica, output, sendHistory } = attach(hostWith("1\r\n2\r\n3"));
  output("\r\n4");
  expect(sendHistory(99n)).toBe(false);
  replica.applyHistory();
  expect(sendHistory()).toBe(true);
  expect([replica.whole, read(viewer, { history: ALL_HISTORY }).lines]).toEqual([false, ["2", "3", "4"]]);
  replica.applyHistory();
  expect([replica.whole, read(viewer, { history: ALL_HISTORY }).lines]).toEqual([true, ["1", "2", "3", "4"]]);
});

test("a bell, a copy and a query act once when live, and never in a replay", () => {
  const { viewer, replica, output, sendHistory } = attach(hostWith("1\r\n2\r\n3"));
  let bells = 0;
  viewer.terminal.onBell(() => bells++);
  output("\x07\x1b]52;c;b2xk\x07\x1b[c", true);
  output("\x07\x1b]52;c;bmV3\x07\x1b[5n");
  sendHistory();
  replica.applyHistory();
  expect([bells, viewer.copied, viewer.answers]).toEqual([1, ["new"], ["\x1b[0n"]]);
});

test("an event from another position is ignored", () => {
  const { viewer, replica } = attach(hostWith("a"));
  for (const offset of [99n, 101n, 100n, 100n]) replica.event(eventAt(offset, Buffer.from("b")));
  expect([read(viewer).lines[0], replica.offset]).toEqual(["ab", 101n]);
});

test("with no scrollback it is whole at once, and is not rewritten", () => {
  const { viewer, replica, sendHistory } = attach(hostWith("a"));
  const marker = viewer.terminal.registerMarker(0);
  expect([replica.whole, sendHistory()]).toEqual([true, true]);
  replica.applyHistory();
  expect(marker?.isDisposed).toBe(false);
});

test("it is not whole after a flood's snapshot", () => {
  expect(attach(hostWith("1\r\n2\r\n3"), false).replica.whole).toBe(false);
});

test("it gives up the history, and says so, rather than keep events without end", () => {
  const { replica, output, sendHistory } = attach(hostWith("1\r\n2\r\n3"));
  output("\0".repeat(5_000_000));
  expect(sendHistory()).toBe(false);
  replica.applyHistory();
  expect([replica.whole, replica.historyLost]).toEqual([false, true]);
});
