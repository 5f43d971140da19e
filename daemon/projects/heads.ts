import { readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  branchInRebase,
  branchNamed,
  commonFolder,
  gitFolderAt,
  REFTABLE_BRANCH,
  readNote,
} from "./git-folder.js";

const COMMIT: RegExp = /^[0-9a-f]{40,64}$/;

/** Where in a repository something happened. What is not known is empty. */
export interface Head {
  readonly worktree: string;
  readonly branch: string;
  readonly head: string;
}

export interface Sighting extends Head {
  /** When Git last wrote the files that it was read from. */
  readonly since: number;
}

/** What the worktree around `directory` has checked out. It reads Git's files, since it is asked at every command. */
export function headAround(directory: string): Sighting {
  for (let worktree = directory; ; worktree = dirname(worktree)) {
    const gitFolder = gitFolderAt(worktree);
    if (gitFolder) return look(worktree, gitFolder);
    if (worktree === dirname(worktree)) return { worktree: "", branch: "", head: "", since: 0 };
  }
}

function look(worktree: string, gitFolder: string): Sighting {
  const headFile = join(gitFolder, "HEAD");
  const named = readNote(headFile);
  const branch = branchNamed(named);
  if (!branch) {
    return {
      worktree,
      branch: branchInRebase(gitFolder),
      head: COMMIT.exec(named)?.[0] ?? "",
      since: changedAt(headFile),
    };
  }
  if (branch === REFTABLE_BRANCH) return { worktree, branch: "", head: "", since: 0 };
  const common = commonFolder(gitFolder);
  const [looseFile, packedFile] = [join(common, "refs/heads", branch), join(common, "packed-refs")];
  const loose = COMMIT.exec(readNote(looseFile))?.[0];
  const since = Math.max(changedAt(headFile), changedAt(loose ? looseFile : packedFile));
  return { worktree, branch, head: loose ?? packedCommit(packedFile, branch), since };
}

function changedAt(file: string): number {
  return Math.floor(statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0);
}

/** The last answer from packed-refs, which can be megabytes long. */
let remembered: { readonly key: string; readonly commit: string } | undefined;

function packedCommit(file: string, branch: string): string {
  const found = statSync(file, { throwIfNoEntry: false });
  const key = [file, branch, found?.ino, found?.mtimeMs].join("\0");
  if (remembered?.key !== key) {
    const packed = found?.isFile() ? readFileSync(file, "utf8") : "";
    const end = packed.indexOf(` refs/heads/${branch}\n`);
    remembered = { key, commit: end < 0 ? "" : packed.slice(packed.lastIndexOf("\n", end) + 1, end) };
  }
  return remembered.commit;
}
