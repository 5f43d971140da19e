import { basename } from "node:path";
import { create } from "@bufbuild/protobuf";
import { refusal } from "../../proto/errors.js";
import { type AgentInput, AgentInputSchema } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { Profile } from "../../proto/gen/troupe/v1/session_pb.js";
import type { Config } from "../config.js";
import { loginShell } from "./login-environment.js";
import {
  DEFAULT_PROVIDER,
  fillArgs,
  findProvider,
  type Provider,
  plainProvider,
  providerTable,
} from "./providers.js";

/** The part of a request that says what to run. */
export interface ProgramRequest {
  readonly profile: Profile;
  readonly provider: string;
  readonly prompt: string;
  readonly command: readonly string[];
}

/** What a profile starts, before its executable is looked up. */
export interface Program {
  readonly argv: readonly string[];
  readonly agent?: AgentInput;
  /** The command that installs it. */
  readonly install?: string;
}

/** `shell` is the SHELL of the session's environment. */
type Recipe = (request: ProgramRequest, config: Config, shell: string | undefined) => Program;

function terminal(request: ProgramRequest, config: Config, shell: string | undefined): Program {
  if (request.provider || request.prompt) {
    throw refusal(ErrorReason.INVALID_REQUEST, "A provider or a prompt needs the agent profile.");
  }
  if (request.command.length > 0) return { argv: request.command };
  // Terminals on macOS start login shells, so that is where its users keep their settings.
  const login = process.platform === "darwin" ? ["-l"] : [];
  return { argv: config.shell ?? [shell || loginShell(), ...login] };
}

/** A request's command stands in for the provider's, and by its name can say which provider it is. */
function chooseProvider({ provider, command: [command, ...args] }: ProgramRequest, config: Config): Provider {
  if (command === undefined) return findProvider(config, provider || DEFAULT_PROVIDER);
  const row = provider ? findProvider(config, provider) : providerTable(config).get(basename(command));
  return { ...(row ?? plainProvider(command)), command, args };
}

function agent(request: ProgramRequest, config: Config): Program {
  const { command, args, requiredArgs, promptArgs, clear, enterDelayMs, install } = chooseProvider(
    request,
    config,
  );
  return {
    argv: [
      command,
      ...args,
      ...requiredArgs.filter((arg) => !args.includes(arg)),
      ...(request.prompt && promptArgs ? fillArgs(promptArgs, request.prompt) : []),
    ],
    agent: create(AgentInputSchema, { clear, enterDelayMs, firstPaste: promptArgs ? "" : request.prompt }),
    install,
  };
}

const RECIPES: Record<Profile, Recipe> = {
  [Profile.UNSPECIFIED]: terminal,
  [Profile.TERMINAL]: terminal,
  [Profile.AGENT]: agent,
};

export function chooseProgram(request: ProgramRequest, config: Config, shell: string | undefined): Program {
  const recipe: Recipe | undefined = RECIPES[request.profile];
  if (!recipe) throw refusal(ErrorReason.INVALID_REQUEST, `There is no profile number ${request.profile}.`);
  return recipe(request, config, shell);
}
