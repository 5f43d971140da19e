import { execFileSync } from "node:child_process";
import {
  chmodSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { toBinary } from "@bufbuild/protobuf";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { DiffWorktreeResponseSchema, FileChange } from "../../proto/gen/troupe/v1/worktree_pb.js";
import { Checkout, newFolder, newRepo, type Repo, refusalOf } from "../support/repositories.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe();
});
afterAll(() => t.close());

const lines = (count: number, text = "line") =>
  Array.from({ length: count }, (_, n) => `${text} ${n}\n`).join("");

describe("the diff", () => {
  test("has committed, staged, unstaged and untracked work, and none of the base's own", async () => {
    const repo = await newRepo(t, {
      edit: "1\n",
      gone: "gone\n",
      move: lines(20),
      link: "a file\n",
      run: "x\n",
      ".gitignore": "*.log\n",
    });
    const tree = await repo.add("work");
    tree.commit({ committed: "c\n" }, "First step");
    repo.commit({ theirs: "t\n" });
    tree.write({ staged: "s\n" }).git("add", "staged");
    tree.write({
      edit: "2\ndiff --git a/x b/x\n",
      'new/a "b"\n*.txt': "u\n",
      empty: "",
      image: Buffer.from([0, 1, 2]),
      "x.log": "",
    });
    for (const name of ["gone", "link"]) rmSync(join(tree.path, name));
    symlinkSync("/etc/passwd", join(tree.path, "link"));
    renameSync(join(tree.path, "move"), join(tree.path, "moved"));
    chmodSync(join(tree.path, "run"), 0o755);
    const before = tree.state();

    const { files, commits, worktree } = await repo.diff("work");
    expect(
      files.map((file) => [
        file.path,
        FileChange[file.change],
        file.additions,
        file.deletions,
        file.uncommitted,
      ]),
    ).toEqual([
      ["committed", "ADDED", 1, 0, false],
      ["edit", "MODIFIED", 2, 1, true],
      ["empty", "UNTRACKED", 0, 0, true],
      ["gone", "DELETED", 0, 1, true],
      ["image", "UNTRACKED", 0, 0, true],
      ["link", "MODIFIED", 1, 1, true],
      ["moved", "RENAMED", 0, 0, true],
      ['new/a "b"\n*.txt', "UNTRACKED", 1, 0, true],
      ["run", "MODIFIED", 0, 0, true],
      ["staged", "ADDED", 1, 0, true],
    ]);
    expect(files.filter(({ binary }) => binary).map(({ path }) => path)).toEqual(["image"]);
    expect(files.at(-1)!.patch).toMatch(/^diff --git a\/staged b\/staged\n.*\n\+s\n$/s);
    expect([commits.map(({ subject }) => subject), worktree!.status]).toMatchObject([
      ["First step"],
      { ahead: 1, behind: 1 },
    ]);
    expect((await repo.diff("work", { uncommittedOnly: true })).files[0]!.path).toBe("edit");
    expect(tree.state()).toEqual(before);

    // Git is the witness: the patches turn the base into the worktree.
    const copy = await repo.add("copy", "main~1");
    const input = files.flatMap(({ binary, patch }) => (binary ? [] : [patch])).join("");
    execFileSync("git", ["apply"], { cwd: copy.path, env: t.env, input });
    rmSync(join(tree.path, "image"));
    expect(copy.git("rev-parse", `${copy.commit({})}^{tree}`)).toBe(
      tree.git("rev-parse", `${tree.commit({})}^{tree}`),
    );
  });

  test("keeps its form under the user's settings, and with names that are not UTF-8", async () => {
    const repo = await newRepo(t, { a: "1\n\n2\n", touched: "same\n" });
    const settings = {
      "color.ui": "always",
      "diff.noprefix": "true",
      "diff.context": "0",
      "diff.renames": "copies",
      "diff.autoRefreshIndex": "false",
      "status.showUntrackedFiles": "no",
      "core.splitIndex": "true",
    };
    for (const [key, value] of Object.entries(settings)) repo.git("config", key, value);
    repo.git("update-index", "--split-index");
    repo.write({ a: "1\n\n3\n", z: Buffer.from("caf\xe9\n", "latin1") });
    utimesSync(join(repo.path, "touched"), 1, 1);
    if (process.platform === "linux") writeFileSync(Buffer.from(`${repo.path}/b\xff`, "latin1"), "odd\n");
    const { files } = await repo.diff("main");
    expect(files[0]!.patch).toMatch(/--- a\/a\n\+\+\+ b\/a\n@@ -1,3 \+1,3 @@\n 1\n \n-2\n\+3\n$/);
    expect(files.at(-1)).toMatchObject({ path: "z", patch: expect.stringContaining("+caf\ufffd\n") });
    expect(files).toHaveLength(process.platform === "linux" ? 3 : 2);
  });

  test("is bounded, and a long patch comes when asked for", async () => {
    const repo = await newRepo(t);
    const many = Object.fromEntries(Array.from({ length: 3100 }, (_, n) => [`many/${n}`, `${n}\n`]));
    repo.write({
      "1-long": lines(5000),
      "2-huge": lines(300_000),
      "3-wide": `${"x".repeat(5e6)}\n`,
      "4-giant": lines(1e6),
      "5-small": "s\n",
      ...many,
    });
    const diff = await repo.diff("main");
    expect([diff.files.length, diff.totalFiles]).toEqual([3000, 3105]);
    expect(toBinary(DiffWorktreeResponseSchema, diff).length).toBeLessThan(4e6);
    expect(diff.files.slice(0, 5).map(({ truncated, binary }) => [truncated, binary])).toEqual([
      [true, false],
      [true, false],
      [true, false],
      [false, true],
      [false, false],
    ]);
    const only = async (path: string) => (await repo.diff("main", { paths: [path] })).files[0]!;
    expect(await only("1-long")).toMatchObject({
      truncated: false,
      patch: expect.stringMatching(/\+line 4999\n$/),
    });
    const huge = await only("2-huge");
    expect([huge.truncated, huge.additions, Math.ceil(huge.patch.length / 2 ** 20)]).toEqual([
      true,
      300_000,
      2,
    ]);
    expect((await repo.diff("main", { paths: ["--cached", ":(top)*"] })).files).toEqual([]);
    expect(await refusalOf(only("../x"))).toMatchObject({ reason: "INVALID_REQUEST" });
  });

  test("marks conflicts, and lists a repository inside as one entry", async () => {
    const repo = await newRepo(t);
    const tree = await repo.add("clash");
    tree.commit({ "a.txt": "theirs\n" });
    repo.commit({ "a.txt": "ours\n" });
    expect(() => tree.git("merge", "main")).toThrow();
    tree.git("init", "inner");
    expect((await repo.diff("clash")).files).toMatchObject([
      { path: "a.txt", change: FileChange.CONFLICTED, patch: expect.stringContaining("+<<<<<<<") },
      { path: "inner/", change: FileChange.UNTRACKED },
    ]);
  });
});

