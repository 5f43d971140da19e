import { type Command, InvalidArgumentError } from "commander";
import {
  type Profile,
  ProfileSchema,
  SessionSchema,
  type Theme,
  ThemeSchema,
} from "../../../proto/gen/troupe/v1/session_pb.js";
import { DEFAULT_COLS, DEFAULT_ROWS } from "../../../proto/limits.js";
import { createSession } from "../../sdk/sessions.js";
import {
  dashesAdvice,
  enumOption,
  examples,
  integer,
  type JsonOption,
  jsonOption,
  type ReasonOption,
  reasonOption,
} from "../arguments.js";
import { connect } from "../connection.js";
import { localEnvironment } from "../environment.js";
import { warnOfNamesake } from "../names.js";
import { place } from "../place.js";
import { printJson, printLines } from "../print.js";

interface NewOptions extends JsonOption, ReasonOption {
  readonly profile?: Profile;
  readonly provider?: string;
  readonly prompt?: string;
  readonly skill?: string;
  readonly worktree?: string;
  readonly base?: string;
  readonly project?: string;
  readonly cwd?: string;
  readonly cols?: number;
  readonly rows?: number;
  readonly name?: string;
  readonly theme?: Theme;
  readonly env?: Record<string, string>;
}

export function addNew(program: Command): void {
  program
    .command("new")
    .usage("[options] [-- command...]")
    .description("start a session, and print its id")
    .argument("[command...]", "the program and its arguments (default: your shell)")
    .addOption(enumOption("--profile <profile>", "the kind of session", ProfileSchema))
    .option("--provider <name>", "the agent to run; implies --profile agent")
    .option(
      "--prompt <text>",
      "the agent's first prompt, its goal, or its skill's arguments; implies an agent",
    )
    .option("--skill <name>", "the skill to run; implies --profile skill")
    .option("--worktree <branch>", "start in this branch's worktree, which is made if need be")
    .option("--base <ref>", "with --worktree: where a new branch starts")
    .option("--cwd <dir>", "the working directory, inside a known project (default: this one)")
    .option("--project <project>", "start in this project, by id or path; --cwd is then relative to its root")
    .option("--cols <n>", `the width (default: ${DEFAULT_COLS})`, integer())
    .option("--rows <n>", `the height (default: ${DEFAULT_ROWS})`, integer())
    .option("--name <name>", "a label for lists and tabs, which also stands for its id")
    .option("--env <name=value>", "set a variable; may be repeated", addVariable)
    .addOption(enumOption("--theme <theme>", "the colours that the program is told of", ThemeSchema))
    .addOption(reasonOption())
    .addOption(jsonOption())
    .showHelpAfterError(dashesAdvice("the command"))
    .addHelpText(
      "after",
      examples(
        "troupe new",
        "troupe new --name tests --cols 80 -- npm test",
        "troupe new -- sh -c 'make && make check'",
        'troupe new --provider codex --worktree fix-login --prompt "Fix the login test"',
        'troupe new --profile goal --prompt "The build passes"',
      ),
    )
    .action(async (command: string[], { json, project, cwd, ...options }: NewOptions) => {
      const client = await connect();
      const session = await createSession(client, {
        ...options,
        ...(await place(client, project, cwd)),
        command,
        environment: localEnvironment(),
      });
      await (json ? printJson(SessionSchema, session) : printLines([session.id]));
      await warnOfNamesake(client, options.name);
    });
}

function addVariable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const split = text.indexOf("=");
  if (split < 1) throw new InvalidArgumentError("It must have the form NAME=VALUE.");
  return { ...earlier, [text.slice(0, split)]: text.slice(split + 1) };
}
