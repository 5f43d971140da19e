import { realpathSync } from "node:fs";

/** What a supervisor is to keep running. */
export interface Job {
  readonly name: string;
  readonly command: readonly string[];
  readonly variables: Readonly<Record<string, string>>;
}

/** These find the home, git and the user's shell. Sessions get none of the daemon's variables. */
const CARRIED: readonly string[] = ["TROUPE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "PATH", "SHELL"];

/** The daemon that this command would start. */
export function ownJob(name: string): Job {
  const carried = Object.entries(process.env).filter(
    ([variable, value]) => value && CARRIED.includes(variable),
  );
  return {
    name,
    command: [
      process.execPath,
      realpathSync(new URL("./troupe.js", import.meta.url)),
      "serve",
      "--supervised",
    ],
    variables: Object.fromEntries(carried.sort()) as Record<string, string>,
  };
}
