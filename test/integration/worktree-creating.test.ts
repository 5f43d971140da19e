import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { NOBODY_TO_ASK, newFolder, newRepo, refusalOf } from "../support/repositories.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe({ env: NOBODY_TO_ASK });
});
afterAll(() => t.close());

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
  expect((await repo.add("next")).read("a")).toBe("1");
});

test("troupe.worktrees chooses the folder", async () => {
  const repo = await newRepo(t);
  repo.git("config", "troupe.worktrees", "../elsewhere");
  expect((await repo.add("next")).path).toBe(join(dirname(repo.path), "elsewhere/next"));
  repo.git("config", "troupe.worktrees", "a.txt");
  expect((await refusalOf(repo.add("other"))).message).toContain("a.txt");
  expect(repo.git("branch", "--list", "other")).toBe("");
});
