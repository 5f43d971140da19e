import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { RecordKind } from "../../proto/gen/troupe/v1/ledger_pb.js";
import { MergeOutcome } from "../../proto/gen/troupe/v1/worktree_pb.js";
import { lockDatabase } from "../support/lock-database.js";
import { type Checkout, NOBODY_TO_ASK, newRepo, type Repo, refusalOf } from "../support/repositories.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe({ env: NOBODY_TO_ASK });
});
afterAll(() => t.close());

/** Holds git in the middle of writing the file "slow", until `release`. */
function holdCheckout(repo: Checkout) {
  const [reached, go] = ["reached", "go"].map((name) => join(dirname(repo.path), name)) as [string, string];
  repo.git("config", "filter.slow.smudge", `touch ${reached}; until test -e ${go}; do sleep 0.02; done; cat`);
  return {
    reached: () => expect.poll(() => existsSync(reached)).toBe(true),
    release: () => writeFileSync(go, ""),
  };
}
const receipts = () => readdirSync(join(t.state, "receipts"));
async function recorded({ projectId }: Repo) {
  const { records } = await t.client.ledger.listRecords({ filter: { projectId } });
  return records
    .reverse()
    .map(({ kind, cause }) => `${RecordKind[kind]} ${cause!.author} ${cause!.reason}`.trim());
}
const FILES = { ".gitattributes": "slow filter=slow\n", a: "1", slow: "1", z: "1" };

test("a worktree that is being made is hidden, and then is whole", async () => {
  const repo = await newRepo(t, FILES);
  const held = holdCheckout(repo);
  const first = refusalOf(repo.add("next"));
  await held.reached();
  await t.restart();
  await first;
  expect(await repo.list()).toHaveLength(1);
  expect(await refusalOf(t.create({ cwd: `${repo.path}.worktrees/next` }))).toMatchObject({
    reason: "OUTSIDE_PROJECT",
  });
  const again = repo.add("next");
  held.release();
  expect([(await again).git("status", "--porcelain"), (await again).read("z")]).toEqual(["", "1"]);
  expect(await repo.list()).toHaveLength(2);
  await expect.poll(() => recorded(repo)).toEqual(["CREATE_WORKTREE owner"]);
});

test("a merge that has begun is finished, and recorded", async () => {
  const repo = await newRepo(t, FILES);
  (await repo.add("next")).commit({ a: "2", slow: "2", z: "2" });
  repo.commit({ other: "1" });
  const held = holdCheckout(repo);
  const first = refusalOf(repo.merge("next", { reason: "ship" }));
  await held.reached();
  await t.restart();
  await first;
  const again = repo.merge("next");
  held.release();
  expect(await again).toMatchObject({ outcome: MergeOutcome.UP_TO_DATE });
  expect([repo.git("status", "--porcelain"), repo.read("z")]).toEqual(["", "2"]);
  await expect.poll(() => recorded(repo)).toEqual(["CREATE_WORKTREE owner", "MERGE owner ship"]);
});

test("records that wait for the database outlast the daemon, of commands and of worktrees", async () => {
  const repo = await newRepo(t);
  const sessionId = await t.shell({ cwd: repo.path });
  const unlock = lockDatabase(t.state);
  try {
    await repo.add("next");
    await repo.remove("next", { reason: "unused" });
    await t.client.commands.runCommand({ sessionId, command: "true" });
    expect(await recorded(repo)).toEqual(["CREATE owner"]);
    await t.kill();
  } finally {
    unlock();
  }
  await t.start();
  expect(await recorded(repo)).toEqual([
    "CREATE owner",
    "CREATE_WORKTREE owner",
    "REMOVE_WORKTREE owner unused",
    "COMMAND owner",
  ]);
  await expect.poll(receipts).toEqual([]);
});

test("a receipt of version 1 is recorded once, and a later or damaged one is left as it is", async () => {
  const repo = await newRepo(t);
  const deed = {
    ...{ projectId: repo.projectId, cause: { author: "tool", client: "sdk", reason: "why", requestId: "" } },
    ...{ time: Date.now(), kind: 8, text: "a into main", sessionId: "", directory: repo.path },
    head: { worktree: repo.path, branch: "a", head: "" },
  };
  await t.kill();
  const leave = (name: string, text: string) => writeFileSync(join(t.state, "receipts", name), text);
  for (const name of ["first.json", "twin.json"]) leave(name, JSON.stringify({ version: 1, deed }));
  leave("later.json", JSON.stringify({ version: 2, deed: { ...deed, text: "b into main" } }));
  leave("damaged.json", "{");
  await t.start();
  expect([await recorded(repo), receipts()]).toEqual([["MERGE tool why"], ["damaged.json", "later.json"]]);
});

test("what a power cut left half made is completed", async () => {
  const repo = await newRepo(t);
  repo.git(
    "worktree",
    "add",
    "--no-checkout",
    "--lock",
    "--reason=Troupe is making this worktree",
    "../half",
  );
  repo.write({ ".git/worktrees/half/index.lock": "" });
  await expect
    .poll(async () => (await repo.list())[1])
    .toMatchObject({ branch: "half", status: { changedFiles: 0 } });
  expect((await repo.add("half")).read("a.txt")).toBe("one\n");
});
