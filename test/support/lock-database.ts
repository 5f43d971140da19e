import { join } from "node:path";
import Sqlite from "libsql";

/** Opens the database beside a daemon, whose writes it waits for. */
export function openDatabase(state: string) {
  return new Sqlite(join(state, "troupe.db"), { timeout: 30_000 });
}

/** Holds the database's write lock, so that the daemon's writes fail, until the result is called. */
export function lockDatabase(state: string) {
  const database = openDatabase(state);
  database.exec("BEGIN IMMEDIATE");
  return () => {
    database.exec("ROLLBACK");
    database.close();
  };
}
