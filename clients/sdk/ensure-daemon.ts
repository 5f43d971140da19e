import { spawn } from "node:child_process";
import { connect } from "node:net";
import { fileURLToPath } from "node:url";
import { findHome } from "../../proto/home.js";
import { findTarget, type Target, type Variables } from "./target.js";

/** What `troupe serve --background` tells the process that started it. */
export interface StartReport {
  /** Why no daemon runs. Absent once one does. */
  readonly error?: string;
}

/**
 * Finds the daemon, and starts this user's own in the background if it does not run. Callers that
 * race get the same one. A daemon named by TROUPE_URL is never started.
 */
export async function ensureDaemon(env: Variables = process.env): Promise<Target> {
  const target = findTarget(env);
  if ("socket" in target && !(await isListening(target.socket))) await startInBackground(env);
  return target;
}

/** Whether a process accepts connections on a Unix socket. The file alone may be a dead one's. */
export function isListening(socket: string): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = connect(socket, () => {
      probe.destroy();
      resolve(true);
    });
    probe.on("error", () => resolve(false));
  });
}

async function startInBackground(env: Variables): Promise<void> {
  const { state } = findHome(env);
  const cli = fileURLToPath(new URL("./troupe.js", import.meta.url));
  const child = spawn(process.execPath, [cli, "serve", "--background"], {
    // The daemon holds on to nothing of its starter: no folder, terminal or preloaded script, and no
    // session, whose Stop would end every process that carries its id.
    cwd: "/",
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    env: {
      ...env,
      TROUPE_SESSION: undefined,
      TROUPE_TOKEN: undefined,
      NODE_OPTIONS: undefined,
      TROUPE_HOME: env.TROUPE_HOME ? state : undefined,
    },
  });
  const { error } = await new Promise<StartReport>((resolve, reject) => {
    child.once("message", resolve);
    child.once("error", reject);
    child.once("close", (code, signal) =>
      resolve({ error: `it ended with ${signal ?? `code ${code}`}. Run "troupe serve" to see why.` }),
    );
  });
  if (child.connected) child.disconnect();
  child.unref();
  if (error !== undefined) throw new Error(`the daemon did not start: ${error}`);
}
