import { existsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { MergeOutcome } from "../../proto/gen/troupe/v1/worktree_pb.js";
import { type Checkout, newRepo, refusalOf } from "../support/repositories.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe({ env: { EDITOR: "false", GIT_PAGER: "false", GIT_ASKPASS: "false" } });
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
});

test("a merge that has begun is finished", async () => {
  const repo = await newRepo(t, FILES);
  (await repo.add("next")).commit({ a: "2", slow: "2", z: "2" });
  repo.commit({ other: "1" });
  const held = holdCheckout(repo);
  const first = refusalOf(repo.merge("next"));
  await held.reached();
  await t.restart();
  await first;
  const again = repo.merge("next");
  held.release();
  expect(await again).toMatchObject({ outcome: MergeOutcome.UP_TO_DATE });
  expect([repo.git("status", "--porcelain"), repo.read("z")]).toEqual(["", "2"]);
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
