// The real Claude Code, in a session, using Troupe through `troupe mcp`.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { AgentState, RecordKind } from "../../clients/sdk/index.js";
import { waitAgent } from "../support/agents.js";
import { CHECKOUT } from "../support/examples.js";
import { connectMcp } from "../support/mcp.js";
import type { Troupe } from "../support/troupe.js";
import { MockModel } from "./mock-model.js";
import { realUser } from "./real-user.js";

let model: MockModel;
let t: Troupe;
beforeAll(async () => {
  model = await new MockModel().start();
  t = await realUser(process.env.AGENT_FOLDER!, model.url);
});
afterAll(async () => {
  await t.close();
  model.close();
});

/** Runs an agent's own command line, and returns all that it printed. */
async function agentCli(provider: string, ...args: string[]) {
  const { providers } = await t.client.agents.listProviders({ environment: { variables: t.env } });
  const { command } = providers.find(({ name }) => name === provider)!;
  const { stdout, stderr } = await promisify(execFile)(command, args, { cwd: t.project, env: t.env });
  return stdout + stderr;
}

describe("claude", () => {
  let sessionId: string;
  let shell: string;
  beforeAll(async () => {
    await agentCli("claude", "mcp", "add", "troupe", "--", "troupe", "mcp");
    mkdirSync(join(t.home, ".claude/skills/troupe"));
    symlinkSync(join(CHECKOUT, "SKILL.md"), join(t.home, ".claude/skills/troupe/SKILL.md"));
    shell = await t.shell();
    sessionId = await t.create({ provider: "claude" });
    await waitAgent(t, sessionId, "IDLE");
  });

  /** Has the model call a tool, approves it, and returns the result as the model was given it. */
  async function call(name: string, input: object, beforeApproval = () => {}) {
    const text = `please call mcp__troupe__${name} ${JSON.stringify(input)}`;
    const { session } = await t.client.agents.prompt({ sessionId, text, wait: true, untilBlocked: true });
    if (session!.agent!.state === AgentState.BLOCKED) {
      await t.waitText(sessionId, "1\\. Yes");
      beforeApproval();
      // It ignores a key that comes as its dialog opens, so the approval is repeated until it is taken.
      await expect
        .poll(async () => (await t.send(sessionId, "\r")) && (await t.session(sessionId)).agent!.state, {
          interval: 1000,
        })
        .not.toBe(AgentState.BLOCKED);
    }
    await waitAgent(t, sessionId, "IDLE");
    const { messages } = JSON.parse(model.requests.at(-1)!.body);
    return messages
      .flatMap(({ content }: any) => content)
      .findLast(({ type }: any) => type === "tool_result");
  }

  test("MCP: asks first, runs a command, and the ledger has it", async () => {
    const input = {
      session_id: shell,
      command: "touch made; echo $((6 * 7)); false",
      reason: "check the sum",
    };
    let asked = false;
    const { content } = await call("run_command", input, () => {
      asked = !existsSync(join(t.project, "made"));
    });
    expect(asked).toBe(true);
    expect(JSON.parse(content)).toMatchObject({ exit_code: 1, output: "42\n" });
    const { records } = await t.client.ledger.listRecords({ filter: { kind: RecordKind.COMMAND } });
    expect(records).toMatchObject([{ text: input.command, cause: { client: "mcp", reason: input.reason } }]);
  });

  test("MCP: the model is told of every tool, the instructions and the skill", async () => {
    const mcp = await connectMcp(t);
    await mcp.close();
    const { body } = model.requests.at(-1)!;
    expect(
      mcp.tools.map(({ name }) => `mcp__troupe__${name}`).filter((name) => !body.includes(name)),
    ).toEqual([]);
    for (const words of [mcp.client.getInstructions()!, "Drives terminal sessions with the troupe CLI"])
      expect(body.includes(JSON.stringify(words).slice(1, -1)), words).toBe(true);
  });

  test("MCP: the longest output reaches the model whole, with its note", async () => {
    const { content } = await call("run_command", { session_id: shell, command: "seq 100000" });
    expect(JSON.parse(content)).toMatchObject({
      output: expect.stringMatching(/^1\n2\n.*\n100000\n$/s),
      note: expect.stringContaining("read_output"),
    });
  });

  test("MCP: it is refused its own session", async () => {
    expect(await call("stop_session", { session_id: sessionId })).toMatchObject({
      is_error: true,
      content: expect.stringContaining("in which you run"),
    });
  });
});

describe.each([
  ["codex", ["--", "troupe", "mcp"], /troupe +troupe +mcp.*enabled/],
  ["gemini", ["troupe", "mcp"], /troupe: troupe mcp.*Connected/],
])("%s", (provider, command, listed) => {
  test("MCP: takes the manual's set-up command", async () => {
    await agentCli(provider, "mcp", "add", "troupe", ...command);
    expect(await agentCli(provider, "mcp", "list")).toMatch(listed);
  });
});
