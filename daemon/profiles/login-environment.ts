import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { homedir, userInfo } from "node:os";
import { MIB } from "../../proto/limits.js";
import type { Variables } from "../variables.js";

/** What login(1) would give, before any start-up file. */
export const SYSTEM_PATH: string = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin";
/** For each of two attempts. Start-up files that load version managers take a second or two. */
const TIMEOUT_MS: number = 5000;
/** More than any environment that a program can be started with. */
const MAX_OUTPUT_BYTES: number = 4 * MIB;
/** These say who the user is and where their files are, and so belong to no project. */
const IDENTITY: readonly string[] = ["USER", "LOGNAME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "ZDOTDIR"];

/** A container can run under a user id that has no entry. */
function account(): { username?: string; shell?: string | null } {
  try {
    return userInfo();
  } catch {
    return {};
  }
}

export function loginShell(): string {
  return process.env.SHELL || account().shell || "/bin/sh";
}

/**
 * The variables of a fresh login. The daemon's own came from whichever project
 * started it, so the shell starts from next to nothing. Never rejects: if the
 * start-up files hang or fail, the result is that starting point.
 */
export async function captureLoginEnvironment(timeoutMs: number = TIMEOUT_MS): Promise<Variables> {
  const { username } = account();
  const minimal: Variables = { HOME: homedir(), SHELL: loginShell(), PATH: SYSTEM_PATH };
  if (username) minimal.USER = minimal.LOGNAME = username;
  for (const name of IDENTITY) if (process.env[name]) minimal[name] = process.env[name];
  // Many set their PATH only for interactive shells, whose files are also the ones that need a terminal.
  return (await ask(["-l", "-i"], minimal, timeoutMs)) ?? (await ask(["-l"], minimal, timeoutMs)) ?? minimal;
}

function ask(
  flags: readonly string[],
  minimal: Variables,
  timeoutMs: number,
): Promise<Variables | undefined> {
  const fence = randomUUID();
  const probe: Variables = {
    TROUPE_PROBE_NODE: process.execPath,
    TROUPE_PROBE_SCRIPT: `console.log("\\n${fence}" + JSON.stringify(process.env))`,
  };
  // With no terminal and no input, a question in a start-up file is answered by the end of file.
  const shell = spawn(loginShell(), [...flags, "-c", '"$TROUPE_PROBE_NODE" -e "$TROUPE_PROBE_SCRIPT"'], {
    env: { ...minimal, ...probe, TERM: "dumb" },
    cwd: minimal.HOME,
    stdio: ["ignore", "pipe", "ignore"],
    detached: true,
  });
  const answer = new RegExp(`\n${fence}(\\{.*\\})\n`, "s");

  return new Promise((resolve) => {
    const finish = (variables?: Variables): void => {
      clearTimeout(timer);
      shell.stdout.destroy();
      resolve(variables);
    };
    const giveUp = (): void => {
      try {
        if (shell.pid) process.kill(-shell.pid, "SIGKILL");
      } catch {
        // It has ended by itself.
      }
      finish();
    };
    const timer = setTimeout(giveUp, timeoutMs);
    let output = "";
    // The answer ends the wait, not the pipe's end: an agent that the files started may keep that open.
    shell.stdout.setEncoding("utf8").on("data", (text: string) => {
      output += text;
      const json = answer.exec(output)?.[1]?.split("\n")[0];
      if (json === undefined) return output.length > MAX_OUTPUT_BYTES ? giveUp() : undefined;
      try {
        const entries = Object.entries(JSON.parse(json) as Variables);
        return finish(Object.fromEntries(entries.filter(([name]) => !(name in probe))));
      } catch {
        // A background job wrote into the answer.
        return finish();
      }
    });
    shell.on("error", () => finish()).on("close", () => finish());
  });
}
