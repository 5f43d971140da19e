import { readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { branchInRebase, gitFolderAt, readNote } from "./git-folder.js";

const MAX_REMEMBERED: number = 1000;
const MAX_SIGHTINGS: number = 16;
const COMMIT: RegExp = /^[0-9a-f]{40,64}$/;

/** Where in a repository something happened. What is not known is empty. */
export interface Head {
  readonly worktree: string;
  readonly branch: string;
  readonly head: string;
}

interface Sighting extends Head {
  /** When Git last wrote the files that it was read from. */
  readonly since: number;
}

/** With when it was last seen. */
type Span = Sighting & { readonly until: number };

/** Tells what a worktree had checked out a moment ago. It reads Git's files, since it is asked at every command. */
export class Heads {
  /** Each worktree's latest different sightings, oldest first. */
  private readonly seen: Map<string, Span[]> = new Map();

  /**
   * A command may have moved HEAD by now, as `git commit` does. An earlier sighting
   * then stands in, if it was made after the command before, which ended at `quietSince`.
   */
  at(directory: string, time: number, quietSince: number = 0): Head {
    const spans = this.glance(directory);
    const then = spans.findLast(({ since }) => since <= time);
    const holds = then !== undefined && then.until >= quietSince;
    return {
      worktree: spans[0]?.worktree ?? "",
      branch: holds ? then.branch : "",
      head: holds ? then.head : "",
    };
  }

  /** Notes what the worktree around `directory` has checked out now. */
  glance(directory: string): readonly Span[] {
    let worktree = directory;
    let gitFolder = gitFolderAt(worktree);
    while (!gitFolder && worktree !== dirname(worktree)) {
      worktree = dirname(worktree);
      gitFolder = gitFolderAt(worktree);
    }
    if (!gitFolder) return [];
    const earlier = this.seen.get(worktree) ?? [];
    const last = earlier.at(-1);
    const now = look(worktree, gitFolder, last);
    const unchanged = last?.since === now.since && last.head === now.head && last.branch === now.branch;
    const spans = [
      ...earlier.slice(1 - MAX_SIGHTINGS, unchanged ? -1 : undefined),
      { ...now, until: Date.now() },
    ];
    if (this.seen.size >= MAX_REMEMBERED) this.seen.clear();
    this.seen.set(worktree, spans);
    return spans;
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
