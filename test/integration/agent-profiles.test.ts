import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Profile, RecordKind, SessionState } from "../../clients/sdk/index.js";
import { logged, startWithAgents, waitAgent } from "../support/agents.js";
import { expectRefusal } from "../support/errors.js";
import type { Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startWithAgents({
    config: `plan_args = ["--mode", "plan"]\nargs = ["--mode=edit", "-v"]\nresume_args = ["--again"]
      [providers.absent]\ncommand = "/nowhere/absent"\ninstall = "get absent"\n`,
    files: {
      ".claude/skills/greet/SKILL.md":
        "\ufeff---\r\nname: greet\r\ndescription: >\r\n  Says\r\n  hello\r\n---\r\n",
      ".agents/skills/greet/SKILL.md": "No front matter.",
    },
  });
});
afterAll(() => t.close());

const ID = expect.stringMatching(/^[\da-f-]{36}$/);
const ROLE = "Work until this goal is met, and then say how you checked it: ";

async function started(id: string) {
  await expect.poll(() => logged(t, id, "args")).toHaveLength(1);
  return { args: logged(t, id, "args")[0], cwd: logged(t, id, "cwd")[0] };
}

async function viaCli(...args: string[]) {
  const { stdout, stderr } = await t.cli(args);
  expect(stderr).toBe("");
  return stdout.trim();
}

test.each([
  ["planning", "claude", ["--session-id", ID, "--permission-mode", "plan", "--", '"it"']],
  ["planning", "codex", ["--no-daemon", "-s", "read-only", "--", '"it"']],
  ["planning", "gemini", ["--session-id", ID, "--approval-mode", "plan", '--prompt-interactive="it"']],
  ["planning", "mine", ["-v", "--mode", "plan"]],
  ["goal", "claude", ["--session-id", ID, "--append-system-prompt", `${ROLE}"it"`, "--", '"it"']],
  ["goal", "codex", ["--no-daemon", "-c", `developer_instructions="${ROLE}\\"it\\""`, "--", '"it"']],
  ["goal", "gemini", ["--session-id", ID, `--prompt-interactive=${ROLE}"it"`]],
])("the profile %s on %s has its arguments", async (profile, provider, args) => {
  const id = await viaCli("new", "--profile", profile, "--provider", provider, "--prompt", '"it"');
  expect((await started(id)).args).toEqual(args);
  await t.client.sessions.stopSession({ sessionId: id });
});

test("a session names the provider that it runs, also by default or by its command", async () => {
  const named = async (request: object) =>
    (await t.session(await t.create({ profile: Profile.AGENT, ...request }))).provider;
  expect([await named({}), await named({ command: ["cat"] })]).toEqual(["claude", "cat"]);
  const { session } = await t.client.sessions.restartSession({
    sessionId: await t.script("cat", { profile: Profile.AGENT }),
  });
  expect(session?.provider).toBe("bash");
});

test("a goal runs once in a directory, however many ask at once, and again after it has ended", async () => {
  const goal = (prompt: string, cwd = "") =>
    t.create({ profile: Profile.GOAL, provider: "mine", prompt, cwd });
  mkdirSync(join(t.project, "sub"));
  const [id, ...others] = await Promise.all([goal("Be green"), goal("Be green\n"), goal("Be green")]);
  expect(others).toEqual([id, id]);
  expect([await goal("Be red"), await goal("Be green", "sub")]).not.toContain(id);
  await expect.poll(() => logged(t, id!, "prompt")).toEqual([`${ROLE}Be green`]);

  await t.restart();
  expect(await goal("Be green")).toBe(id);
  const next = await viaCli("restart", id!);
  expect([(await t.session(next)).goal, await goal("Be green")]).toEqual(["Be green", next]);
  await expectRefusal(goal(" "), "InvalidArgument", "INVALID_REQUEST", "needs the goal");
});

test("a worktree agent's worktree is made once, outlives Stop, and is where Restart returns", async () => {
  const id = await viaCli("new", "--provider", "mine", "--worktree", "fix/login");
  const { cwd } = await started(id);
  expect(await t.session(id)).toMatchObject({ profile: Profile.WORKTREE_AGENT, cwd });
  expect(t.git("worktree", "list")).toMatch(new RegExp(`${cwd} .*\\[fix/login\\]`));
  await viaCli("stop", id);
  expect((await started(await viaCli("restart", id))).cwd).toBe(cwd);
  expect(await t.session(await viaCli("new", "--worktree", "fix/login"))).toMatchObject({
    profile: Profile.TERMINAL,
    cwd,
  });
  const { records } = await t.client.ledger.listRecords({});
  expect(records.filter(({ kind }) => kind === RecordKind.CREATE_WORKTREE).map(({ text }) => text)).toEqual([
    "fix/login",
  ]);

  const unnamed = await t.create({ profile: Profile.WORKTREE_AGENT, provider: "mine" });
  await expect.poll(async () => (await t.session(unnamed)).branch).toMatch(/^agent-\w{6}$/);
  await expectRefusal(
    t.create({ provider: "absent", worktree: "never" }),
    "NotFound",
    "COMMAND_NOT_FOUND",
    "get absent",
  );
  expect(t.git("branch", "--list", "never")).toBe("");
});

