/** What can be wrong with a database, whichever statement is run on it. */
export type SqliteFault = "unwritable" | "locked" | "out-of-memory" | "damaged";

/** By primary result code. An extended one adds to that name, as SQLITE_IOERR_WRITE does. */
const FAULTS: ReadonlyMap<string, SqliteFault> = new Map([
  ["FULL", "unwritable"],
  ["IOERR", "unwritable"],
  ["READONLY", "unwritable"],
  ["CANTOPEN", "unwritable"],
  ["BUSY", "locked"],
  ["LOCKED", "locked"],
  ["NOMEM", "out-of-memory"],
  ["CORRUPT", "damaged"],
  ["NOTADB", "damaged"],
]);

/** Undefined if the statement itself is at fault, or the error is not SQLite's. */
export function sqliteFault(error: unknown): SqliteFault | undefined {
  const code = String((error as { code?: unknown } | undefined)?.code);
  return FAULTS.get(/^SQLITE_([A-Z]+)/.exec(code)?.[1] ?? "");
}
