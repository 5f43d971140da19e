import { createHash } from "node:crypto";
import { lstatSync, mkdirSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { isAbsolute, join, resolve } from "node:path";

/** Where one daemon keeps its files. Clients use it to find that daemon. */
export interface Home {
  /** The private folder that holds all state. */
  readonly state: string;
  readonly configFile: string;
  /** Holds the owner's token for TCP calls. */
  readonly tokenFile: string;
  /** The daemon's Unix socket, on which no token is needed. */
  readonly socket: string;
  readonly hostSocket: string;
}

/** macOS holds 103 bytes in a socket address, Linux 107. */
const MAX_SOCKET_PATH_BYTES: number = 103;

/**
 * Locates the daemon's files. XDG_RUNTIME_DIR and TMPDIR play no part, because
 * they differ between one user's logins, and each would get its own daemon.
 */
export function findHome(env: NodeJS.ProcessEnv = process.env): Home {
  const [state, config] = env.TROUPE_HOME
    ? [resolve(env.TROUPE_HOME), resolve(env.TROUPE_HOME)]
    : usualPlaces(env);
  const fits = Buffer.byteLength(join(state, "daemon.sock")) <= MAX_SOCKET_PATH_BYTES;
  const prefix = fits ? `${state}/` : shortSocketPrefix(state);
  return {
    state,
    configFile: join(config, "config.toml"),
    tokenFile: join(state, "token"),
    socket: `${prefix}daemon.sock`,
    hostSocket: `${prefix}host.sock`,
  };
}

function usualPlaces(env: NodeJS.ProcessEnv): [state: string, config: string] {
  const home = env.HOME || homedir();
  if (process.platform === "darwin") {
    const folder = join(home, "Library/Application Support/troupe");
    return [folder, folder];
  }
  const xdg = (value: string | undefined, usual: string): string =>
    join(value && isAbsolute(value) ? value : join(home, usual), "troupe");
  return [xdg(env.XDG_STATE_HOME, ".local/state"), xdg(env.XDG_CONFIG_HOME, ".config")];
}

/** Anyone can make folders in /tmp, so this one is trusted only if it is the user's alone. */
function shortSocketPrefix(state: string): string {
  const { uid } = userInfo();
  const folder = `/tmp/troupe-${uid}`;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const found = lstatSync(folder);
  if (!found.isDirectory() || found.uid !== uid || (found.mode & 0o077) !== 0) {
    throw new Error(
      `${state} is too long for a socket, and ${folder} is not private to you. Set TROUPE_HOME to a shorter path.`,
    );
  }
  return join(folder, `${createHash("sha256").update(state).digest("hex").slice(0, 24)}-`);
}
