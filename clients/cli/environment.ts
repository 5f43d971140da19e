import { delimiter, resolve } from "node:path";

/** What npm adds for a script. nvm refuses to load under it, and a nested `troupe` would obey it. */
const NPM_VARIABLE: RegExp = /^(npm_.*|INIT_CWD|NODE|COLOR)$/;
const NPM_PATH_ENTRY: RegExp = /\/(node_modules\/\.bin|node-gyp-bin)$/;

/** For a tool's own shell, where nobody is there to leave a pager. git, man and systemctl each have a variable. */
export const NO_PAGER: Readonly<Record<string, string>> = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  MANPAGER: "cat",
  SYSTEMD_PAGER: "cat",
};

/** Makes this process's directory and environment the user's own, fit to be handed on to sessions. */
export function settleEnvironment(): void {
  const { env } = process;
  if (env.npm_lifecycle_event === "start" && env.npm_package_name === "troupe" && env.INIT_CWD) {
    process.chdir(env.INIT_CWD);
    for (const name of Object.keys(env)) if (NPM_VARIABLE.test(name)) delete env[name];
    const path = (env.PATH ?? "").split(delimiter);
    // npm's entries come first, and end with its node-gyp. The user's own may look the same.
    const added = path.findIndex((entry) => entry.endsWith("/node-gyp-bin")) + 1;
    env.PATH = path.filter((entry, index) => index >= added || !NPM_PATH_ENTRY.test(entry)).join(delimiter);
  }
  // A session in another directory must find the same daemon.
  if (env.TROUPE_HOME) env.TROUPE_HOME = resolve(env.TROUPE_HOME);
}

/** Whether the daemon may be on another machine, where this one's directories and variables mean nothing. */
export function isRemote(): boolean {
  return Boolean(process.env.TROUPE_URL);
}

/** This process's variables, as a request carries them. */
export function ownEnvironment(): { variables: Record<string, string> } {
  return { variables: { ...process.env } as Record<string, string> };
}

/** The same, unless the daemon may be on another machine. */
export function localEnvironment(): ReturnType<typeof ownEnvironment> | undefined {
  return isRemote() ? undefined : ownEnvironment();
}

export function currentDirectory(): string {
  try {
    return process.cwd();
  } catch {
    throw new Error("the current directory no longer exists");
  }
}

/** A path that the user gave, as the daemon needs it. */
export function daemonPath(path: string): string {
  return isRemote() || path.startsWith("/") ? path : resolve(currentDirectory(), path);
}
