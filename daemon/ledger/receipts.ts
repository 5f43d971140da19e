// A change to a repository can outlast the daemon that asked for it. So the process that makes it
// leaves a receipt in the state folder, which stays there until some daemon has it in the ledger.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Log } from "../log.js";
import type { Deed, Ledger } from "./ledger.js";

const VERSION: number = 1;
const FOLDER: string = "receipts";

/** Does nothing on a full disk, where only the running daemon's own copy can be recorded. */
export function leaveReceipt(state: string, deed: Deed): void {
  const path = join(state, FOLDER, `${deed.time}-${process.hrtime.bigint()}`);
  try {
    writeFileSync(path, JSON.stringify({ version: VERSION, deed }), { mode: 0o600 });
    renameSync(path, `${path}.json`);
  } catch {
    rmSync(path, { force: true });
  }
}

/** Records the receipts that are there, and those that come, until `lifetime` is aborted. */
export function collectReceipts(state: string, ledger: Ledger, log: Log, lifetime: AbortSignal): void {
  const folder = join(state, FOLDER);
  const warn = (err: unknown): void => log.warn({ err }, "a receipt may not reach the ledger");
  const attempt = (work: () => unknown): void => {
    try {
      work();
    } catch (err) {
      warn(err);
    }
  };
  const take = (path: string): void => {
    const { version, deed } = JSON.parse(readFileSync(path, "utf8"));
    if (version !== VERSION) throw new Error(`a newer Troupe wrote ${path}`);
    ledger.add(deed);
    // Writes wait in order, so this comes once the record is stored.
    ledger.backlog.add(() => rmSync(path, { force: true }), 0, path);
  };
  const collect = (): void => {
    for (const name of readdirSync(folder))
      if (name.endsWith(".json")) attempt(() => take(join(folder, name)));
  };
  attempt(() => {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    watch(folder, { persistent: false, signal: lifetime }, () => attempt(collect)).on("error", warn);
  });
  attempt(collect);
}
