import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { SessionState } from "../../proto/gen/troupe/v1/session_pb.js";
import { RemovalRisksSchema } from "../../proto/gen/troupe/v1/worktree_pb.js";
import { Checkout, NOBODY_TO_ASK, newRepo, refusalOf } from "../support/repositories.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe({ env: NOBODY_TO_ASK });
});
afterAll(() => t.close());

test("after a commit in a session that has ended, the branch and the commit remain", async () => {
  const repo = await newRepo(t);
  const tree = await repo.add("kept");
  await t.waitExit(await t.script("echo 2 >b; git add b; git commit -m Second", { cwd: tree.path }));
  const { reason, message, error } = await refusalOf(repo.remove("kept"));
  expect([reason, message]).toEqual([
    "CONSENT_REQUIRED",
    expect.stringContaining("1 commit that main lacks will be left only on the branch kept"),
  ]);
  const [risks] = error.findDetails(RemovalRisksSchema);
  expect(risks!.unmergedCommits).toMatchObject([{ subject: "Second", author: "Test" }]);
  await repo.remove("kept", { consent: risks!.consent });
  expect([existsSync(tree.path), repo.git("log", "-1", "--format=%s", "kept")]).toEqual([false, "Second"]);
});

test("consent covers what was shown, and stops the sessions there alone", async () => {
  const repo = await newRepo(t, { "a.txt": "1", ".gitignore": "cache/\n" });
  const tree = (await repo.add("spike")).write({ "a.txt": "2", "cache/x": "" });
  const [inside, beside] = [
    await t.shell({ cwd: tree.path }),
    await t.shell({ cwd: (await repo.add("spike-2")).path }),
  ];
  const ask = async () => (await repo.remove("spike", { dryRun: true })).risks!;
  const shown = await ask();
  expect(shown).toMatchObject({
    uncommittedFiles: ["a.txt"],
    sessionIds: [inside],
    ignoredFiles: ["cache/"],
  });
  expect(await refusalOf(repo.remove("spike", { consent: shown.consent, deleteBranch: true }))).toMatchObject(
    { reason: "CONSENT_REQUIRED" },
  );
  tree.write({ "later.txt": "" });
  expect((await refusalOf(repo.remove("spike", { consent: shown.consent }))).message).toContain(
    "has changed since",
  );
  expect((await t.session(inside)).state).toBe(SessionState.RUNNING);
  await repo.remove("spike", { consent: (await ask()).consent });
  expect([(await t.session(inside)).state, (await t.session(beside)).state]).toEqual([
    SessionState.EXITED,
    SessionState.RUNNING,
  ]);
  expect(existsSync(tree.path)).toBe(false);
});

test("submodules are given as the reason, and go only with consent", async () => {
  const [repo, library] = [await newRepo(t), await newRepo(t)];
  repo.git("submodule", "add", library.path, "lib");
  repo.commit({});
  const tree = await repo.add("with-lib");
  tree.git("submodule", "update", "--init");
  expect(await refusalOf(repo.remove("with-lib"))).toMatchObject({
    reason: "CONSENT_REQUIRED",
    message: expect.stringContaining("1 submodule"),
  });
  expect(existsSync(join(tree.path, "lib/a.txt"))).toBe(true);
  expect((await repo.remove("with-lib", { force: true })).risks!.submodules).toEqual(["lib"]);
  expect(existsSync(tree.path)).toBe(false);
});

test("a lock and commits on no branch need consent, and the main worktree never goes", async () => {
  const repo = await newRepo(t);
  repo.git("worktree", "add", "--detach", "--lock", "--reason", "on a stick", "../loose");
  const tree = new Checkout(t, join(dirname(repo.path), "loose"));
  tree.commit({ b: "2" });
  expect((await repo.remove(tree.path, { dryRun: true })).risks!.reasons).toEqual([
    "1 commit that main lacks will be lost.",
    "It is locked: on a stick.",
  ]);
  await repo.remove(tree.path, { force: true });
  expect(await refusalOf(repo.remove("main", { force: true }))).toMatchObject({
    reason: "INVALID_REQUEST",
  });
  expect(await repo.list()).toHaveLength(1);
});

test("with its base deleted, commits that no other branch has are still counted", async () => {
  const repo = await newRepo(t);
  repo.git("branch", "release");
  (await repo.add("fix", "release")).commit({ b: "2" });
  repo.git("branch", "--delete", "release");
  const { risks } = await repo.remove("fix", { dryRun: true, deleteBranch: true });
  expect(risks!.reasons).toEqual(["1 commit that no other branch has will be lost."]);
});
