import { chmodSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";

const STICKY: number = 0o1000;

/** Makes the state folder, and makes sure that only its owner can enter it. */
export function prepareStateFolder(state: string): void {
  mkdirSync(state, { recursive: true, mode: 0o700 });
  const { uid, mode } = statSync(state);
  if (uid !== process.getuid?.() || mode & STICKY) {
    throw new Error(
      `${state} is shared or another user's, so it cannot hold private state. Set TROUPE_HOME to a folder of your own`,
    );
  }
  if (mode & 0o077) chmodSync(state, 0o700);
  mkdirSync(join(state, "logs"), { recursive: true, mode: 0o700 });
}
