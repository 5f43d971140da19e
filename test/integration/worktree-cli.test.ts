import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Checkout, newRepo } from "../support/repositories.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe();
});
afterAll(() => t.close());

const worktree = ({ path }: Checkout, ...args: string[]) => t.cli(["worktree", ...args], { cwd: path });

test("one branch is made, reviewed and merged, and another is thrown away", async () => {
  const repo = await newRepo(t);
  const good = new Checkout(t, (await worktree(repo, "add", "good")).stdout.trimEnd());
  const bad = await repo.add("bad");
  good.commit({ "b.txt": "two\n" });
  good.write({ "c.txt": "three\n" });
  bad.commit({ "a.txt": "wrong\n" }, "Try \x1b[2Jsomething");
  bad.write({ "junk.txt": "" });

  expect(await worktree(bad, "keep")).toMatchObject({ code: 0, stdout: "" });
  expect(
    (await worktree(good, "ls")).stdout
      .trimEnd()
      .split("\n")
      .map((line) => line.split(/ +/)),
  ).toEqual([
    ["BRANCH", "BASE", "CHANGED", "AHEAD", "BEHIND", "NOTES", "PATH"],
    ["main", "-", "0", "-", "-", "main", repo.path],
    ["bad", "main", "1", "1", "0", "standalone", bad.path],
    ["good", "main", "1", "1", "0", "-", good.path],
  ]);
  expect((await worktree(good, "diff", "--stat")).stdout).toBe(
    "added      +1 -0  b.txt\nuntracked  +1 -0  c.txt\n",
  );
  expect(await worktree(repo, "merge", "good")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("c.txt"),
  });
  expect((await worktree(good, "merge", "--commit", "Finish")).stdout).toMatch(
    /^Merged into main with a fast-forward/,
  );
  expect(await worktree(repo, "rm", "../shop.worktrees/good", "--delete-branch")).toMatchObject({ code: 0 });

  const refused = await worktree(repo, "rm", "bad", "--delete-branch");
  expect(refused.code).toBe(1);
  for (const part of ["1 uncommitted file will be lost", "  junk.txt", "Try \\e[2Jsomething", "--force"])
    expect(refused.stderr).toContain(part);
  expect((await worktree(repo, "rm", "bad", "--force", "--dry-run")).code).toBe(0);
  expect(existsSync(bad.path)).toBe(true);
  const removed = await worktree(repo, "rm", "bad", "--delete-branch", "--force", "--json");
  expect(JSON.parse(removed.stdout)).toMatchObject({
    worktree: { branch: "bad" },
    risks: { totalUnmergedCommits: 1 },
  });
  expect([repo.git("branch"), repo.git("ls-files")]).toEqual(["* main", "a.txt\nb.txt\nc.txt"]);
});

test("a diff that takes several replies is printed whole, and applies", async () => {
  const repo = await newRepo(t);
  const tree = await repo.add("large");
  const text = (name: number) =>
    Array.from({ length: 60_000 }, (_, line) => `${name} \x1b[1m ${line}\r\n`).join("");
  tree.write({ 1: text(1), 2: text(2), 3: text(3), 4: "small\n" });
  const { code, bytes } = await worktree(repo, "diff", "large");
  expect(code).toBe(0);
  execFileSync("git", ["apply", "--whitespace=nowarn"], { cwd: repo.path, env: t.env, input: bytes });
  expect(repo.git("rev-parse", `${repo.commit({})}^{tree}`)).toBe(
    tree.git("rev-parse", `${tree.commit({})}^{tree}`),
  );
});

test("a patch that stays too long fails the command", async () => {
  const repo = (await newRepo(t)).write({ huge: "a line\n".repeat(400_000) });
  expect(await worktree(repo, "diff")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("huge is too long"),
  });
});

test("--project and base work from anywhere", async () => {
  const repo = await newRepo(t);
  repo.git("branch", "release");
  await repo.add("fix");
  const { stdout } = await t.cli(["worktree", "base", "fix", "release", "--project", repo.path, "--json"]);
  expect(JSON.parse(stdout).worktree).toMatchObject({ branch: "fix", base: "release" });
});
