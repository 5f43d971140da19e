import { setImmediate as drained } from "node:timers/promises";
import { create } from "@bufbuild/protobuf";
import { afterEach, expect, test, vi } from "vitest";
import { createActor } from "xstate";
import { tabMachine } from "../../daemon/actors/tab.js";
import { createTabs, type Tabs } from "../../daemon/tabs/tabs.js";
import { Channel } from "../../proto/channel.js";
import { errorReason } from "../../proto/errors.js";
import { type SyncWindowRequest, SyncWindowRequestSchema } from "../../proto/gen/troupe/page/v1/tab_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";

const stateOf = (sessionId: string) =>
  JSON.stringify(createActor(tabMachine, { input: { sessionId, origin: "new" } }).getPersistedSnapshot());

/** A page with one tab, whose id is the window's followed by "-tab". */
function connect(
  tabs: Tabs,
  windowId: string,
  sessionId: string,
  { replaces = "", json = stateOf(sessionId) } = {},
) {
  const requests = new Channel<SyncWindowRequest>();
  const push = (kind: any) => requests.push(create(SyncWindowRequestSchema, { kind }));
  const tabId = `${windowId}-tab`;
  push({ case: "start", value: { windowId, replaces, tabs: [{ tabId, json }] } });
  const outcome = tabs.sync(requests, true).catch(errorReason);
  const send = (event: object) => push({ case: "event", value: { tabId, json: JSON.stringify(event) } });
  return {
    tabId,
    outcome,
    send,
    paste(attemptId: string) {
      send({ type: "paste.requested", attemptId, gesture: "native" });
      send({ type: "clipboard.read", attemptId, length: 3 });
    },
    leave: () => {
      requests.end();
      return outcome;
    },
  };
}

const inspected: string[] = [];
const open = () =>
  createTabs({ inspect: (event) => void inspected.push(JSON.stringify((event as any).event)) });
afterEach(() => void vi.useRealTimers());

test("a paste that overtakes its tab's events waits for them", async () => {
  const tabs = open();
  const page = connect(tabs, "w", "s1");
  const admitted = tabs.admitPaste({ tabId: page.tabId, attemptId: "a", sessionId: "s2" });
  await drained();
  page.send({ type: "session.replaced", sessionId: "s2" });
  page.paste("a");
  await expect(admitted).resolves.toBeUndefined();
});

test("a paste is refused for another session, after a replacement, and for an unknown tab", async () => {
  const tabs = open();
  const page = connect(tabs, "w", "s1");
  const admit = (sessionId: string, tabId = page.tabId) =>
    tabs.admitPaste({ tabId, attemptId: "a", sessionId }).catch(errorReason);
  page.paste("a");
  expect([await admit("s1"), await admit("s2")]).toEqual([undefined, ErrorReason.TAB_MISMATCH]);
  page.send({ type: "session.replaced", sessionId: "s2" });
  await drained();
  const verdicts = await Promise.all([admit("s1"), admit("s2"), admit("s1", "unknown")]);
  expect(verdicts).toEqual(Array(3).fill(ErrorReason.TAB_MISMATCH));
});

test("an abandoned window is remembered, handed over once, and expires", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const tabs = open();
  connect(tabs, "still-here", "s0");
  await connect(tabs, "first", "s1").leave();
  await connect(tabs, "second", "s2").leave();
  expect(tabs.recall()).toEqual(["s2"]);
  vi.advanceTimersByTime(60 * 60_000);
  expect(tabs.recall()).toEqual([]);
});

test("a reload takes its window's place, whichever connection is seen first", async () => {
  const tabs = open();
  await connect(tabs, "a", "s1").leave();
  const second = connect(tabs, "b", "s1", { replaces: "a" });
  await drained();
  connect(tabs, "c", "s1", { replaces: "b" });
  await drained();
  await second.leave();
  expect(tabs.recall()).toEqual([]);
});

test("a reconnect replaces the window's state, and the old connection's end changes nothing", async () => {
  const tabs = open();
  const old = connect(tabs, "w", "s1");
  await drained();
  const page = connect(tabs, "w", "s2");
  await drained();
  await old.leave();
  expect(tabs.recall()).toEqual([]);
  await page.leave();
  expect(tabs.recall()).toEqual(["s2"]);
});

test("a malformed state or event is refused, and an unknown field reaches no actor", async () => {
  const tabs = open();
  const states = ["{", "null", stateOf("s1").replace('"detached"', '"nowhere"'), stateOf("no id")];
  for (const json of states)
    expect(await connect(tabs, "w", "", { json }).outcome).toBe(ErrorReason.INVALID_REQUEST);
  const page = connect(tabs, "w", "s1");
  page.send({ type: "selection.made", selection: { id: 1, length: 7, text: "private" }, text: "private" });
  page.send({ type: "xstate.stop" });
  expect(await page.outcome).toBe(ErrorReason.INVALID_REQUEST);
  expect(inspected.join()).toContain('"length":7');
  expect(inspected.join()).not.toContain("private");
});
