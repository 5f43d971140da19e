// What Git keeps in plain files, read without starting it.
import { readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { KIB } from "../../proto/limits.js";

/** These files hold one path or one ref. */
const MAX_NOTE_BYTES: number = 8 * KIB;

/** The one line of a file of Git's, or "" if it is absent, or is something that could block or flood a reader. */
export function readNote(path: string): string {
  try {
    const found = statSync(path, { throwIfNoEntry: false });
    return found?.isFile() && found.size <= MAX_NOTE_BYTES
      ? readFileSync(path, "utf8").replace(/\r?\n$/, "")
      : "";
  } catch {
    return "";
  }
}

/** The folder with the HEAD and index of the worktree that starts at `path`, if one does. */
export function gitFolderAt(path: string): string | undefined {
  const entry = join(path, ".git");
  const link = /^gitdir: (.+)$/s.exec(readNote(entry))?.[1];
  const folder = link ? resolve(path, link) : entry;
  return readNote(join(folder, "HEAD")) ? folder : undefined;
}

/** The same for the closest worktree around `directory`. */
export function gitFolderAround(directory: string): string | undefined {
  const parent = dirname(directory);
  return gitFolderAt(directory) ?? (parent === directory ? undefined : gitFolderAround(parent));
}

/** The folder that holds the objects and refs, which all worktrees share. */
export function commonFolder(gitFolder: string): string {
  return resolve(gitFolder, readNote(join(gitFolder, "commondir")));
}

/** With the reftable format, HEAD names this branch as a placeholder, and only git itself can tell. */
export const REFTABLE_BRANCH: string = ".invalid";

/** The branch that the text of a HEAD file names, unless it is detached. */
export function branchNamed(head: string): string | undefined {
  return /^ref: refs\/heads\/(.+)/.exec(head)?.[1];
}

/** The branch that a rebase has left for the time being, or "". */
export function branchInRebase(gitFolder: string): string {
  const ref = ["rebase-merge", "rebase-apply"].map((kind) => readNote(join(gitFolder, kind, "head-name")));
  return /^refs\/heads\/(.+)/.exec(ref.join(""))?.[1] ?? "";
}
