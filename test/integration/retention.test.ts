import { readdirSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "libsql";
import { afterAll, beforeAll, expect, test } from "vitest";
import { RecordKind } from "../../clients/sdk/index.js";
import { expectRefusal } from "../support/errors.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe({ config: "[journal]\nsession_mb = 8\ntotal_mb = 3\nended_days = 2\n" });
});
afterAll(() => t.close());

const ids = async () => (await t.client.sessions.listSessions({})).sessions.map(({ id }) => id);
const lastReason = async () =>
  (await t.client.ledger.listRecords({ filter: { kind: RecordKind.REMOVE } })).records[0]?.cause?.reason;

async function ended(script: string) {
  const id = await t.script(script);
  await t.waitExit(id);
  return id;
}

test("an ended session is removed after its days, and the ledger says why", async () => {
  const [old, recent] = [await ended("true"), await ended("true")];
  await t.kill();
  const database = new Sqlite(join(t.state, "troupe.db"));
  const age = database.prepare(
    "UPDATE sessions SET description = json_set(description, '$.endTime', ?) WHERE id = ?",
  );
  for (const [id, hours] of [
    [old, 49],
    [recent, 47],
  ] as const)
    age.run([new Date(Date.now() - hours * 3_600_000).toISOString(), id]);
  database.close();
  await t.start();
  await expect.poll(lastReason).toBe("it ended over 2 days ago");
  expect([await ids(), readdirSync(join(t.state, "sessions"))]).toEqual([[recent], [recent]]);
});

test("past the total, the oldest ended sessions go, and then new ones are refused", async () => {
  const [, second] = [await ended("seq 250000"), await ended("seq 250000")];
  await expect.poll(ids).toEqual([second]);
  await expect.poll(lastReason).toBe("the journals took over 3 MiB");

  const live = await t.script("seq 700000; read");
  await expect.poll(async () => (await t.session(live)).storedBytes > 3 * 2 ** 20).toBe(true);
  await expectRefusal(t.create(), "ResourceExhausted", "LIMIT_EXCEEDED", "total_mb");
  await expect.poll(ids).toEqual([live]);
});