test("skills are found in the home and the project, and none is run by being listed", async () => {
  const put = (path: string, text: string) => {
    mkdirSync(dirname(join(t.project, path)), { recursive: true });
    writeFileSync(join(t.project, path), text);
  };
  put(".codex/skills/folder/SKILL.md", "---\nname: deploy\ndescription: 'Ships: $(touch ran)'\n---\n");
  put(".codex/skills/broken/SKILL.md", "---\nname: [\n---\n");
  put(".codex/skills/two words/SKILL.md", "");
  put(".codex/skills/pipe/README.md", "");
  execFileSync("mkfifo", [join(t.project, ".codex/skills/pipe/SKILL.md")]);
  put("deep/file", "");
  const { skills } = await t.client.agents.listSkills({ cwd: "deep" });
  expect(
    skills.map(({ provider, name, inProject, description }) => [provider, name, inProject, description]),
  ).toEqual([
    ["claude", "greet", false, "Says hello"],
    ["codex", "broken", true, ""],
    ["codex", "deploy", true, "Ships: $(touch ran)"],
    ["codex", "greet", false, ""],
    ["gemini", "greet", false, ""],
  ]);
  expect(await viaCli("skills", "--provider", "claude")).toMatch(/\ngreet +claude +home +Says hello$/);
  expect(existsSync(join(t.project, "ran"))).toBe(false);
});

test.each([
  ["claude", ["--skill", "greet", "--prompt", "Ada L"], "/greet Ada L"],
  ["codex", ["--profile", "skill", "--prompt", "greet Ada L"], "$greet Ada L"],
  ["gemini", ["--skill", "greet", "--prompt", "Ada L"], "/greet Ada L"],
])("%s runs a skill, and again after Restart", async (provider, args, prompt) => {
  const id = await viaCli("new", "--provider", provider, ...args);
  await expect.poll(() => logged(t, id, "prompt")).toEqual([prompt]);
  const next = await viaCli("restart", id);
  await expect.poll(() => logged(t, next, "prompt")).toEqual([prompt]);
});

test("providers are listed, and what one cannot serve is refused", async () => {
  const listed = await viaCli("providers");
  expect(listed).toMatch(/\nclaude +agent,planning,goal,worktree-agent,skill +yes +\/\S+scripted-claude\n/);
  expect(listed).toMatch(/\nabsent +agent,goal,worktree-agent +no +not installed: get absent$/);
  await expectRefusal(
    t.create({ provider: "absent", profile: Profile.PLANNING }),
    "FailedPrecondition",
    "PROFILE_NOT_SERVED",
    "plan_args",
  );
  await expectRefusal(
    t.create({ provider: "mine", skill: "greet" }),
    "FailedPrecondition",
    "PROFILE_NOT_SERVED",
    "skill profile",
  );
  await expectRefusal(t.create({ skill: "../x" }), "NotFound", "SKILL_NOT_FOUND", "There are greet");
});

test("Restart resumes a conversation that has had a turn, without its first prompt", async () => {
  const resume = (sessionId: string) => t.client.sessions.restartSession({ sessionId, resume: true });
  const fresh = await t.create({ provider: "claude" });
  await expectRefusal(resume(fresh), "FailedPrecondition", "CANNOT_RESUME", "no turn");
  expect((await t.session(fresh)).state).toBe(SessionState.RUNNING);

  const id = await t.create({ provider: "claude", prompt: "hello" });
  const { conversation } = await waitAgent(t, id, "IDLE");
  await viaCli("stop", id);
  await t.restart();
  const second = await viaCli("restart", id, "--resume");
  const third = await viaCli("restart", second, "--resume");
  expect((await started(third)).args).toEqual(["--resume", conversation]);
  expect((await started(await viaCli("restart", third))).args).toEqual([
    "--session-id",
    expect.not.stringMatching(conversation),
  ]);
});

test("a provider that resumes only the latest conversation never gets another session's", async () => {
  const finished = async () =>
    (await waitAgent(t, await t.create({ provider: "codex", prompt: "hello" }), "IDLE")).id;
  const [older, newer] = [await finished(), await finished()];
  const refused = t.client.sessions.restartSession({ sessionId: older, resume: true });
  await expectRefusal(refused, "FailedPrecondition", "CANNOT_RESUME", newer);
  expect((await started(await viaCli("restart", newer, "--resume"))).args).toEqual([
    "resume",
    "--last",
    "--no-daemon",
  ]);
});
