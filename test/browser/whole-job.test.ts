// One job from start to end, by a tool that has only the daemon's address and a token, while a person watches.
import { expect, onTestFinished, test } from "vitest";
import { createGrpcClient, MergeOutcome, Outcome, RecordKind, retry } from "../../clients/sdk/index.js";
import { launchBrowser, openLink } from "../support/browser.js";
import { Repo } from "../support/repositories.js";
import { startTroupe } from "../support/troupe.js";

const BRANCH = "fix-sum";
const FIXED = "export const sum = (a, b) => a + b;\n";
const SUM_TEST = `import { sum } from "./sum.mjs";
const right = sum(2, 3) === 5;
console.log(right ? "\\x1b[32mPASS\\x1b[m" : "\\x1b[31mFAIL\\x1b[m", "2 + 3 is", sum(2, 3));
process.exitCode = right ? 0 : 1;
`;

test("a tool fixes a failing test in a worktree and merges it, with evidence and a true ledger", async () => {
  const t = await startTroupe();
  onTestFinished(() => t.close());
  new Repo(t, t.project).commit({ "sum.mjs": FIXED.replace("+", "-"), "sum.test.mjs": SUM_TEST });
  const broken = t.git("rev-parse", "HEAD").trim();
  const token = (await t.cli(["token", "create", "fixer", "--project", t.project])).stdout.trim();
  const api = createGrpcClient({ url: t.origin, token });
  onTestFinished(() => api.close());

  const projectId = (await api.projects.listProjects({})).projects[0]!.id;
  const { path } = (await api.worktrees.createWorktree({ projectId, branch: BRANCH, reason: "work apart" }))
    .worktree!;
  const sessionId = (await api.sessions.createSession({ cwd: path, reason: "fix the sum" })).session!.id;

  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const watcher = await openLink(
    browser,
    (await t.client.access.createLink({ sessionId, readOnly: true })).url,
  );
  await watcher.attached();

  const run = (command: string, reason: string) => api.commands.runCommand({ sessionId, command, reason });
  const failed = await run("node sum.test.mjs", "reproduce");
  expect(failed).toMatchObject({ exitCode: 1, output: "FAIL 2 + 3 is -1\n", directory: path });
  await watcher.waitText(/^\$ node sum.test.mjs\nFAIL 2 \+ 3 is -1$/);
  const edit = `cat >sum.mjs <<'END'\n${FIXED}END`;
  expect(await run(edit, "add, do not subtract")).toMatchObject({ exitCode: 0, output: "" });
  expect(await run("git commit -qam 'Fix the sum'", "keep the fix")).toMatchObject({ exitCode: 0 });
  const passed = await run("node sum.test.mjs", "confirm");
  expect(passed).toMatchObject({ exitCode: 0, output: "PASS 2 + 3 is 5\n" });
  await watcher.waitText(/^PASS 2 \+ 3 is 5\n\$$/);
  expect(await watcher.screen()).toEqual(await t.screen(sessionId));

  /** What an asciicast plays: of the session, or of the command that starts at an offset. */
  async function played(startOffset?: bigint) {
    const part =
      startOffset === undefined ? undefined : ({ case: "startOffset", value: startOffset } as const);
    let cast = "";
    for await (const { text } of api.exports.export({ sessionId, part })) cast += text;
    const [header, ...events] = cast
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(header.version).toBe(3);
    return events.flatMap(([, code, data]) => (code === "o" ? [data] : [])).join("");
  }
  expect(await played()).toMatch(/\x1b\[31mFAIL.*\x1b\[32mPASS/s);
  const before = await played(failed.startOffset);
  expect(before).toContain("2 + 3 is");
  expect(before).not.toContain("PASS");

  const review = await api.worktrees.diffWorktree({ projectId, worktree: BRANCH });
  expect(review.files).toMatchObject([{ path: "sum.mjs", patch: expect.stringContaining(`+${FIXED}`) }]);
  const { head: fixed, status } = review.worktree!;
  const merge = {
    projectId,
    worktree: BRANCH,
    expectedRevision: status!.revision,
    reason: "the test passes",
  };
  expect(await api.worktrees.mergeWorktree(merge)).toMatchObject({
    outcome: MergeOutcome.FAST_FORWARD,
    oldHead: broken,
    newHead: fixed,
  });
  expect(t.git("show", "main:sum.mjs")).toBe(FIXED);
  expect(t.git("status", "--porcelain")).toBe("");
  await api.sessions.stopSession({ sessionId, reason: "finished" });
  await api.worktrees.removeWorktree({ projectId, worktree: BRANCH, deleteBranch: true, reason: "merged" });
  await expect.poll(async () => JSON.stringify((await watcher.tab())?.value.link)).toContain("ended");
  await watcher.close();

  await t.restart();
  const records = (await retry(() => api.ledger.listRecords({}))).records.reverse();
  expect(
    records.map(({ kind, cause, exitCode, commit }) => [RecordKind[kind], cause!.reason, exitCode, commit]),
  ).toEqual([
    ["CREATE_WORKTREE", "work apart", undefined, broken],
    ["CREATE", "fix the sum", undefined, broken],
    ["COMMAND", "reproduce", 1, broken],
    ["COMMAND", "add, do not subtract", 0, broken],
    ["COMMAND", "keep the fix", 0, broken],
    ["COMMAND", "confirm", 0, fixed],
    ["MERGE", "the test passes", undefined, fixed],
    ["STOP", "finished", undefined, fixed],
    ["REMOVE_WORKTREE", "merged", undefined, fixed],
  ]);
  for (const record of records) {
    const outcome = record.exitCode ? Outcome.FAILED : Outcome.SUCCEEDED;
    const cause = { author: "fixer", client: "sdk" };
    expect(record).toMatchObject({ cause, outcome, projectId, worktree: path, branch: BRANCH });
  }
  expect(records[3]!.text).toBe(edit);
  // The evidence outlasts the shell, the worktree and the daemon.
  for (const [record, result] of [
    [records[2]!, failed],
    [records[5]!, passed],
  ] as const) {
    const { startOffset, endOffset } = record;
    let output = "";
    for await (const { text } of api.commands.readOutput({ sessionId, startOffset, endOffset }))
      output += text;
    expect([record.text, output]).toEqual(["node sum.test.mjs", result.output]);
  }
});
