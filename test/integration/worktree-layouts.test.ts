import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Checkout, newFolder, newRepo, Repo, refusalOf } from "../support/repositories.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe();
});
afterAll(() => t.close());

async function startsIn(request: { projectId?: string; cwd?: string }) {
  const id = await t.script("pwd -P", request);
  await t.waitExit(id);
  return (await t.output(id)).toString().replaceAll("\r\n", "\n").slice(0, -1);
}

test.each(["it's a tree", 'a "b"\t$(c) 🌵', "two\nlines", "--force"])(
  "a worktree at ../%j has its exact path",
  async (name) => {
    const repo = await newRepo(t);
    const path = join(dirname(repo.path), name);
    repo.git("worktree", "add", "-b", "odd", path);
    expect((await repo.list()).map((worktree) => worktree.path)).toEqual([repo.path, path]);
    expect(await startsIn({ cwd: path })).toBe(path);
    expect((await new Repo(t, path).open()).projectId).toBe(repo.projectId);
    expect((await repo.add("odd")).path).toBe(path);
    await repo.remove(path);
    expect(existsSync(path)).toBe(false);
  },
);

test("a deleted worktree is missing, starts nothing, and can be removed", async () => {
  const repo = await newRepo(t);
  const [gone, other] = [await repo.add("gone"), await repo.add("other")];
  const id = await t.script("true", { cwd: gone.path });
  await t.waitExit(id);
  for (const { path } of [gone, other]) rmSync(path, { recursive: true });

  expect((await repo.list()).map(({ missing }) => missing)).toEqual([false, true, true]);
  expect(await refusalOf(t.create({ cwd: gone.path }))).toMatchObject({ reason: "DIRECTORY_NOT_FOUND" });
  expect(await refusalOf(t.client.sessions.restartSession({ sessionId: id }))).toMatchObject({
    reason: "DIRECTORY_NOT_FOUND",
  });
  for (const call of [() => repo.add("gone"), () => repo.diff("gone"), () => repo.merge("gone")])
    expect(await refusalOf(call())).toMatchObject({ reason: "WORKTREE_MISSING" });

  await repo.remove(gone.path);
  expect((await repo.list()).map(({ branch }) => branch)).toEqual(["main", "other"]);
  expect(existsSync(join((await repo.add("gone")).path, "a.txt"))).toBe(true);
});

test("another folder in a worktree's place is neither entered nor deleted", async () => {
  const repo = await newRepo(t);
  const tree = await repo.add("replaced");
  rmSync(tree.path, { recursive: true });
  tree.write({ "mine.txt": "keep" });
  expect((await repo.list())[1]).toMatchObject({ missing: true });
  expect(await refusalOf(t.create({ cwd: tree.path }))).toMatchObject({ reason: "OUTSIDE_PROJECT" });
  await repo.remove("replaced");
  expect(await repo.list()).toHaveLength(1);
  expect(readFileSync(join(tree.path, "mine.txt"), "utf8")).toBe("keep");
  expect((await repo.add("replaced")).path).toBe(`${tree.path}-2`);
});

test("with no commit, terminals and the diff work, and a new worktree is refused with the reason", async () => {
  const repo = (await newRepo(t, null)).write({ "first.txt": "x\n" });
  expect(await startsIn({ projectId: repo.projectId })).toBe(repo.path);
  expect(await repo.list()).toMatchObject([{ branch: "main", head: "", status: { changedFiles: 1 } }]);
  expect((await repo.diff("main")).files).toMatchObject([{ path: "first.txt", additions: 1 }]);
  expect(await refusalOf(repo.add("next"))).toMatchObject({
    reason: "NO_COMMITS",
    message: expect.stringContaining("no commit yet"),
  });
});

test("trunk is a base like any other, and asking for main says so", async () => {
  const repo = await newRepo(t, { a: "1" }, "trunk");
  expect(await startsIn({ projectId: repo.projectId })).toBe(repo.path);
  expect(await refusalOf(repo.add("next", "main"))).toMatchObject({
    reason: "REF_NOT_FOUND",
    message: expect.stringContaining("Its main branch is trunk"),
  });
  (await repo.add("next")).commit({ b: "2" });
  expect(await repo.merge("next")).toMatchObject({ into: "trunk" });
});

