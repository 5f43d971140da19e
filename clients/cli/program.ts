import type { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { examples } from "./arguments.js";
import { addAttach } from "./commands/attach.js";
import { addCompletion } from "./commands/completion.js";
import { addDoctor } from "./commands/doctor.js";
import { addEvents } from "./commands/events.js";
import { addExport } from "./commands/export.js";
import { addInspect } from "./commands/inspect.js";
import { addKeys } from "./commands/keys.js";
import { addLog } from "./commands/log.js";
import { addLs } from "./commands/ls.js";
import { addMcp } from "./commands/mcp.js";
import { addNew } from "./commands/new.js";
import { addOpen } from "./commands/open.js";
import { addOutput } from "./commands/output.js";
import { addProject } from "./commands/project.js";
import { addPrompt } from "./commands/prompt.js";
import { addProviders } from "./commands/providers.js";
import { addRename } from "./commands/rename.js";
import { addResize } from "./commands/resize.js";
import { addRestart } from "./commands/restart.js";
import { addRm } from "./commands/rm.js";
import { addRun } from "./commands/run.js";
import { addScreen } from "./commands/screen.js";
import { addSend } from "./commands/send.js";
import { addServe } from "./commands/serve.js";
import { addService } from "./commands/service.js";
import { addShow } from "./commands/show.js";
import { addShutdown } from "./commands/shutdown.js";
import { addSkills } from "./commands/skills.js";
import { addStop } from "./commands/stop.js";
import { addToken } from "./commands/token.js";
import { addUrl } from "./commands/url.js";
import { addWait } from "./commands/wait.js";
import { addWorktree } from "./commands/worktree.js";
import { createRoot } from "./execute.js";

/** The commands, under their headings in the help. */
const GROUPS: Record<string, ((program: Command) => void)[]> = {
  "Start and end:": [addOpen, addServe, addShutdown, addService, addDoctor, addCompletion],
  "Sessions:": [addNew, addLs, addShow, addRename, addStop, addRestart, addRm],
  "Drive a session:": [addRun, addAttach, addSend, addKeys, addResize, addWait],
  "Agents:": [addPrompt, addProviders, addSkills],
  "Read a session:": [addScreen, addOutput, addEvents, addLog, addExport, addInspect],
  "Projects and access:": [addProject, addWorktree, addUrl, addToken, addMcp],
};

const PROGRAM_FLAGS: readonly string[] = ["-h", "--help", "-V", "--version"];

export function createProgram(): Command {
  const program = createRoot()
    .description("Runs shells and coding agents, keeps them alive, and shares them with a browser and tools.")
    .version(manifest.version)
    .addHelpText("after", "\nAn ID is a session's id, any unique prefix of it, or its name.")
    .addHelpText(
      "after",
      examples(
        "troupe",
        "id=$(troupe new)",
        'troupe send $id "npm test" --enter',
        'troupe wait $id --text "passed|failed" --timeout 60',
        "troupe screen $id",
      ),
    );
  for (const [heading, commands] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const add of commands) add(program);
  }
  return program.commandsGroup("Help:").helpCommand(true);
}

/** `troupe` with options alone means `troupe open`. A mistyped command stays an error. */
export function withDefaultCommand(args: readonly string[]): readonly string[] {
  const bare = args.every((arg) => arg.startsWith("-") && !PROGRAM_FLAGS.includes(arg));
  return bare ? ["open", ...args] : args;
}
