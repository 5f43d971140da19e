import { homedir } from "node:os";
import { delimiter } from "node:path";
import { create } from "@bufbuild/protobuf";
import { refusal } from "../../proto/errors.js";
import { type Launch, LaunchSchema } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { type Provider, ProviderSchema, type Skill } from "../../proto/gen/troupe/v1/agent_service_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Home } from "../../proto/home.js";
import { readConfig } from "../config.js";
import type { Variables } from "../variables.js";
import { sessionEnvironment } from "./environment.js";
import { checkInterpreter, checkStrings, findExecutable, whyNotFound } from "./executable.js";
import { captureLoginEnvironment } from "./login-environment.js";
import { type AgentFacts, chooseProgram, type ProgramRequest } from "./profiles.js";
import { findProvider, profilesOf, providerTable } from "./providers.js";
import { integrateShell } from "./shell-integration.js";
import { findSkills } from "./skills.js";

export interface LaunchRequest extends ProgramRequest {
  readonly sessionId: string;
  /** The environment to start from. Absent means the user's login environment. */
  readonly environment: Variables | undefined;
  /** Variables to set on top of that. */
  readonly env: Variables;
}

export interface Plan {
  readonly launch: Launch;
  /** Set for an agent. */
  readonly facts?: AgentFacts;
}

/** In each of these, an absent environment means the user's login environment. */
export interface Launcher {
  /** Works out exactly what the host is to run, or refuses with the reason why it could not start. */
  plan(request: LaunchRequest): Promise<Plan>;
  /** The providers, and which of them a session would find. */
  providers(environment: Variables | undefined): Promise<Provider[]>;
  /** The skills of one provider, or of all if its name is empty. */
  skills(provider: string, cwd: string, environment: Variables | undefined): Promise<Skill[]>;
}

export function createLauncher({ home, shellScripts }: { home: Home; shellScripts: string }): Launcher {
  const troupeHome = process.env.TROUPE_HOME ? home.state : undefined;
  let captured: Promise<Variables> | undefined;
  const login = (): Promise<Variables> => (captured ??= captureLoginEnvironment());

  /** Looks on the given PATH, and then on the login shell's too. Returns the PATH that it came to. */
  async function locate(
    command: string,
    path: string,
    cwd: string,
  ): Promise<{ file?: string; path: string }> {
    const file = findExecutable(command, path, cwd);
    if (file || command.includes("/")) return { file, path };
    const folders = [path, (await login()).PATH ?? ""].flatMap((list) => list.split(delimiter));
    const longer = [...new Set(folders)].filter(Boolean).join(delimiter);
    return { file: findExecutable(command, longer, cwd), path: longer };
  }

  return {
    async plan(request: LaunchRequest): Promise<Plan> {
      const { sessionId, cwd } = request;
      const config = readConfig(home.configFile);
      const base = request.environment ?? (await login());
      const env = sessionEnvironment(base, request.env, { sessionId, cwd, troupeHome });
      const { argv, agent, facts, install } = await chooseProgram(request, config, env);
      checkStrings(argv, env);

      const [command = "", ...args] = argv;
      const { file, path } = await locate(command, env.PATH ?? "", cwd);
      if (!file) {
        const advice = install ? `\nInstall it with: ${install}` : "";
        throw refusal(ErrorReason.COMMAND_NOT_FOUND, whyNotFound(command, path, cwd) + advice);
      }
      // The session keeps a longer PATH, on which such a command finds its interpreter and its tools.
      env.PATH = path;
      checkInterpreter(file, path, cwd);

      if (agent) return { launch: create(LaunchSchema, { file, args, env, cwd, agent }), facts };
      const shell = integrateShell({ file, args, env }, { scripts: shellScripts, state: home.state });
      return { launch: create(LaunchSchema, { ...shell, args: [...shell.args], cwd }) };
    },

    async providers(environment: Variables | undefined): Promise<Provider[]> {
      const rows = [...providerTable(readConfig(home.configFile)).values()];
      const { PATH = "" } = environment ?? (await login());
      return Promise.all(
        rows.map(async (row) => {
          const { file } = await locate(row.command, PATH, homedir());
          return create(ProviderSchema, {
            name: row.name,
            installed: file !== undefined,
            command: file ?? row.command,
            install: row.install,
            profiles: profilesOf(row),
            resumes: row.resumeArgs !== undefined,
          });
        }),
      );
    },

    async skills(provider: string, cwd: string, environment: Variables | undefined): Promise<Skill[]> {
      const config = readConfig(home.configFile);
      const rows = provider ? [findProvider(config, provider)] : [...providerTable(config).values()];
      const place = { cwd, home: (environment ?? (await login())).HOME };
      return (await Promise.all(rows.map((row) => findSkills(row, place)))).flat();
    },
  };
}