test("a plain folder has no worktrees, and says why none can be made", async () => {
  const folder = await newFolder(t).open();
  expect(await folder.list()).toEqual([]);
  expect(await refusalOf(folder.add("next"))).toMatchObject({ reason: "NOT_A_REPOSITORY" });
});

test.each([
  ["shop.git", "shop.git", "shop.worktrees/next"],
  [".bare", "", "next"],
])("the worktrees of the bare repository %s are listed, and it is not", async (name, root, next) => {
  const source = await newRepo(t);
  const top = newFolder(t);
  top.git("clone", "--bare", source.path, name);
  if (name === ".bare") top.write({ ".git": "gitdir: ./.bare\n" });
  const bare = new Checkout(t, join(top.path, name));
  bare.git("worktree", "add", "-b", "aside", "../aside");
  bare.git("worktree", "add", "../main", "main");

  const repo = await new Repo(t, join(top.path, "aside")).open();
  const { project } = await t.client.projects.openProject({ path: bare.path });
  expect(project).toMatchObject({ id: repo.projectId, root: join(top.path, root), git: true });
  expect(await repo.list()).toMatchObject([
    { branch: "aside", base: "main", main: false },
    { branch: "main", path: join(top.path, "main"), main: false },
  ]);
  expect(await startsIn({ projectId: repo.projectId })).toBe(join(top.path, "main"));
  const tree = await repo.add("next");
  expect(tree.path).toBe(join(top.path, next));
  tree.commit({ b: "2" });
  await repo.merge("next");
  expect(existsSync(join(top.path, "main/b"))).toBe(true);
});

test("a submodule is a project of its own, and its worktrees leave the outer one clean", async () => {
  const [outer, library] = [await newRepo(t), await newRepo(t)];
  outer.git("submodule", "add", library.path, "lib");
  outer.commit({});
  const inner = await new Repo(t, join(outer.path, "lib")).open();
  const tree = await inner.add("next");
  expect(await inner.list()).toMatchObject([{ path: inner.path, main: true }, { path: tree.path }]);
  expect((await new Repo(t, tree.path).open()).projectId).toBe(inner.projectId);
  expect(outer.git("status", "--porcelain")).toBe("");
});

test("a checkout whose Git folder lies elsewhere is its project's root", async () => {
  const repo = newFolder(t);
  repo.git("init", "--initial-branch=main", "--separate-git-dir", "../records");
  repo.commit({ a: "1" });
  await (await repo.open()).add("next");
  expect(await repo.list()).toMatchObject([{ path: repo.path, main: true }, { branch: "next" }]);
});

test("a worktree inside the main one is told apart from it", async () => {
  const repo = await newRepo(t, { ".gitignore": "trees/\n" });
  repo.git("worktree", "add", "trees/inner");
  mkdirSync(join(repo.path, "trees/inner/deep"));
  expect((await repo.diff(join(repo.path, "trees/inner/deep"))).worktree!.branch).toBe("inner");
  expect(await refusalOf(repo.remove(join(repo.path, "trees/inner/typo")))).toMatchObject({
    reason: "WORKTREE_NOT_FOUND",
  });
});

test("a session's branch follows a switch", async () => {
  const tree = await (await newRepo(t)).add("first");
  const id = await t.shell({ cwd: tree.path });
  await expect.poll(async () => (await t.session(id)).branch).toBe("first");
  await t.send(id, "git switch -c second\r");
  await expect.poll(async () => (await t.session(id)).branch).toBe("second");
});

test("so does that of a program with no prompt, until it ends", async () => {
  const tree = await (await newRepo(t)).add("first");
  const [ending, staying] = [
    await t.script("read", { cwd: tree.path }),
    await t.script("read", { cwd: tree.path }),
  ];
  const branches = () => Promise.all([ending, staying].map(async (id) => (await t.session(id)).branch));
  await expect.poll(branches).toEqual(["first", "first"]);
  tree.git("switch", "--create", "second");
  await expect.poll(branches).toEqual(["second", "second"]);
  await t.send(ending, "\r");
  await t.waitExit(ending);
  tree.git("switch", "--create", "third");
  await expect.poll(branches).toEqual(["second", "third"]);
});
