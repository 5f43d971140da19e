import { createClient } from "@connectrpc/connect";
import { createAsyncIterable } from "@connectrpc/connect/protocol";
import { createGrpcTransport } from "@connectrpc/connect-node";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createActor } from "xstate";
import { tabMachine } from "../../daemon/actors/tab.js";
import { TabService } from "../../proto/gen/troupe/page/v1/tab_pb.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe();
});
afterAll(() => t.close());

test("a guest's closed windows are not handed to the owner, and push none of the owner's out", async () => {
  const tabs = createClient(TabService, createGrpcTransport({ baseUrl: t.origin }));
  const as = (token: string) => ({ headers: { authorization: `Bearer ${token}` } });
  let windows = 0;
  function openAndClose(token: string, sessionId: string) {
    const actor = createActor(tabMachine, { input: { sessionId, origin: "new" } });
    const tab = { tabId: `tab-${++windows}`, json: JSON.stringify(actor.getPersistedSnapshot()) };
    const start = { kind: { case: "start" as const, value: { windowId: `window-${windows}`, tabs: [tab] } } };
    return tabs.syncWindow(createAsyncIterable([start]), as(token));
  }
  const [own, shared] = [await t.script("cat"), await t.script("cat")];
  const { projectId } = await t.session(shared);
  await openAndClose(t.ready.token, own);
  for (const grant of [{ readOnly: true }, { sessionId: shared }, { projectId }]) {
    const { secret } = await t.client.access.createToken({ name: `guest-${windows}`, grant });
    for (let count = 0; count < 6; count++) await openAndClose(secret, shared);
  }
  const recall = async () => (await tabs.recallWindow({}, as(t.ready.token))).sessionIds;
  expect([await recall(), await recall()]).toEqual([[own], []]);
});
