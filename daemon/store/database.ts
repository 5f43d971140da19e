import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "libsql";
import { errorMessage, refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { MIGRATIONS } from "./migrations.js";
import { sqliteFault } from "./sqlite-fault.js";

export type Database = Sqlite.Database;

export const DATABASE_FILE: string = "troupe.db";

/** Opens the state folder's database, and brings it up to this version. One that it cannot read is left alone. */
export function openDatabase(state: string, migrations: readonly string[] = MIGRATIONS): Database {
  const path = join(state, DATABASE_FILE);
  const database = openPrivately(path);
  try {
    const version = versionOf(database);
    if (version > migrations.length) throw new Error("a newer Troupe wrote it. Upgrade Troupe");
    // A crash of the daemon loses nothing, and a power cut at most the last moments.
    database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON");
    for (const [index, step] of migrations.entries()) {
      if (index >= version)
        write(database, () => database.exec(`${step}; PRAGMA user_version = ${index + 1}`));
    }
    return database;
  } catch (error) {
    database.close();
    const advice =
      sqliteFault(error) === "unwritable"
        ? "so see that its disk has room and can be written"
        : "or move the file aside to start with no projects and sessions";
    throw refusal(
      ErrorReason.UNREADABLE_STATE,
      `${path} cannot be opened: ${errorMessage(error)}, ${advice}.`,
    );
  }
}

/**
 * Every change goes through here, as one transaction. The lock is taken first because libsql leaves
 * a statement that found the database locked unfinished, and then commits nothing more, silently.
 */
export function write<T>(database: Database, work: () => T): T {
  database.exec("BEGIN IMMEDIATE");
  try {
    const result = work();
    database.exec("COMMIT");
    return result;
  } catch (error) {
    // SQLite itself rolls back on a full disk.
    if (database.inTransaction) database.exec("ROLLBACK");
    throw error;
  }
}

/** How many migrations it has had. */
export function versionOf(database: Database): number {
  return (database.prepare("PRAGMA user_version").raw().all() as [[number]])[0][0];
}

/** SQLite gives its side files the main file's mode. */
export function openPrivately(path: string): Database {
  closeSync(openSync(path, "a", 0o600));
  return new Sqlite(path);
}
