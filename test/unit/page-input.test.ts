import { afterEach, expect, test, vi } from "vitest";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { MAX_INPUT_BYTES } from "../../proto/limits.js";
import { InputQueue } from "../../web/terminal/input-queue.js";
import { meaningOf } from "../../web/terminal/keys.js";

vi.hoisted(() => vi.stubGlobal("navigator", { platform: "Linux" }));
afterEach(() => void vi.useRealTimers());

function meaning(held: string, key: string, code: string, context = {}) {
  const has = (name: string) => held.split("+").includes(name);
  const event = {
    key,
    code,
    keyCode: has("IME") ? 229 : 0,
    ctrlKey: has("Ctrl"),
    shiftKey: has("Shift"),
    altKey: has("Alt"),
    metaKey: has("Meta"),
    isComposing: false,
    getModifierState: has,
  };
  return meaningOf(event, { mac: false, agent: true, hasSelection: true, ...context });
}

test.each([
  ["AltGr as Windows reports it", "Ctrl+Alt+AltGraph", "ć", "KeyC"],
  ["AltGr with Shift", "Ctrl+Shift+AltGraph", "Ć", "KeyC"],
  ["Enter that confirms a composition", "Shift+IME", "Enter", "Enter"],
  ["Dvorak's semicolon, where QWERTY has Z", "Ctrl", ";", "KeyZ"],
  ["Ctrl+Alt+C", "Ctrl+Alt", "c", "KeyC"],
  ["Ctrl+_, which is undo", "Ctrl+Shift", "_", "Minus"],
])("%s is left to the terminal as it is", (_, held, key, code) => {
  expect(meaning(held, key, code)).toEqual({ kind: "terminal" });
});

test("a Greek Ctrl+C with no key code still interrupts, and Caps Lock does not hide a copy", () => {
  expect(meaning("Ctrl", "ψ", "KeyC", { hasSelection: false })).toEqual({ kind: "terminal", data: "\x03" });
  expect(meaning("Ctrl", "C", "KeyC")).toEqual({ kind: "copy", gesture: "native" });
});

test("the browser's own Cmd keys leave a selection alone", () => {
  expect(meaning("Meta", "t", "KeyT", { mac: true })).toEqual({ kind: "browser" });
});

function openQueue() {
  const told: string[] = [];
  const sent: string[] = [];
  const queue = new InputQueue({
    pasteEnded: (id, delivered) => void told.push(`${id} ${delivered}`),
    keysLost: () => void told.push("lost"),
  });
  const connect = () => {
    queue.dropIfStale();
    queue.connect(({ sequence, data }) => void sent.push(`${sequence}${Buffer.from(data.subarray(0, 9))}`));
  };
  const type = (text: string, rest = {}) => queue.push({ data: Buffer.from(text), ...rest });
  return { queue, told, sent, connect, type };
}

test("what is not settled is sent again with the same numbers, and reports are not kept for later", () => {
  const { queue, sent, connect, type } = openQueue();
  connect();
  type("a");
  type("b");
  queue.settle(1n);
  queue.disconnect();
  type("\x1b[O", { report: true });
  type("c");
  connect();
  expect(sent).toEqual(["1a", "2b", "2b", "3c"]);
});

test("keys typed long ago are dropped with all that follows them, and a new sequence begins", () => {
  vi.useFakeTimers();
  const { queue, told, sent, connect, type } = openQueue();
  const { clientId } = queue;
  type("echo ");
  vi.advanceTimersByTime(10_000);
  type("rm x\r", { attemptId: "p" });
  connect();
  type("z");
  expect([sent, told]).toEqual([["1z"], ["lost", "p false"]]);
  expect(queue.clientId).not.toBe(clientId);
});

test("a paste's end is told once, and input past the bound is refused aloud", () => {
  const { queue, told, connect, type } = openQueue();
  connect();
  for (const attemptId of ["p", "q", "r"]) queue.push({ data: new Uint8Array(MAX_INPUT_BYTES), attemptId });
  type("x");
  queue.refused({ sequence: 1n, reason: ErrorReason.INPUT_QUEUE_FULL } as any);
  queue.settle(2n);
  expect(told).toEqual(["r false", "lost", "p false", "q true"]);
});
