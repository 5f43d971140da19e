// The process in which the daemon's git work runs. Starting a program stalls the parent's event loop, and the
// daemon's carries every echo. It also outlives a daemon that is killed, for as long as a change is under way.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { ConnectError } from "@connectrpc/connect";
import { errorToJson } from "@connectrpc/connect/protocol-connect";
import { leaveReceipt } from "../../ledger/receipts.js";
import { lockState } from "../../store/lock.js";
import { CHANGES, type JobReply, type JobRequest, READS } from "./catalog.js";
import { deedOf } from "./deeds.js";

const LOCK_RETRY_MS: number = 50;
const state: string = process.argv[2] as string;
const lockFolder: string = join(state, "git");

/** Holds the lock's release, which is never called: the lock goes with the process. */
let turn: Promise<unknown> | undefined;

/** Resolves once the process of an earlier daemon has finished its changes. */
async function takeTurn(): Promise<unknown> {
  mkdirSync(lockFolder, { recursive: true, mode: 0o700 });
  for (;;) {
    const release = lockState(lockFolder);
    if (release) return release;
    await setTimeout(LOCK_RETRY_MS);
  }
}

async function run({ name, args }: JobRequest): Promise<unknown> {
  const job = { ...READS, ...CHANGES }[name] as (...args: readonly unknown[]) => Promise<unknown>;
  if (name in READS) return job(...args);
  turn ??= takeTurn().catch((error) => {
    turn = undefined;
    throw error;
  });
  await turn;
  return job(...args);
}

// Once the daemon has let go, the process ends with its last job.
process.on("message", async (request: JobRequest) => {
  const { id, name, args, asker } = request;
  const reply: JobReply = await run(request).then(
    (value) => {
      const deed = asker && deedOf(asker, name, args, value);
      if (deed) leaveReceipt(state, deed);
      return { id, value, deed };
    },
    (error) =>
      error instanceof ConnectError
        ? { id, refusal: errorToJson(error, undefined) }
        : { id, fault: String(error) },
  );
  // A failure to send means that the daemon has gone.
  if (process.connected) process.send?.(reply, () => {});
});
