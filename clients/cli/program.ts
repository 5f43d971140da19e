import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { examples } from "./arguments.js";

type Loader = () => Promise<(program: Command) => void>;

/** The commands by name, under their headings in the help. */
const GROUPS: Record<string, Record<string, Loader>> = {
  "Start and end:": {
    open: async () => (await import("./commands/open.js")).addOpen,
    serve: async () => (await import("./commands/serve.js")).addServe,
    shutdown: async () => (await import("./commands/shutdown.js")).addShutdown,
    service: async () => (await import("./commands/service.js")).addService,
    doctor: async () => (await import("./commands/doctor.js")).addDoctor,
    completion: async () => (await import("./commands/completion.js")).addCompletion,
  },
  "Sessions:": {
    new: async () => (await import("./commands/new.js")).addNew,
    ls: async () => (await import("./commands/ls.js")).addLs,
    show: async () => (await import("./commands/show.js")).addShow,
    rename: async () => (await import("./commands/rename.js")).addRename,
    stop: async () => (await import("./commands/stop.js")).addStop,
    restart: async () => (await import("./commands/restart.js")).addRestart,
    rm: async () => (await import("./commands/rm.js")).addRm,
  },
  "Drive a session:": {
    run: async () => (await import("./commands/run.js")).addRun,
    attach: async () => (await import("./commands/attach.js")).addAttach,
    send: async () => (await import("./commands/send.js")).addSend,
    keys: async () => (await import("./commands/keys.js")).addKeys,
    resize: async () => (await import("./commands/resize.js")).addResize,
    wait: async () => (await import("./commands/wait.js")).addWait,
  },
  "Agents:": {
    prompt: async () => (await import("./commands/prompt.js")).addPrompt,
    providers: async () => (await import("./commands/providers.js")).addProviders,
    skills: async () => (await import("./commands/skills.js")).addSkills,
  },
  "Read a session:": {
    screen: async () => (await import("./commands/screen.js")).addScreen,
    output: async () => (await import("./commands/output.js")).addOutput,
    events: async () => (await import("./commands/events.js")).addEvents,
    log: async () => (await import("./commands/log.js")).addLog,
    export: async () => (await import("./commands/export.js")).addExport,
    inspect: async () => (await import("./commands/inspect.js")).addInspect,
  },
  "Projects and access:": {
    project: async () => (await import("./commands/project.js")).addProject,
    worktree: async () => (await import("./commands/worktree.js")).addWorktree,
    url: async () => (await import("./commands/url.js")).addUrl,
    token: async () => (await import("./commands/token.js")).addToken,
    mcp: async () => (await import("./commands/mcp.js")).addMcp,
  },
};

const PROGRAM_FLAGS: readonly string[] = ["-h", "--help", "-V", "--version"];

/** With a command's name it loads that command alone, unless it is the one that lists the others. */
export async function createProgram(name: string = ""): Promise<Command> {
  const alone = name !== "completion" && Object.values(GROUPS).some((group) => Object.hasOwn(group, name));
  const program = new Command("troupe")
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, "troupe:")) })
    .showHelpAfterError("Add --help for usage and examples.")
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
    for (const [each, load] of Object.entries(commands)) if (!alone || each === name) (await load())(program);
  }
  return program.commandsGroup("Help:").helpCommand(true);
}

/** `troupe` with options alone means `troupe open`. A mistyped command stays an error. */
export function withDefaultCommand(args: readonly string[]): readonly string[] {
  const bare = args.every((arg) => arg.startsWith("-") && !PROGRAM_FLAGS.includes(arg));
  return bare ? ["open", ...args] : args;
}