describe("the watched list", () => {
  test("follows edits, commits, bases, and worktrees that come and go outside Troupe", async () => {
    const repo = await newRepo(t, { "src/deep/a.txt": "1" });
    const entry = repo.watch();
    await expect.poll(() => entry("main")?.status).toMatchObject({ changedFiles: 0 });
    repo.git("worktree", "add", "-b", "team/outside", "../outside");
    const tree = new Checkout(t, join(dirname(repo.path), "outside"));
    // Sooner than the sweep, which would find a change that no watch had reported.
    const unswept = { timeout: 10_000 };
    const status = () => expect.poll(() => entry("team/outside")?.status, unswept);
    await status().toMatchObject({ changedFiles: 0, ahead: 0, behind: 0 });
    tree.write({ "src/deep/a.txt": "2" });
    await status().toMatchObject({ changedFiles: 1 });
    tree.write({ "src/new/folder/b.txt": "1" });
    await status().toMatchObject({ changedFiles: 2 });
    tree.write({ "src/new/folder/c.txt": "1" });
    await status().toMatchObject({ changedFiles: 3 });
    tree.commit({});
    await status().toMatchObject({ changedFiles: 0, ahead: 1 });
    repo.commit({ b: "1" });
    await status().toMatchObject({ behind: 1 });
    tree.git("switch", "--create", "switched");
    await expect.poll(() => entry("switched")?.path).toBe(tree.path);
    renameSync(tree.path, `${tree.path}-away`);
    await expect.poll(() => entry("switched")?.missing, unswept).toBe(true);
    repo.git("worktree", "prune");
    await expect.poll(() => entry("switched")).toBeUndefined();
  });

  test("covers a worktree with more folders than the budget once a session runs there", async () => {
    const repo = await newRepo(t);
    for (let n = 0; n < 4200; n++) mkdirSync(join(repo.path, `folder-${n}`));
    repo.commit({ "last/of/all/a": "1", "last/of/all/b": "1" });
    const entry = repo.watch();
    const changed = () => expect.poll(() => entry("main")?.status?.changedFiles);
    await changed().toBe(0);
    repo.write({ "last/of/all/a": "2" });
    await t.shell({ cwd: repo.path });
    await changed().toBe(1);
    repo.write({ "last/of/all/b": "2" });
    await changed().toBe(2);
  });

  test("one damaged worktree does not hide the others", async () => {
    const repo = await newRepo(t);
    await repo.add("damaged");
    repo.write({ ".git/worktrees/damaged/index": "junk" });
    expect(await repo.list()).toMatchObject([
      { status: { failure: "" } },
      { status: { failure: expect.stringContaining("index") } },
    ]);
  });

  test("takes no lock from a loop of git add, while diffs are read too", async () => {
    const repo = await newRepo(t);
    const entry = repo.watch();
    await expect.poll(() => entry("main")?.status).toBeDefined();
    const loop = "until [ -e ../stop ]; do echo $((++i)) >f; git add f; done; echo finished";
    const id = await t.script(loop, { cwd: repo.path });
    await expect.poll(() => entry("main")?.status?.changedFiles).toBe(1);
    // The file may be cut short under git's hands, which fails that diff alone.
    for (let round = 0; round < 40; round++)
      await Promise.all([repo.list(), repo.diff("main").catch(() => {})]);
    repo.write({ "../stop": "" });
    await t.waitExit(id);
    expect((await t.output(id)).toString()).toBe("finished\r\n");
  });
});

