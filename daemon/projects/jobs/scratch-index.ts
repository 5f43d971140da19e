import { copyFile, mkdtemp, rm, stat, utimes } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gitFolderAt } from "../git-folder.js";
import type { Git } from "../run-git.js";

/** Runs `use` with git on a private copy of the worktree's index, so that the real one is not locked or changed. */
export async function withScratchIndex<T>(git: Git, use: (git: Git) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "troupe-index-"));
  try {
    const real = join(gitFolderAt(git.directory) ?? folder, "index");
    const copy = join(folder, "index");
    const written = await stat(real).catch(() => undefined);
    if (written) {
      await copyFile(real, copy);
      // Git rereads the files that are as new as the index. A newer copy would hide their changes.
      await utimes(copy, written.atime, Math.floor(written.mtimeMs / 1000));
    }
    return await use(git.with({ GIT_INDEX_FILE: copy }, [["core.splitIndex", "false"]]));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
