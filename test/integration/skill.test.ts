import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { SessionState } from "../../clients/sdk/index.js";
import manifest from "../../package.json" with { type: "json" };
import { startWithAgents } from "../support/agents.js";
import { blocks, CHECKOUT, runShellExamples } from "../support/examples.js";
import type { Troupe } from "../support/troupe.js";

const SKILL = join(CHECKOUT, "SKILL.md");

let t: Troupe;
beforeAll(async () => {
  t = await startWithAgents();
});
afterAll(() => t.close());

test("the skill ships in a folder of its name, and is found once it is linked as the manual says", async () => {
  expect(manifest.files).toContain("SKILL.md");
  const folder = join(t.home, ".claude/skills/troupe");
  mkdirSync(folder, { recursive: true });
  symlinkSync(SKILL, join(folder, "SKILL.md"));
  const { skills } = await t.client.agents.listSkills({ provider: "claude" });
  expect(skills).toMatchObject([
    { name: manifest.name, description: expect.stringMatching(/^Drives .{1,1000}$/) },
  ]);
});

test("every one of its examples runs inside a session, and leaves no other running", async () => {
  expect(blocks("SKILL.md", "sh")).toHaveLength(readFileSync(SKILL, "utf8").match(/^```/gm)!.length / 2);
  t.env.TROUPE_SESSION = await t.shell();
  await runShellExamples(t, "SKILL.md").finally(() => delete t.env.TROUPE_SESSION);
  const { sessions } = await t.client.sessions.listSessions({});
  expect(sessions.filter(({ state }) => state === SessionState.RUNNING)).toEqual([sessions[0]]);
});
