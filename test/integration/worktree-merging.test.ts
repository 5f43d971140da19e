import { afterAll, beforeAll, expect, test } from "vitest";
import { MergeOutcome } from "../../proto/gen/troupe/v1/worktree_pb.js";
import { NOBODY_TO_ASK, newRepo, refusalOf } from "../support/repositories.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe({ env: NOBODY_TO_ASK });
});
afterAll(() => t.close());

test("moves the base forward, or gives it a merge commit, and updates its files", async () => {
  const repo = await newRepo(t);
  const [one, two] = [await repo.add("one"), await repo.add("two")];
  const [first, second] = [one.commit({ "1.txt": "1" }), two.commit({ "2.txt": "2" })];
  repo.write({ "notes.txt": "mine" });
  const before = repo.state();
  expect(await repo.merge("one", { dryRun: true })).toMatchObject({
    outcome: MergeOutcome.FAST_FORWARD,
    newHead: "",
  });
  expect(repo.state()).toEqual(before);
  expect(await repo.merge("one")).toMatchObject({ outcome: MergeOutcome.FAST_FORWARD, newHead: first });
  expect(await repo.merge("two")).toMatchObject({ outcome: MergeOutcome.MERGE_COMMIT, oldHead: first });
  expect(repo.git("log", "-1", "--format=%P %s")).toBe(`${first} ${second} Merge branch 'two' into main`);
  expect([repo.read("1.txt"), repo.read("2.txt"), repo.git("status", "--porcelain")]).toEqual([
    "1",
    "2",
    "?? notes.txt",
  ]);
  expect(await repo.merge("two")).toMatchObject({ outcome: MergeOutcome.UP_TO_DATE });
});

test("into a base that is checked out nowhere touches no checkout, and obeys merge.ff", async () => {
  const repo = await newRepo(t);
  repo.git("branch", "release");
  repo.git("config", "merge.ff", "false");
  (await repo.add("fix", "release")).commit({ b: "2" });
  repo.write({ "a.txt": "dirty" });
  await repo.merge("fix", { message: "--amend" });
  expect(repo.git("log", "-1", "--format=%s", "release")).toBe("--amend");
  expect([repo.git("show", "release:b"), repo.git("status", "--porcelain")]).toEqual(["2", " M a.txt"]);
});

test("a conflict names its files and changes nothing, even with work to commit", async () => {
  const repo = await newRepo(t, { "a.txt": "0\n", "it's b.txt": "0\n", "c.txt": "0\n" });
  const tree = await repo.add("clash");
  tree.commit({ "a.txt": "theirs\n", "c.txt": "fine\n" });
  tree.write({ "it's b.txt": "theirs\n" });
  repo.commit({ "a.txt": "ours\n", "it's b.txt": "ours\n" });
  const before = [repo.state(), tree.state()];
  expect(await refusalOf(repo.merge("clash", { commitMessage: "Finish" }))).toMatchObject({
    reason: "MERGE_CONFLICT",
    files: ["a.txt", "it's b.txt"],
    directory: tree.path,
    message: expect.stringContaining("a.txt, it's b.txt"),
  });
  expect([repo.state(), tree.state()]).toEqual(before);
});

test("a dirty target names its changes, and the untracked and ignored files in the way", async () => {
  const repo = await newRepo(t, { "a.txt": "0", "staged.txt": "0", ".gitignore": ".env\n" });
  const tree = await repo.add("next");
  tree.write({ ".env": "theirs" }).git("add", "--force", ".env");
  tree.commit({ "new.txt": "theirs", "folder/file": "theirs" });
  repo.write({
    "a.txt": "1",
    "staged.txt": "1",
    ".env": "mine",
    "new.txt": "mine",
    folder: "mine",
    "apart.txt": "mine",
  });
  repo.git("add", "staged.txt");
  const before = repo.state();
  const { reason, files, directory } = await refusalOf(repo.merge("next"));
  expect([reason, directory, files.sort()]).toEqual([
    "TARGET_DIRTY",
    repo.path,
    [".env", "a.txt", "folder", "new.txt", "staged.txt"],
  ]);
  expect([repo.state(), repo.read(".env")]).toEqual([before, "mine"]);
});

