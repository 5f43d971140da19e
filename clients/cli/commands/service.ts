import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { examples } from "../arguments.js";
import { isRemote } from "../environment.js";
import { loadBuilt } from "../load.js";
import { note, printLines, write } from "../print.js";
import { ownJob } from "../service/job.js";
import type { SupervisorName } from "../service/supervisors.js";

interface InstallOptions {
  readonly print?: boolean;
  readonly force?: boolean;
  readonly name?: string;
  readonly for?: SupervisorName;
}

export function addService(program: Command): void {
  program
    .command("service")
    .description("have the system keep the daemon running")
    .addHelpText("after", examples("troupe service install"))
    .command("install")
    .summary("write a systemd user unit, or a launchd job on macOS")
    .description("Write a service that starts the daemon at login and after a crash. Sessions outlive both.")
    .option("--print", "print it, and write nothing")
    .option("--force", "replace a file that differs")
    .option("--name <name>", 'its name, for one of several TROUPE_HOMEs (default: "troupe")', serviceName)
    .addOption(new Option("--for <supervisor>", "the kind of file").choices(["systemd", "launchd"]))
    .addHelpText("after", examples("troupe service install", "troupe service install --print"))
    .action(install);
}

function serviceName(text: string): string {
  if (/^\w[\w.-]{0,99}$/.test(text)) return text;
  throw new InvalidArgumentError("It must be letters, digits, dots, dashes and underscores.");
}

async function install(options: InstallOptions): Promise<void> {
  if (isRemote()) throw new Error("a service runs a daemon on this machine. Unset TROUPE_URL");
  const { DEFAULT_SERVICE, nativeSupervisor, SUPERVISORS } =
    await loadBuilt<typeof import("../service/supervisors.js")>("./supervisors.js");
  const { name = DEFAULT_SERVICE } = options;
  const supervisor = SUPERVISORS[options.for ?? nativeSupervisor()];
  const text = supervisor.write(ownJob(name));
  if (options.print) return write(text);
  const file = supervisor.file(name);
  if (!options.force && existsSync(file) && readFileSync(file, "utf8") !== text) {
    throw new Error(`${file} exists, and differs. Compare it with --print, and replace it with --force`);
  }
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text, { mode: 0o644 });
  note(`wrote ${file}. To start it, with no harm to running sessions:`);
  await printLines(supervisor.start(name));
}
