import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import type { BrowserContext } from "playwright-core";
import type { Place } from "../processes.js";
import { until } from "../sampling.js";
import type { Scope } from "../scope.js";

export { DEFAULT_COLS as COLS, DEFAULT_ROWS as ROWS, SCROLLBACK_ROWS } from "../../../proto/limits.js";

/** A server that shows a bash in a page. */
export interface Contender {
  name: string;
  /** On 127.0.0.1. */
  port: number;
  /** Whether a reload comes back to the same shell. */
  keepsSessions: boolean;
  /** Whether the scrollback is in the page's terminal, and not only on the server. */
  scrollsInPage: boolean;
  /** Prepares a browser context, and returns an address under `origin` that opens a new shell. */
  link(context: BrowserContext, origin: string, sessionId?: string): Promise<string>;
}

/** A peer's own home, in which all of its configuration, state and sockets lie. */
export async function peerHome(scope: Scope): Promise<Place> {
  const cwd = await scope.folder();
  writeFileSync(join(cwd, ".bashrc"), "PS1='$ '\n");
  const env = {
    PATH: "/usr/bin:/bin",
    HOME: cwd,
    TMPDIR: cwd,
    XDG_RUNTIME_DIR: cwd,
    SHELL: "/bin/bash",
    LANG: "C.UTF-8",
  };
  return { cwd, env };
}

/** Starts a web server on a free port, and returns the port once it answers. */
export async function serve(scope: Scope, place: Place, command: (port: string) => string[]) {
  const placeholder = createServer().listen(0, "127.0.0.1");
  await once(placeholder, "listening");
  const { port } = placeholder.address() as AddressInfo;
  await once(placeholder.close(), "close");

  const [file, ...args] = command(String(port));
  const server = await scope.own(() => spawn(file!, args, { ...place, stdio: "ignore" }), end);
  await until(`${file} listens`, () => {
    if (server.exitCode !== null) throw new Error(`${file} ended with code ${server.exitCode}`);
    return fetch(`http://127.0.0.1:${port}`, { method: "HEAD" }).catch(() => false);
  });
  return port;
}

/** Its terminals close with it, which ends the shells in them. */
async function end(server: ChildProcess) {
  if (server.kill("SIGKILL")) await once(server, "exit");
}
