import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";

export type FileKind = "journal" | "checkpoint";

/** A session's files are named after the offset that they start at, padded so that they sort. */
export function fileAt(folder: string, offset: number, kind: FileKind): string {
  return join(folder, `${String(offset).padStart(15, "0")}.${kind}`);
}

/** With its parents. Node's own `recursive` reports a read-only or full disk as ENOENT. */
export function makeFolder(folder: string): void {
  if (existsSync(folder)) return;
  makeFolder(dirname(folder));
  mkdirSync(folder, { mode: 0o700 });
}

/** The offsets of a session's files of one kind, in order. */
export function listFiles(folder: string, kind: FileKind): number[] {
  const pattern = new RegExp(`^\\d{15}\\.${kind}$`);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names
    .filter((name) => pattern.test(name))
    .sort()
    .map((name) => Number.parseInt(name, 10));
}
