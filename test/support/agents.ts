import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { AgentState } from "../../clients/sdk/index.js";
import { Troupe, type TroupeOptions } from "./troupe.js";

const SCRIPT = fileURLToPath(new URL("scripted-agent.mjs", import.meta.url));

/**
 * A user for whom the three built-in providers, and "mine", all run the scripted agent, by its absolute path.
 * Their login shell's PATH is empty of agents, so none of this machine is ever found.
 */
export function startWithAgents({ config = "", files, ...options }: TroupeOptions = {}) {
  const t = new Troupe({ ...options, files: { ".bash_profile": "PATH=$HOME/login-bin\n", ...files } });
  const rows = Object.entries({ claude: "report", codex: "report", gemini: "title", mine: "report" }).map(
    ([name, signals]) => {
      const command = join(t.root, `scripted-${name}`);
      const script = `#!/bin/sh\nSIGNALS=\${SIGNALS:-${signals}} exec '${process.execPath}' '${SCRIPT}' "$@"\n`;
      writeFileSync(command, script, { mode: 0o755 });
      return `[providers.${name}]\ncommand = ${JSON.stringify(command)}\n`;
    },
  );
  writeFileSync(join(t.state, "config.toml"), rows.join("") + config);
  return t.start();
}

/** The values that the scripted agent has logged under a key, such as "prompt", "args" or "input". */
export function logged(t: Troupe, sessionId: string, key: string) {
  const file = join(t.home, `${sessionId}.log`);
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line)).flatMap((entry) => (key in entry ? [entry[key]] : []));
}

/** Waits until an agent is in a state, and returns its session. */
export async function waitAgent(t: Troupe, sessionId: string, state: keyof typeof AgentState) {
  const condition = { case: "agentState", value: AgentState[state] } as const;
  const request = { sessionId, condition, timeout: { seconds: 60n } };
  const { session } = await t.client.sessions.wait(request).catch(async (error) => {
    throw new Error(`${error.message}. The screen:\n${(await t.screen(sessionId)).join("\n")}`);
  });
  return session!;
}

/** The agent's changes in the journal. */
export async function agentChanges(t: Troupe, sessionId: string) {
  return (await t.events(sessionId)).flatMap(({ kind }) => (kind.case === "agent" ? [kind.value] : []));
}

export async function agentStates(t: Troupe, sessionId: string) {
  return (await agentChanges(t, sessionId)).map(({ status }) => AgentState[status!.state]).join(" ");
}
