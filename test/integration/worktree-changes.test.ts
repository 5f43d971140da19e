import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { SessionState } from "../../proto/gen/troupe/v1/session_pb.js";
import { MergeOutcome, RemovalRisksSchema } from "../../proto/gen/troupe/v1/worktree_pb.js";
import { Checkout, newFolder, newRepo, refusalOf } from "../support/repositories.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe({ env: { EDITOR: "false", GIT_PAGER: "false", GIT_ASKPASS: "false" } });
});
afterAll(() => t.close());

const read = (checkout: Checkout, name: string) => readFileSync(join(checkout.path, name), "utf8");

describe("creating", () => {
  test("a new branch starts from its base, beside a main checkout that stays clean", async () => {
    const repo = await newRepo(t);
    repo.git("branch", "release");
    repo.commit({ "b.txt": "two\n" });
    const tree = await repo.add("fix/log-in", "release");
    expect(tree.path).toBe(`${repo.path}.worktrees/fix-log-in`);
    expect(readdirSync(tree.path).sort()).toEqual([".git", "a.txt"]);
    expect(repo.git("status", "--porcelain", "--ignored")).toBe("");
    expect((await repo.list())[1]).toMatchObject({ branch: "fix/log-in", base: "release" });
    expect((await repo.list())[1]!.lockReason).toBeUndefined();
    expect((await repo.add("fix-log/in")).path).toBe(`${tree.path}-2`);
  });

  test("an existing branch keeps its commit, and a remote one is tracked", async () => {
    const origin = await newRepo(t);
    origin.git("switch", "-c", "theirs");
    const theirs = origin.commit({ b: "2" });
    origin.git("switch", "main");
    const repo = newFolder(t);
    repo.git("clone", origin.path, ".");
    repo.git("branch", "old");
    const old = repo.git("rev-parse", "HEAD");
    repo.commit({ c: "3" });
    await repo.open();
    expect((await repo.add("old")).git("rev-parse", "HEAD")).toBe(old);
    expect((await repo.add("theirs")).git("rev-parse", "HEAD", "@{upstream}")).toBe(`${theirs}\n${theirs}`);
    expect((await repo.list())[0]).toMatchObject({ base: "origin/main", status: { ahead: 1, behind: 0 } });
    const { local, remote, defaultBase } = await t.client.worktrees.listBranches({
      projectId: repo.projectId,
    });
    expect([local.sort(), remote.sort(), defaultBase]).toEqual([
      ["main", "old", "theirs"],
      ["origin/main", "origin/theirs"],
      "main",
    ]);
  });

  test("calls at the same time make one worktree for each branch", async () => {
    const { projectId, ...repo } = await newRepo(t);
    const branches = ["a", "b", "a", "c", "a", "b", "main"];
    const made = await Promise.all(
      branches.map((branch) => t.client.worktrees.createWorktree({ projectId, branch })),
    );
    expect(made.filter(({ created }) => created)).toHaveLength(3);
    expect(readdirSync(`${repo.path}.worktrees`)).toEqual(["a", "b", "c"]);
  });

  test("names that git would read as something else are refused, and leave nothing", async () => {
    const repo = await newRepo(t);
    const before = repo.state();
    for (const name of [
      "",
      "-b",
      "--orphan=x",
      "a b",
      "a..b",
      "../up",
      "@{-1}",
      "HEAD",
      "@",
      "a\nb",
      "a\0b",
      "x.lock",
      "/abs",
      "refs/heads/x",
    ])
      expect(await refusalOf(repo.add(name)), name).toMatchObject({ reason: "INVALID_REQUEST" });
    for (const base of ["--all", "-h", "main\nmain"])
      expect(await refusalOf(repo.add("fine", base)), base).toMatchObject({ reason: "INVALID_REQUEST" });
    expect(await refusalOf(repo.add("x".repeat(201)))).toMatchObject({ reason: "LIMIT_EXCEEDED" });
    expect(await refusalOf(repo.add("main/below"))).toMatchObject({
      reason: "GIT_FAILED",
      message: expect.stringContaining("refs/heads/main"),
    });
    expect(repo.state()).toEqual(before);
    expect(readdirSync(dirname(repo.path))).toEqual(["shop"]);
  });

  test("odd names that git allows work throughout", async () => {
    const repo = await newRepo(t);
    repo.git("tag", "v1.0");
    for (const [index, branch] of [
      "v1.0",
      "a=b",
      "it's$(x)",
      'q"uote',
      "汉字/ü",
      "--".padStart(3, "x"),
    ].entries()) {
      (await repo.add(branch)).commit({ [`f${index}`]: "x" });
      expect((await repo.update(branch, { standalone: false })).worktree).toMatchObject({
        branch,
        base: "main",
      });
      await repo.merge(branch);
      await repo.remove(branch, { deleteBranch: true });
    }
    expect(repo.git("branch")).toBe("* main");
    expect(repo.git("config", "--list")).not.toContain("troupe-");
    expect(repo.git("ls-files").split("\n")).toHaveLength(7);
  });

  test("a checkout that fails leaves no branch, and a hook that fails leaves a whole worktree", async () => {
    const repo = await newRepo(t, { ".gitattributes": "a filter=broken\n", a: "1" });
    repo.git("config", "filter.broken.smudge", "false");
    repo.git("config", "filter.broken.required", "true");
    expect(await refusalOf(repo.add("next"))).toMatchObject({ reason: "GIT_FAILED" });
    expect(repo.git("branch")).toBe("* main");
    repo.git("config", "--remove-section", "filter.broken");
    repo.hook("post-checkout", "echo no luck >&2; exit 1");
    expect((await refusalOf(repo.add("next"))).message).toContain("no luck");
    expect(read(await repo.add("next"), "a")).toBe("1");
  });

  test("troupe.worktrees chooses the folder", async () => {
    const repo = await newRepo(t);
    repo.git("config", "troupe.worktrees", "../elsewhere");
    expect((await repo.add("next")).path).toBe(join(dirname(repo.path), "elsewhere/next"));
    repo.git("config", "troupe.worktrees", "a.txt");
    expect((await refusalOf(repo.add("other"))).message).toContain("a.txt");
    expect(repo.git("branch", "--list", "other")).toBe("");
  });
});

describe("merging", () => {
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
    expect([read(repo, "1.txt"), read(repo, "2.txt"), repo.git("status", "--porcelain")]).toEqual([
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
    expect([repo.state(), read(repo, ".env")]).toEqual([before, "mine"]);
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
      read(repo, "new.txt"),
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
    expect(read(repo, "a.txt")).toBe("written later");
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
});

describe("removing", () => {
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
    expect(
      await refusalOf(repo.remove("spike", { consent: shown.consent, deleteBranch: true })),
    ).toMatchObject({ reason: "CONSENT_REQUIRED" });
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
});

describe("when the daemon is killed", () => {
  /** Holds git in the middle of writing the file "slow", until `release`. */
  function holdCheckout(repo: Checkout) {
    const [reached, go] = ["reached", "go"].map((name) => join(dirname(repo.path), name)) as [string, string];
    repo.git(
      "config",
      "filter.slow.smudge",
      `touch ${reached}; until test -e ${go}; do sleep 0.02; done; cat`,
    );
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
    expect([(await again).git("status", "--porcelain"), read(await again, "z")]).toEqual(["", "1"]);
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
    expect([repo.git("status", "--porcelain"), read(repo, "z")]).toEqual(["", "2"]);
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
    expect(read(await repo.add("half"), "a.txt")).toBe("one\n");
  });
});