describe("reading a repository", () => {
  async function readEverything(repo: Repo) {
    await repo.open();
    const entry = repo.watch();
    await expect.poll(() => entry("main")?.status).toBeDefined();
    await t.client.worktrees.listBranches({ projectId: repo.projectId });
    await t.waitExit(await t.script("true", { projectId: repo.projectId }));
    for (const { path, main } of await repo.list()) {
      await repo.diff(path);
      if (!main) await repo.remove(path, { dryRun: true });
    }
  }

  /** Each command that it makes leaves a file of its name. */
  function tripwires(repo: Checkout) {
    const folder = join(dirname(repo.path), "ran");
    mkdirSync(folder);
    return { wire: (name: string) => `touch ${folder}/${name}; cat`, ran: () => readdirSync(folder).sort() };
  }

  test("writes nothing in it", async () => {
    const repo = await newRepo(t);
    utimesSync(join((await repo.add("next")).write({ new: "1" }).path, "a.txt"), 1, 1);
    const stamps = () =>
      readdirSync(join(repo.path, ".git"), { recursive: true }).map((name) => [
        name,
        statSync(join(repo.path, ".git", String(name))).mtimeMs,
      ]);
    const before = stamps();
    await readEverything(repo);
    expect(stamps()).toEqual(before);
  });

  test("runs none of the commands that it, a worktree of it or a submodule configures", async () => {
    const files = {
      ".gitattributes": "a filter=x diff=x\nb filter=y=z.w diff=y\nc filter=tree\n",
      a: "1",
      b: "1",
      c: "1",
    };
    const library = await newRepo(t, { ".gitattributes": "a filter=sub\n", a: "1" });
    const repo = newFolder(t);
    repo.git("init", "--initial-branch=main");
    repo.git("submodule", "add", library.path, "lib");
    repo.commit(files);
    repo.git("worktree", "add", "../next");
    const [tree, lib] = [
      new Checkout(t, join(repo.path, "../next")),
      new Checkout(t, join(repo.path, "lib")),
    ];
    tree.commit({ d: "1" });
    const { wire, ran } = tripwires(repo);
    const keys = [
      "core.fsmonitor",
      "core.pager",
      "pager.diff",
      "pager.status",
      "diff.external",
      "diff.x.textconv",
      "diff.y.command",
      "filter.x.clean",
      "filter.x.smudge",
      "gpg.program",
      "credential.helper",
      "core.sshCommand",
    ];
    for (const key of keys) repo.git("config", key, `${wire(key)} </dev/null; :`);
    repo.git("config", "filter.x.required", "true");
    repo.git("config", "diff.submodule", "diff");
    repo.git("config", "status.submoduleSummary", "true");
    repo.git("config", "--file", ".git/included", "filter.y=z.w.clean", wire("included"));
    repo.git("config", "include.path", "included");
    repo.git("config", "extensions.worktreeConfig", "true");
    tree.git("config", "--worktree", "filter.tree.clean", wire("worktree"));
    lib.git("config", "filter.sub.clean", wire("submodule"));
    repo.git("config", "hook.configured.command", `${wire("configured")} </dev/null; :`);
    repo.git("config", "hook.configured.event", "post-index-change");
    repo.hook("post-index-change", `${wire("hook")} </dev/null`);
    for (const checkout of [repo, tree]) checkout.write({ a: "2", b: "2", c: "2", untracked: "1" });
    lib.write({ a: "2" });

    await readEverything(repo);
    expect(ran()).toEqual([]);
    expect((await repo.diff("main")).files.map(({ path }) => path)).toEqual(["a", "b", "c", "untracked"]);

    // The wires are live: plain git trips them.
    for (const checkout of [repo, tree])
      for (const args of [["status"], ["diff"], ["add", "--all"]]) checkout.git(...args);
    expect(ran()).toEqual(
      expect.arrayContaining([
        "core.fsmonitor",
        "diff.external",
        "filter.x.clean",
        "hook",
        "included",
        "submodule",
        "worktree",
      ]),
    );
  });

  test("fetches nothing for a partial clone", async () => {
    const origin = await newRepo(t);
    origin.git("branch", "old");
    origin.commit({ "a.txt": "two\n" });
    origin.git("config", "uploadpack.allowFilter", "true");
    const repo = newFolder(t);
    repo.git("clone", "--filter=blob:none", `file://${origin.path}`, ".");
    const { wire, ran } = tripwires(repo);
    repo.git("config", "remote.origin.uploadpack", `${wire("fetch")} </dev/null; git upload-pack`);
    await (await repo.open()).update("main", { base: "origin/old" });
    expect(await refusalOf(repo.diff("main"))).toMatchObject({ reason: "GIT_FAILED" });
    expect(ran()).toEqual([]);
    repo.git("diff", "origin/old");
    expect(ran()).toEqual(["fetch"]);
  });

  test("still uses the filters that the user has defined for all repositories", async () => {
    t.git("config", "--global", "filter.lower.clean", "tr A-Z a-z");
    const repo = await newRepo(t, { ".gitattributes": "a filter=lower\n", a: "SAME" });
    utimesSync(join(repo.path, "a"), 1, 1);
    expect((await repo.list())[0]!.status!.changedFiles).toBe(0);
  });
});
