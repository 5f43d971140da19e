import { resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { type Command, Option } from "commander";
import { errorMessage } from "../../../proto/errors.js";
import { findHome } from "../../../proto/home.js";
import {
  ALREADY_RUNNING,
  type DaemonOptions,
  type RunningDaemon,
  type StartDaemon,
} from "../../../proto/launch.js";
import { isListening, type StartReport } from "../../sdk/ensure-daemon.js";
import { examples, integer, type JsonOption } from "../arguments.js";
import { clientOf } from "../connection.js";
import { loadBuilt } from "../load.js";
import { note, printLines } from "../print.js";
import { openCurrentProject } from "../projects.js";

/** How long another daemon may hold the home without answering, as it does while it starts or ends. */
const LOCK_PATIENCE_MS: number = 30_000;
const LOCK_POLL_MS: number = 25;

interface ServeOptions extends DaemonOptions, JsonOption {
  readonly background?: boolean;
  readonly supervised?: boolean;
}

export function addServe(program: Command): void {
  const file = (path: string): string => resolve(path);
  program
    .command("serve")
    .summary("run the daemon in the foreground")
    .description(
      "Run the daemon in the foreground, and register this project. Ctrl+C leaves sessions running.",
    )
    .option(
      "--port <n>",
      "the TCP port; 0 means any free one (default: the one used last)",
      integer(0, 65535),
    )
    .option("--host <address>", "the address to listen on (default: loopback)")
    .option("--tls-cert <file>", "a PEM certificate, to serve HTTPS", file)
    .option("--tls-key <file>", "the certificate's PEM key", file)
    .option("--insecure-http", "allow plain HTTP beyond loopback")
    .option("--json", "print one line when ready: url, address, socket, token and pid")
    .option("--supervised", "for a service: take over from a running daemon, and print no link")
    .addOption(new Option("--background").hideHelp())
    .addHelpText("after", examples("troupe serve --port 7600", "troupe serve --port 0 --json"))
    .action(async ({ json, background, supervised, ...options }: ServeOptions) => {
      const signalled = new Promise((done) => {
        for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, done);
      });
      const daemon = await (background ? startForParent(options) : start(options, supervised));
      if (!daemon) return;
      try {
        if (!background && !supervised) await announce(daemon, json);
        await Promise.race([daemon.closed, signalled]);
      } finally {
        await daemon.close();
      }
    });
}

/**
 * Fails with ALREADY_RUNNING only once the other daemon answers, so that the loser of a race can use it.
 * With `takeOver` that daemon is asked to go: any command may have started one, which nobody supervises.
 */
async function start(options: DaemonOptions, takeOver: boolean = false): Promise<RunningDaemon> {
  const { startDaemon } = await loadBuilt<{ startDaemon: StartDaemon }>("./daemon.js");
  const deadline = performance.now() + LOCK_PATIENCE_MS;
  for (;;) {
    try {
      return await startDaemon(options);
    } catch (error) {
      if (!isAlreadyRunning(error)) throw error;
      if (takeOver) await dismissDaemon();
      else if (await isListening(findHome().socket)) throw error;
      if (performance.now() > deadline) throw new Error(`${errorMessage(error)}, but it does not answer`);
      await delay(LOCK_POLL_MS);
    }
  }
}

/** A failure means that it is starting or ending, and the caller tries again. */
async function dismissDaemon(): Promise<void> {
  const client = clientOf({ socket: findHome().socket });
  const signal = AbortSignal.timeout(LOCK_PATIENCE_MS);
  await client.daemon.shutdown({ keepSessions: true }, { signal }).catch(() => {});
  client.close();
}

/** Starts for `ensureDaemon`, and tells it the outcome. Undefined if this process has no daemon to run. */
async function startForParent(options: DaemonOptions): Promise<RunningDaemon | undefined> {
  let daemon: RunningDaemon | undefined;
  let report: StartReport = {};
  try {
    daemon = await start(options);
  } catch (error) {
    if (!isAlreadyRunning(error)) report = { error: errorMessage(error) };
  }
  // The parent may have been interrupted, which is no reason to end.
  await new Promise((sent) => process.send?.(report, sent) ?? sent(undefined));
  return daemon;
}

function isAlreadyRunning(error: unknown): boolean {
  return error instanceof Error && error.name === ALREADY_RUNNING;
}

async function announce({ address, socket, token }: RunningDaemon, json: boolean | undefined): Promise<void> {
  const client = clientOf({ socket });
  try {
    const { url } = await client.access
      .createLink(await openCurrentProject(client))
      .catch((error: unknown) => {
        // As on a full disk, when the sessions must still be reached.
        note(`the daemon runs, but has no link to give: ${errorMessage(error)}`);
        return { url: "" };
      });
    await printLines([json ? JSON.stringify({ url, address, socket, token, pid: process.pid }) : url]);
  } finally {
    client.close();
  }
}
