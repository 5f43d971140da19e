import { readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { branchInRebase, gitFolderAt, readNote } from "./git-folder.js";

const MAX_REMEMBERED: number = 1000;
const COMMIT: RegExp = /^[0-9a-f]{40,64}$/;

/** Where in a repository something happened. What is not known is empty. */
export interface Head {
  readonly worktree: string;
  readonly branch: string;
  readonly head: string;
}

interface Sighting extends Head {
  /** It held from this time until it was seen. */
  readonly since: number;
}

/** Tells what a worktree had checked out a moment ago. It reads Git's files, since it is asked at every command. */
export class Heads {
  private readonly last: Map<string, Sighting> = new Map();

  /** A command may have moved HEAD already, as `git commit` does. Then the last sighting stands in. */
  at(directory: string, time: number): Head {
    for (let worktree = directory; ; worktree = dirname(worktree)) {
      const gitFolder = gitFolderAt(worktree);
      if (gitFolder) return this.inWorktree(worktree, gitFolder, time);
      if (worktree === dirname(worktree)) return { worktree: "", branch: "", head: "" };
    }
  }

  private inWorktree(worktree: string, gitFolder: string, time: number): Head {
    const before = this.last.get(worktree);
    const now = look(worktree, gitFolder, before);
    if (this.last.size >= MAX_REMEMBERED) this.last.clear();
    this.last.set(worktree, now);
    const { branch = "", head = "" } = [now, before].find((seen) => seen && seen.since <= time) ?? {};
    return { worktree, branch, head };
  }
}

function look(worktree: string, gitFolder: string, before: Sighting | undefined): Sighting {
  const headFile = join(gitFolder, "HEAD");
  const named = readNote(headFile);
  const branch = /^ref: refs\/heads\/(.+)/.exec(named)?.[1];
  if (!branch) {
    return {
      worktree,
      branch: branchInRebase(gitFolder),
      head: COMMIT.exec(named)?.[0] ?? "",
      since: changedAt(headFile),
    };
  }
  // With the reftable format this is a placeholder, and only git itself could tell.
  if (branch === ".invalid") return { worktree, branch: "", head: "", since: 0 };
  const common = resolve(gitFolder, readNote(join(gitFolder, "commondir")));
  const [looseFile, packedFile] = [join(common, "refs/heads", branch), join(common, "packed-refs")];
  const loose = COMMIT.exec(readNote(looseFile))?.[0];
  const since = Math.max(changedAt(headFile), changedAt(loose ? looseFile : packedFile));
  if (!loose && before?.since === since && before.branch === branch) return before;
  return { worktree, branch, head: loose ?? packedCommit(packedFile, branch), since };
}

function changedAt(file: string): number {
  return Math.floor(statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0);
}

function packedCommit(file: string, branch: string): string {
  const packed = statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, "utf8") : "";
  const end = packed.indexOf(` refs/heads/${branch}\n`);
  return end < 0 ? "" : packed.slice(packed.lastIndexOf("\n", end) + 1, end);
}
