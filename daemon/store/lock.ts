import { join } from "node:path";
import { openPrivately } from "./database.js";
import { sqliteFault } from "./sqlite-fault.js";

export const LOCK_FILE: string = "daemon.lock";

/**
 * Takes the state folder for this process, and returns how to give it back; undefined if
 * another has it. The kernel drops SQLite's lock when its holder dies, so none is ever stale.
 */
export function lockState(state: string): (() => void) | undefined {
  const lock = openPrivately(join(state, LOCK_FILE));
  try {
    // Of two that ask at once, exactly one gets this kind of lock.
    lock.exec("PRAGMA busy_timeout = 0; PRAGMA journal_mode = OFF; BEGIN IMMEDIATE");
    return () => {
      lock.exec("ROLLBACK");
      lock.close();
    };
  } catch (error) {
    lock.close();
    if (sqliteFault(error) === "locked") return undefined;
    throw error;
  }
}
