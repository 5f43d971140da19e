import { join } from "node:path";
import Sqlite from "libsql";

/** Holds the database's write lock, so that the daemon's writes fail, until the result is called. */
export function lockDatabase(state: string) {
  const database = new Sqlite(join(state, "troupe.db"));
  database.exec("BEGIN IMMEDIATE");
  return () => {
    database.exec("ROLLBACK");
    database.close();
  };
}
