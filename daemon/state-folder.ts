import { chmodSync, mkdirSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";

const STICKY: number = 0o1000;

/** Whether a folder is the user's own, and not one that is meant to be shared. */
export function isFitForState({ uid, mode }: Stats): boolean {
  return uid === process.getuid?.() && !(mode & STICKY);
}

/** Makes the state folder, and makes sure that only its owner can enter it. */
export function prepareStateFolder(state: string): void {
  mkdirSync(state, { recursive: true, mode: 0o700 });
  const stats = statSync(state);
  if (!isFitForState(stats)) {
    throw new Error(
      `${state} is shared or another user's, so it cannot hold private state. Set TROUPE_HOME to a folder of your own`,
    );
  }
  if (stats.mode & 0o077) chmodSync(state, 0o700);
  mkdirSync(join(state, "logs"), { recursive: true, mode: 0o700 });
}
