import { afterAll, beforeAll, expect, test } from "vitest";
import { createConnectClient, createTunnelClient, errorMessage } from "../../clients/sdk/index.js";
import { expectRefusal } from "../support/errors.js";
import { lockDatabase } from "../support/lock-database.js";
import { startTroupe, type Troupe } from "../support/troupe.js";
import { TestViewer } from "../support/viewer.js";

let t: Troupe;
let sessionId: string;
beforeAll(async () => {
  t = await startTroupe();
  sessionId = await t.create({ command: ["cat"] });
});
afterAll(() => t.close());

async function holder(grant: object, createClient = createConnectClient) {
  const { secret } = await t.client.access.createToken({ name: "guest", grant });
  return createClient({ url: t.origin, token: secret });
}

test("only a link's code is traded for a token, so no token outlives its revocation in a copy", async () => {
  const guest = await holder({ readOnly: true }, createTunnelClient);
  const before = await t.client.access.listTokens({});
  for (const client of [guest, t.client])
    await expectRefusal(client.access.redeemLink({}), "Unauthenticated", "BAD_CREDENTIAL", "code");
  expect(await t.client.access.listTokens({})).toEqual(before);
  guest.close();
});

test("a watcher's refused input does not use up the numbers of a writer with the same client id", async () => {
  const guest = await holder({ readOnly: true });
  const viewer = new TestViewer(guest, { sessionId, clientId: "tool" });
  viewer.type("refused\r", 1);
  await expect.poll(() => viewer.responses.some(({ kind }) => kind.case === "refusal")).toBe(true);
  await t.client.sessions.sendInput({ sessionId, clientId: "tool", sequence: 1n, data: Buffer.from("one ") });
  await t.send(sessionId, "two");
  await t.waitText(sessionId, "two");
  expect(await t.screen(sessionId)).toEqual(["one two"]);
  await viewer.close();
  guest.close();
});

test("a name is looked up among what a token may see", async () => {
  const [mine] = await Promise.all(
    ["twin", "twin", "hidden"].map((name) => t.create({ name, command: ["cat"] })),
  );
  const guest = await holder({ sessionId: mine });
  expect((await guest.sessions.getSession({ sessionId: "twin" })).session?.id).toBe(mine);
  const { records } = await guest.ledger.listRecords({ filter: { sessionId: "twin" } });
  expect(records.map((record) => record.sessionId)).toEqual([mine]);
  await expectRefusal(guest.sessions.getSession({ sessionId: "hidden" }), "NotFound", "SESSION_NOT_FOUND");
  guest.close();
});

test("a prefix is looked up among what a token may see, and a refusal names nothing else", async () => {
  const other = await t.client.projects.openProject({ path: t.home });
  // Of 17 ids, two start alike.
  const ids: string[] = [];
  const twin = () => ids.find((id) => id[0] === ids.at(-1)![0] && id !== ids.at(-1));
  while (!twin()) ids.push(await t.create({ projectId: other.project!.id, command: ["true"] }));
  const [mine, prefix] = [twin()!, twin()![0]!];

  const narrow = await holder({ sessionId: mine });
  expect((await narrow.sessions.getSession({ sessionId: prefix })).session!.id).toBe(mine);
  const viewer = new TestViewer(narrow, { sessionId: prefix });
  expect(await viewer.done).toBeUndefined();

  const outsider = await holder({ projectId: (await t.session(sessionId)).projectId });
  const answers = await Promise.all([
    outsider.sessions.getSession({ sessionId: prefix }).then(() => "", errorMessage),
    outsider.ledger.listRecords({ filter: { sessionId: prefix } }).then(() => "", errorMessage),
  ]);
  expect(ids.filter((id) => answers.join().includes(id))).toEqual([]);
  for (const each of [narrow, outsider]) each.close();
});

test("a revocation that could not be stored holds for now, and can be repeated to last", async () => {
  const { token, secret } = await t.client.access.createToken({ name: "leaver" });
  const revoke = () => t.client.access.revokeToken({ tokenId: token!.id });
  const leaver = createConnectClient({ url: t.origin, token: secret });
  const unlock = lockDatabase(t.state);
  await expect(revoke()).rejects.toThrow(/locked/);
  unlock();
  await expectRefusal(leaver.daemon.getDaemon({}), "Unauthenticated", "BAD_CREDENTIAL");
  leaver.close();
  await revoke();
  await t.restart();
  expect((await t.client.access.listTokens({})).tokens.map(({ id }) => id)).not.toContain(token!.id);
});