test("thousands of files in the way still fit in an error", async () => {
  const repo = await newRepo(t);
  (await repo.add("next")).write(
    Object.fromEntries(Array.from({ length: 2000 }, (_, n) => [`a-long-name-${n}`, ""])),
  );
  expect(await refusalOf(repo.merge("next"))).toMatchObject({
    reason: "UNCOMMITTED_CHANGES",
    message: expect.stringContaining("and 1990 more"),
  });
});

test("uncommitted work is refused, or committed first through the user's hooks", async () => {
  const repo = await newRepo(t);
  const tree = (await repo.add("draft")).write({ "a.txt": "edited", "new.txt": "new" });
  expect(await refusalOf(repo.merge("draft"))).toMatchObject({
    reason: "UNCOMMITTED_CHANGES",
    files: ["a.txt", "new.txt"],
  });
  repo.hook("pre-commit", "test -e allowed || { echo lint failed >&2; exit 1; }");
  const before = tree.state();
  expect((await refusalOf(repo.merge("draft", { commitMessage: "Finish" }))).message).toContain(
    "lint failed",
  );
  expect(tree.state()).toEqual(before);
  tree.write({ allowed: "" });
  await repo.merge("draft", { commitMessage: "Finish" });
  expect([
    repo.git("log", "-1", "--format=%s"),
    repo.read("new.txt"),
    tree.git("status", "--porcelain"),
  ]).toEqual(["Finish", "new", ""]);
});

test("only what was reviewed is merged", async () => {
  const repo = await newRepo(t);
  const tree = (await repo.add("busy")).write({ "a.txt": "reviewed" });
  const revision = async () => (await repo.diff("busy")).worktree!.status!.revision;
  const request = { commitMessage: "Finish", expectedRevision: await revision() };
  tree.write({ "a.txt": "written later" });
  expect(await refusalOf(repo.merge("busy", request))).toMatchObject({ reason: "WORKTREE_CHANGED" });
  await repo.merge("busy", { ...request, expectedRevision: await revision() });
  expect(repo.read("a.txt")).toBe("written later");
});

test("a base in the middle of a rebase is left alone", async () => {
  const repo = await newRepo(t);
  (await repo.add("next")).commit({ "a.txt": "theirs\n" });
  (await repo.add("other")).commit({ b: "2" });
  repo.commit({ "a.txt": "ours\n" });
  expect(() => repo.git("rebase", "next")).toThrow();
  expect((await repo.list())[0]).toMatchObject({
    branch: "main",
    status: { operation: "rebase", conflictedFiles: 1 },
  });
  expect(await refusalOf(repo.merge("other"))).toMatchObject({
    reason: "OPERATION_IN_PROGRESS",
    directory: repo.path,
  });
});

test("a standalone worktree is not merged until that is undone, and a tag is no target", async () => {
  const repo = await newRepo(t);
  repo.git("tag", "v1");
  const tree = await repo.add("own", "v1");
  tree.commit({ b: "2" });
  await repo.update("own", { standalone: true });
  tree.git("branch", "--move", "renamed");
  expect((await repo.list())[1]).toMatchObject({ branch: "renamed", standalone: true, base: "v1" });
  expect(await refusalOf(repo.merge("renamed"))).toMatchObject({ reason: "WORKTREE_STANDALONE" });
  await repo.update("renamed", { standalone: false });
  expect((await refusalOf(repo.merge("renamed"))).message).toContain("v1 is not a local branch");
  expect(await repo.merge("renamed", { into: "main" })).toMatchObject({
    outcome: MergeOutcome.FAST_FORWARD,
  });
});
