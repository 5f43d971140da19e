import { readFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import type { Command } from "commander";
import { findHome } from "../../../proto/home.js";
import { isListening } from "../../sdk/ensure-daemon.js";
import { examples } from "../arguments.js";
import { connect } from "../connection.js";
import { isRemote } from "../environment.js";
import { note } from "../print.js";

/** The sessions have ended by then, so the daemon has only its files to close. */
const EXIT_PATIENCE_MS: number = 15_000;
const EXIT_POLL_MS: number = 10;

export function addShutdown(program: Command): void {
  program
    .command("shutdown")
    .description("stop every session, and end the daemon")
    .option("--keep-sessions", "end the daemon alone, so that the next one reads config.toml anew")
    .addHelpText("after", examples("troupe shutdown", "troupe shutdown --keep-sessions"))
    .action(async ({ keepSessions }: { keepSessions?: boolean }) => {
      if (!isRemote() && !(await isAnythingRunning())) return note("nothing is running");
      const { daemon } = await connect();
      const { pid } = await daemon.getDaemon({});
      const { ledgerFailure } = await daemon.shutdown({ keepSessions });
      if (ledgerFailure) note(`the ledger's latest records are lost: ${ledgerFailure}`);
      const answers = (): Promise<boolean> =>
        daemon.getDaemon({}).then(
          () => true,
          () => false,
        );
      const deadline = performance.now() + EXIT_PATIENCE_MS;
      while (isRemote() ? await answers() : isRunning(pid)) {
        if (performance.now() > deadline)
          throw new Error(`the daemon (pid ${pid}) agreed to end, but has not`);
        await delay(EXIT_POLL_MS);
      }
    });
}

/** A host outlives its daemon, and only a new daemon can end it. */
async function isAnythingRunning(): Promise<boolean> {
  const { socket, hostSocket } = findHome();
  return (await isListening(socket)) || isListening(hostSocket);
}

/** A process that has exited keeps its id until its parent notices, which in a container may be never. */
function isRunning(pid: number): boolean {
  try {
    if (process.platform !== "linux") return process.kill(pid, 0);
    return !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, "utf8"));
  } catch {
    return false;
  }
}
