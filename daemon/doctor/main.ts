// The checks of `troupe doctor`, built as dist/doctor.js. They ask the daemon's own code wherever it has
// a rule, but need no daemon, mend nothing and run no agent.
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { errorMessage } from "../../proto/errors.js";
import { failure, ok } from "../../proto/findings.js";
import type { Finding } from "../../proto/gen/troupe/v1/doctor_pb.js";
import { findHome } from "../../proto/home.js";
import { type Config, readConfig } from "../config.js";
import { createLauncher } from "../profiles/launch.js";
import { checkListener } from "./listener.js";
import { checkGit, checkProviders, checkPty, checkShell } from "./programs.js";
import { checkState } from "./state.js";

export async function examine(running: boolean): Promise<Finding[]> {
  const home = findHome();
  const state = checkState(home, running);
  const machine = [...state.findings, await checkPty(), await checkGit()];
  let config: Config;
  try {
    config = readConfig(home.configFile);
  } catch (error) {
    const fix = "Correct the file. Until then the port, the shell and the providers cannot be checked.";
    return [...machine, failure("config", errorMessage(error), fix)];
  }
  const launcher = createLauncher({ home, shellScripts: fileURLToPath(new URL("shell", import.meta.url)) });
  return [
    ...machine,
    ok(
      "config",
      existsSync(home.configFile) ? home.configFile : `the defaults, as there is no ${home.configFile}`,
    ),
    ...(await checkListener(config.server, state.lastPort, running)),
    checkShell(config),
    ...(await checkProviders(launcher)),
  ];
}
