import { realpath } from "node:fs/promises";
import { resolve } from "node:path";
import { simpleGit } from "simple-git";

/** Git's output without its final newline, or "" if `directory` is in no repository that git will read. */
async function ask(directory: string, ...args: string[]): Promise<string> {
  try {
    return (await simpleGit(directory).raw(args)).replace(/\n$/, "");
  } catch {
    return "";
  }
}

/** The main worktree of the repository that holds `directory`, if there is one. */
export async function repositoryRoot(directory: string): Promise<string | undefined> {
  const answer = await ask(directory, "rev-parse", "--show-toplevel", "--git-dir", "--git-common-dir");
  const [top, own = "", common = ""] = answer.split("\n");
  if (!top) return undefined;
  const linked = resolve(directory, own) !== resolve(directory, common);
  return linked ? (await worktreesOf(directory))[0] : realpath(top);
}

/** A repository's worktrees that exist, the main one first, with symlinks resolved. */
export async function worktreesOf(directory: string): Promise<string[]> {
  const listed = (await ask(directory, "worktree", "list", "--porcelain")).matchAll(/^worktree (.+)$/gm);
  const paths = await Promise.all(Array.from(listed, ([, path = ""]) => realpath(path).catch(() => "")));
  return paths.filter(Boolean);
}

/** The branch checked out in `directory`, or "" if there is none. */
export function branchOf(directory: string): Promise<string> {
  return ask(directory, "branch", "--show-current");
}
