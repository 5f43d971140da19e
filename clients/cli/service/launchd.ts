import { homedir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { build, parse } from "plist";
import type { Job } from "./job.js";

export function file(name: string): string {
  return join(homedir(), "Library/LaunchAgents", `${name}.plist`);
}

export function write({ name, command, variables }: Job): string {
  const job = {
    Label: name,
    ProgramArguments: [...command],
    EnvironmentVariables: { ...variables },
    RunAtLoad: true,
    // Not after "troupe shutdown", which exits 0.
    KeepAlive: { SuccessfulExit: false },
    ThrottleInterval: 1,
    AbandonProcessGroup: true,
    // Any other kind has its processor time and disk throttled, and sessions would inherit that.
    ProcessType: "Interactive",
  };
  return `${build(job)}\n`;
}

export function runs(text: string, { command }: Job): boolean {
  try {
    return isDeepStrictEqual((parse(text) as Record<string, unknown>).ProgramArguments, command);
  } catch {
    return false;
  }
}

export function start(name: string): string[] {
  return [
    `launchctl bootout gui/$(id -u)/${name} 2>/dev/null`,
    `launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/${name}.plist`,
  ];
}
