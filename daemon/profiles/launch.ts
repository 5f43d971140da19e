import { delimiter } from "node:path";
import { create } from "@bufbuild/protobuf";
import { refusal } from "../../proto/errors.js";
import { type Launch, LaunchSchema } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Home } from "../../proto/home.js";
import { readConfig } from "../config.js";
import { sessionEnvironment } from "./environment.js";
import { checkInterpreter, checkStrings, findExecutable, whyNotFound } from "./executable.js";
import { captureLoginEnvironment, type Variables } from "./login-environment.js";
import { chooseProgram, type ProgramRequest } from "./profiles.js";
import { integrateShell } from "./shell-integration.js";

export interface LaunchRequest extends ProgramRequest {
  readonly sessionId: string;
  /** A real directory that the caller has checked. */
  readonly cwd: string;
  /** The environment to start from. Absent means the user's login environment. */
  readonly environment: Variables | undefined;
  /** Variables to set on top of that. */
  readonly env: Variables;
}

export interface Launcher {
  /** Works out exactly what the host is to run, or refuses with the reason why it could not start. */
  plan(request: LaunchRequest): Promise<Launch>;
}

export function createLauncher({ home, shellScripts }: { home: Home; shellScripts: string }): Launcher {
  const troupeHome = process.env.TROUPE_HOME ? home.state : undefined;
  let captured: Promise<Variables> | undefined;
  const login = (): Promise<Variables> => (captured ??= captureLoginEnvironment());

  return {
    async plan(request: LaunchRequest): Promise<Launch> {
      const { sessionId, cwd } = request;
      const config = readConfig(home.configFile);
      const base = request.environment ?? (await login());
      const env = sessionEnvironment(base, request.env, { sessionId, cwd, troupeHome });
      const { argv, agent, install } = chooseProgram(request, config, env.SHELL);
      checkStrings(argv, env);

      const [command = "", ...args] = argv;
      let path = env.PATH ?? "";
      let file = findExecutable(command, path, cwd);
      if (!file && !command.includes("/")) {
        // The session keeps the longer PATH, on which such a command finds its interpreter and its tools.
        const folders = [path, (await login()).PATH ?? ""].flatMap((list) => list.split(delimiter));
        path = env.PATH = [...new Set(folders)].filter(Boolean).join(delimiter);
        file = findExecutable(command, path, cwd);
      }
      if (!file) {
        const advice = install ? `\nInstall it with: ${install}` : "";
        throw refusal(ErrorReason.COMMAND_NOT_FOUND, whyNotFound(command, path, cwd) + advice);
      }
      checkInterpreter(file, path, cwd);

      if (agent) return create(LaunchSchema, { file, args, env, cwd, agent });
      const shell = integrateShell({ file, args, env }, { scripts: shellScripts, state: home.state });
      return create(LaunchSchema, { ...shell, args: [...shell.args], cwd });
    },
  };
}
