import { type Database, write } from "./database.js";

/** The port that the daemon last listened on, to which open pages reconnect. */
export function lastPort(database: Database): number | undefined {
  const row = database.prepare("SELECT value FROM settings WHERE name = 'port'").get() as
    | { value: string }
    | undefined;
  return row && Number(row.value);
}

export function rememberPort(database: Database, port: number): void {
  write(database, () =>
    database.prepare("INSERT OR REPLACE INTO settings VALUES ('port', ?)").run([String(port)]),
  );
}
