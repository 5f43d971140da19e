import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { promisify } from "node:util";
import { create } from "@bufbuild/protobuf";
import { errorMessage } from "../../proto/errors.js";
import { failure, ok, providerFinding, REINSTALL, remark, warning } from "../../proto/findings.js";
import { LaunchSchema } from "../../proto/gen/troupe/host/v1/host_pb.js";
import type { Finding } from "../../proto/gen/troupe/v1/doctor_pb.js";
import { SizeSchema } from "../../proto/gen/troupe/v1/session_pb.js";
import type { Config } from "../config.js";
import { checkInterpreter, findExecutable, whyNotFound } from "../profiles/executable.js";
import type { Launcher } from "../profiles/launch.js";
import { loginShell } from "../profiles/login-environment.js";
import { hasIntegration } from "../profiles/shell-integration.js";
import type { Variables } from "../variables.js";

const PATIENCE_MS: number = 10_000;
/** The first with `merge-tree --write-tree`, on which merges rely. */
const OLDEST_GIT: string = "2.38";

/** Runs a program in a real pseudo-terminal, as the host would. */
export async function checkPty(): Promise<Finding> {
  let pty: typeof import("../host/pty.js");
  try {
    pty = await import("../host/pty.js");
  } catch (error) {
    return failure("pty", `node-pty does not load: ${errorMessage(error).split("\n")[0]}`, REINSTALL);
  }
  try {
    const launch = create(LaunchSchema, { file: "/bin/sh", args: ["-c", "test -t 0 && echo yes"], cwd: "/" });
    const output = await new Promise<string>((resolve) => {
      let text = "";
      new pty.Pty(launch, create(SizeSchema, { cols: 80, rows: 24 }), {
        output: (bytes) => (text += bytes),
        exit: () => resolve(text),
      });
    });
    if (output !== "yes\r\n") throw new Error(`the test program printed ${JSON.stringify(output)}`);
    return ok("pty", "a program ran in a terminal");
  } catch (error) {
    const fix =
      process.platform === "darwin"
        ? "Remove some sessions, or raise kern.tty.ptmx_max with sysctl."
        : "Check that /dev/pts is mounted, and that /proc/sys/kernel/pty/nr is under pty/max.";
    return failure("pty", `no program can start in a terminal: ${errorMessage(error)}`, fix);
  }
}

export async function checkGit(): Promise<Finding> {
  const fix = `Install Git ${OLDEST_GIT} or later, and restart the daemon.`;
  try {
    const { stdout } = await promisify(execFile)("git", ["--version"], { cwd: "/", timeout: PATIENCE_MS });
    const version = /\d+(\.\d+)+/.exec(stdout)?.[0] ?? "0";
    if (version.localeCompare(OLDEST_GIT, "en", { numeric: true }) >= 0) return ok("git", version);
    return warning("git", `${version} is too old for worktrees`, fix);
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === "ENOENT";
    return warning("git", missing ? "git is not on the PATH" : errorMessage(error).trim(), fix);
  }
}

export function checkShell({ shell }: Config): Finding {
  const command = shell?.[0] ?? loginShell();
  const place = [process.env.PATH ?? "", homedir()] as const;
  const fix = `Install it, or set ${shell ? "" : "SHELL, or "}shell in config.toml to another.`;
  const file = findExecutable(command, ...place);
  if (!file) return failure("shell", whyNotFound(command, ...place), fix);
  if (hasIntegration(file)) return ok("shell", file);
  return remark(
    "shell",
    `${file} does not report its commands, so "troupe run" and the ledger miss them`,
    "For those, set shell in config.toml to bash, zsh or fish.",
  );
}

export async function checkProviders(launcher: Launcher): Promise<Finding[]> {
  const providers = await launcher.providers(process.env as Variables);
  return providers.map((provider) => {
    try {
      if (provider.installed) checkInterpreter(provider.command, process.env.PATH ?? "", homedir());
      return providerFinding(provider);
    } catch (error) {
      return warning("provider", errorMessage(error), `Mend that, or install ${provider.name} again.`);
    }
  });
}
