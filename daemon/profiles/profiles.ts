import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import { create } from "@bufbuild/protobuf";
import { refusal } from "../../proto/errors.js";
import {
  type AgentInput,
  AgentInputSchema,
  TitleSignalsSchema,
} from "../../proto/gen/troupe/host/v1/host_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { Profile, type Session } from "../../proto/gen/troupe/v1/session_pb.js";
import type { Config } from "../config.js";
import type { Variables } from "../variables.js";
import { loginShell } from "./login-environment.js";
import { cleanPrompt } from "./prompt-text.js";
import {
  DEFAULT_PROVIDER,
  fillArgs,
  findProvider,
  type Provider,
  plainProvider,
  profilesOf,
  providerTable,
} from "./providers.js";
import { findSkills } from "./skills.js";

/** The part of a request that says what to run. */
export interface ProgramRequest {
  readonly profile: Profile;
  readonly provider: string;
  /** The first prompt, the goal, or the skill's arguments. */
  readonly prompt: string;
  readonly command: readonly string[];
  /** A real directory that the caller has checked. */
  readonly cwd: string;
  readonly skill?: string;
  /** The conversation to resume. Its first prompt is not sent again. */
  readonly resume?: string;
}

/** What a session's description says of its agent. */
export type AgentFacts = Pick<Session, "provider" | "goal" | "skill" | "skillArguments" | "conversation">;

/** What a profile starts, before its executable is looked up. */
export interface Program {
  readonly argv: readonly string[];
  readonly agent?: AgentInput;
  readonly facts?: AgentFacts;
  /** The command that installs it. */
  readonly install?: string;
}

/** What a profile adds to a provider's own interface. */
interface Task {
  readonly prompt: string;
  readonly paste?: boolean;
  readonly args?: readonly string[];
  readonly facts?: Partial<AgentFacts>;
}

type Recipe = (request: ProgramRequest, provider: Provider, env: Variables) => Task | Promise<Task>;

const GOAL_ROLE: string = "Work until this goal is met, and then say how you checked it: ";
/** It is part of every list of sessions. */
const MAX_GOAL_CHARS: number = 4000;

const RECIPES: Partial<Record<Profile, Recipe>> = {
  [Profile.AGENT]: ({ prompt }) => ({ prompt }),
  [Profile.WORKTREE_AGENT]: ({ prompt }) => ({ prompt }),
  [Profile.PLANNING]: ({ prompt }, { planArgs }) => ({ prompt, args: planArgs }),
  [Profile.GOAL]: goal,
  [Profile.SKILL]: skill,
};

/** `env` is the session's environment. */
export async function chooseProgram(
  request: ProgramRequest,
  config: Config,
  env: Variables,
): Promise<Program> {
  const { profile } = request;
  if (request.skill && profile !== Profile.SKILL) throw invalid("A skill needs the skill profile.");
  if (profile === Profile.TERMINAL || profile === Profile.UNSPECIFIED) return terminal(request, config, env);
  const recipe = RECIPES[profile];
  if (!recipe) throw invalid(`There is no profile number ${profile}.`);
  const provider = chooseProvider(request, config);
  if (!profilesOf(provider).includes(profile)) {
    const [lack, key] =
      profile === Profile.SKILL ? ["skills", "skill_folders"] : ["planning mode", "plan_args"];
    throw refusal(
      ErrorReason.PROFILE_NOT_SERVED,
      `The provider ${provider.name} cannot serve the ${Profile[profile]?.toLowerCase()} profile: it has no ${lack} that Troupe knows of. Its table in config.toml can give ${key}.`,
    );
  }
  return agent(
    request,
    provider,
    await recipe({ ...request, prompt: cleanPrompt(request.prompt) }, provider, env),
  );
}

function terminal(request: ProgramRequest, config: Config, env: Variables): Program {
  if (request.provider || request.prompt) throw invalid("A provider or a prompt needs the agent profile.");
  if (request.command.length > 0) return { argv: request.command };
  // Terminals on macOS start login shells, so that is where its users keep their settings.
  const login = process.platform === "darwin" ? ["-l"] : [];
  return { argv: config.shell ?? [env.SHELL || loginShell(), ...login] };
}

