import type { Job } from "./job.js";
import * as launchd from "./launchd.js";
import * as systemd from "./systemd.js";

/** A system's way to keep a user's program running. */
export interface Supervisor {
  /** Where it looks for the service of that name. */
  file(name: string): string;
  /** That file's text. */
  write(job: Job): string;
  /** Whether a file's text runs the job's command. */
  runs(text: string, job: Job): boolean;
  /** The shell commands that start the service, now and at each login. */
  start(name: string): string[];
}

export type SupervisorName = "systemd" | "launchd";

export const SUPERVISORS: Record<SupervisorName, Supervisor> = { systemd, launchd };
export const DEFAULT_SERVICE: string = "troupe";

export function nativeSupervisor(): SupervisorName {
  return process.platform === "darwin" ? "launchd" : "systemd";
}
