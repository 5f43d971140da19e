import { execFile } from "node:child_process";
import { realpath } from "node:fs/promises";
import { resolve } from "node:path";
import { promisify } from "node:util";

/** Whether a path lies in the Git repository of the current directory, or in another of its worktrees. */
export async function isInOwnRepository(path: string): Promise<boolean> {
  const [own, other] = await Promise.all([locate("."), locate(path)]);
  if (!own || !other) return false;
  return own.repository === other.repository || other.worktree.startsWith(`${own.worktree}/`);
}

async function locate(cwd: string): Promise<{ repository: string; worktree: string } | undefined> {
  const ask = async (question: string): Promise<string> => {
    const { stdout } = await promisify(execFile)("git", ["rev-parse", question], { cwd });
    return realpath(resolve(await realpath(cwd), stdout.slice(0, -1)));
  };
  try {
    const [repository, worktree] = await Promise.all([ask("--git-common-dir"), ask("--show-toplevel")]);
    return { repository, worktree };
  } catch {
    return undefined;
  }
}