function goal({ prompt }: ProgramRequest, { role }: Provider): Task {
  if (!prompt) throw invalid("The goal profile needs the goal, as its prompt.");
  if (prompt.length > MAX_GOAL_CHARS) {
    throw refusal(
      ErrorReason.LIMIT_EXCEEDED,
      `A goal has at most ${MAX_GOAL_CHARS} characters, not ${prompt.length}.`,
    );
  }
  const text = GOAL_ROLE + prompt;
  if (!role) return { prompt: text, facts: { goal: prompt } };
  return {
    prompt,
    args: fillArgs(role.args, role.quoted ? JSON.stringify(text) : text),
    facts: { goal: prompt },
  };
}

async function skill(request: ProgramRequest, provider: Provider, env: Variables): Promise<Task> {
  const [, first = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(request.prompt) ?? [];
  const name = (request.skill || first).replace(/^[/$]/, "");
  const skillArguments = request.skill ? request.prompt : rest;
  const known = (await findSkills(provider, { cwd: request.cwd, home: env.HOME })).map((each) => each.name);
  if (!known.includes(name) && !request.resume) {
    const where = `NAME/SKILL.md in ${provider.skillFolders?.join(" or ")}, under the project or your home`;
    const choice = known.length > 0 ? `There are ${known.join(", ")}` : `There are none: a skill is ${where}`;
    if (!name) throw invalid(`The skill profile needs a skill's name. ${choice}.`);
    const wanted = JSON.stringify(name.slice(0, 100));
    throw refusal(ErrorReason.SKILL_NOT_FOUND, `${provider.name} has no skill named ${wanted}. ${choice}.`);
  }
  return {
    prompt: `${provider.skillSign}${name} ${skillArguments}`.trimEnd(),
    paste: provider.pasteSkill,
    facts: { skill: name, skillArguments },
  };
}

/** A request's command stands in for the provider's, and by its name can say which provider it is. */
function chooseProvider({ provider, command: [command, ...args] }: ProgramRequest, config: Config): Provider {
  if (command === undefined) return findProvider(config, provider || DEFAULT_PROVIDER);
  const name = basename(command);
  const row =
    provider && provider !== name ? findProvider(config, provider) : providerTable(config).get(name);
  return { ...(row ?? plainProvider(name)), command, args };
}

function agent({ resume, profile }: ProgramRequest, provider: Provider, task: Task): Program {
  const { name, command, requiredArgs, promptArgs, resumeArgs, conversationFlags, titles } = provider;
  const args = profile === Profile.PLANNING ? withoutOption(provider.args, task.args ?? []) : provider.args;
  const chosen = args.some((arg) => conversationFlags?.includes(flagOf(arg)));
  if (resume && (!resumeArgs || chosen)) {
    throw refusal(ErrorReason.CANNOT_RESUME, `The provider ${name} can no longer resume a conversation.`);
  }
  const conversation = resume ?? (resumeArgs && !chosen ? randomUUID() : "");
  const conversationArgs = conversation && (resume ? resumeArgs : provider.conversationArgs);
  const prompt = resume ? "" : task.prompt;
  const asArgument = prompt && promptArgs && !task.paste;
  return {
    argv: [
      command,
      ...args,
      ...fillArgs(conversationArgs || [], conversation),
      ...requiredArgs.filter((arg) => !args.includes(arg)),
      ...(task.args ?? []),
      ...(asArgument ? fillArgs(promptArgs, prompt) : []),
    ],
    agent: create(AgentInputSchema, {
      clear: provider.clear,
      enterDelayMs: provider.enterDelayMs,
      signals: provider.signals,
      titles:
        titles &&
        create(TitleSignalsSchema, {
          idle: [...titles.idle],
          working: [...titles.working],
          blocked: [...titles.blocked],
        }),
      ...provider.screen,
      ...(asArgument ? { firstArgument: prompt } : { firstPaste: prompt }),
    }),
    facts: { provider: name, goal: "", skill: "", skillArguments: "", conversation, ...task.facts },
    install: provider.install,
  };
}

/** The user's arguments without their own value for the option that `setting` gives, which agents refuse twice. */
function withoutOption(args: readonly string[], setting: readonly string[]): readonly string[] {
  const [option] = setting;
  if (setting.length !== 2) return args;
  return args.filter((arg, index) => flagOf(arg) !== option && args[index - 1] !== option);
}

function flagOf(arg: string): string {
  return arg.replace(/=.*/s, "");
}

function invalid(message: string): Error {
  return refusal(ErrorReason.INVALID_REQUEST, message);
}
