import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { RecordKind } from "../../clients/sdk/index.js";
import { expectRefusal } from "../support/errors.js";
import { lockDatabase } from "../support/lock-database.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe();
});
afterAll(() => t.close());

const send = (sessionId: string, reason: string, text: string, keys: string[] = []) =>
  t.client.sessions.sendInput({ sessionId, reason, data: Buffer.from(text), keys });
const commands = async (sessionId: string) =>
  (await t.client.ledger.listRecords({ filter: { sessionId, kind: RecordKind.COMMAND } })).records.reverse();
const causes = async (id: string) => (await commands(id)).map(({ text, cause }) => [text, cause!.reason]);

test("lines that are typed ahead each keep their own cause", async () => {
  const id = await t.shell();
  const gate = "until [ -e open ]; do sleep 0.02; done";
  await send(id, "first", `${gate}\r`);
  await send(id, "second", "echo two\r");
  for (const key of "echo three\r") await send(id, "third", key);
  await send(id, "fourth", "echo two", ["Enter"]);
  await send(id, "fifth", "exit\n");
  writeFileSync(join(t.project, "open"), "");
  await t.waitExit(id);
  expect(await causes(id)).toEqual([
    [gate, "first"],
    ["echo two", "second"],
    ["echo three", "third"],
    ["echo two", "fourth"],
    ["exit", "fifth"],
  ]);
});

test("a line that a program read gives its cause to no later command", async () => {
  const id = await t.shell();
  await send(id, "reader", "read -p 'Say: '\r");
  await t.waitText(id, "^Say:");
  await t.waitOutput(id, "^\\$ $", (await send(id, "answer", "exit\r")).offset);
  await send(id, "leaver", "exit\r");
  await t.waitExit(id);
  expect((await causes(id)).at(-1)).toEqual(["exit", "leaver"]);
});

test("a command that a line feed ends has the commit that it started on", async () => {
  const id = await t.shell();
  const before = t.git("rev-parse", "HEAD").trim();
  await t.waitOutput(id, "^\\$ $", await t.send(id, "git commit -q --allow-empty -m Next\n"));
  expect((await commands(id))[0]!.commit).toBe(before);
});

test("a watcher finds text in any case, as a list does", async () => {
  const id = await t.shell();
  const { revision } = await t.client.ledger.listRecords({});
  await t.waitOutput(id, "^\\$ $", await t.send(id, "echo ÄRGER\r"));
  await commands(id);
  const abort = new AbortController();
  const request = { filter: { text: "ärger" }, sinceRevision: revision };
  const stream = t.client.ledger.watchRecords(request, { signal: abort.signal })[Symbol.asyncIterator]();
  expect((await stream.next()).value.records).toMatchObject([{ text: "echo ÄRGER" }]);
  abort.abort();
});

test("a NUL, at which the store would cut them, is refused in a reason, a request id and a name", async () => {
  const odd = "before\0after";
  for (const request of [{ reason: odd }, { requestId: odd }])
    await expectRefusal(t.create(request), "InvalidArgument", "INVALID_REQUEST", "NUL");
  await expectRefusal(
    t.client.access.createToken({ name: odd }),
    "InvalidArgument",
    "INVALID_REQUEST",
    "NUL",
  );
});

test("what could not be written while its session ended is there at the next query", async () => {
  const id = await t.shell();
  const unlock = lockDatabase(t.state);
  await t.send(id, "exit 4\r");
  await t.waitExit(id);
  await commands(id);
  unlock();
  expect(await commands(id)).toMatchObject([{ text: "exit 4", exitCode: 4 }]);
});
