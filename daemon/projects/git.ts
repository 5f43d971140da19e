// Which repository, worktrees and branch a directory has. These run in the daemon itself, so they ask git little.
import { realpath } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { branchInRebase, branchNamed, gitFolderAt, REFTABLE_BRANCH, readNote } from "./git-folder.js";
import { Git } from "./run-git.js";

/** The reason that a worktree is locked with until it is whole. */
export const BEING_MADE: string = "Troupe is making this worktree";

/** One entry of `git worktree list`. */
export interface Checkout {
  readonly path: string;
  readonly branch: string;
  readonly head: string;
  readonly main: boolean;
  readonly missing: boolean;
  readonly lockReason: string | undefined;
}

/** Git's answer, or "" if `directory` is in no repository that it will read. */
function ask(directory: string, ...args: string[]): Promise<string> {
  return Git.forReading(directory)
    .text(...args)
    .catch(() => "");
}

/** The folder that stands for the repository around `directory`: its main worktree, else the bare repository. */
export async function repositoryRoot(directory: string): Promise<string | undefined> {
  const common = await ask(directory, "rev-parse", "--path-format=absolute", "--git-common-dir");
  if (!common.startsWith("/")) return undefined;
  const isOwn = async (path: string): Promise<boolean> =>
    (await realpath(gitFolderAt(path) ?? "/")) === (await realpath(common));
  // The usual layout, and that of a hidden bare repository with its worktrees beside it.
  if (basename(common).startsWith(".") && (await isOwn(dirname(common)))) return realpath(dirname(common));
  // A submodule's repository lies elsewhere and names its worktree. One made with --separate-git-dir does not.
  for (const from of [directory, common]) {
    const top = await ask(from, "rev-parse", "--show-toplevel");
    if (top && (await isOwn(top))) return realpath(top);
  }
  return realpath(common);
}

/** The worktrees of the repository whose root `git` runs in, the main one first. A bare one is left out. */
export async function checkoutsOf(git: Git): Promise<Checkout[]> {
  const entries = (await git.text("worktree", "list", "--porcelain", "-z")).split("\0\0").slice(0, -1);
  const checkouts = entries.map(async (entry, index) => {
    const lines = entry.split("\0");
    const field = (name: string): string | undefined =>
      lines.find((line) => line.split(" ", 1)[0] === name)?.slice(name.length + 1);
    // For a submodule, git lists the repository's folder in place of its main worktree.
    const listed = index === 0 ? git.directory : (field("worktree") ?? "");
    const path = await realpath(listed).catch(() => listed);
    const gitFolder = gitFolderAt(path);
    if (index === 0 && (field("bare") !== undefined || !gitFolder)) return [];
    const branch =
      field("branch")?.replace("refs/heads/", "") ?? (gitFolder ? branchInRebase(gitFolder) : "");
    const head = field("HEAD")?.replace(/^0+$/, "") ?? "";
    return [{ path, branch, head, main: index === 0, missing: !gitFolder, lockReason: field("locked") }];
  });
  return (await Promise.all(checkouts)).flat();
}

/** The worktrees in which a session can start. */
export async function worktreesOf(root: string): Promise<Checkout[]> {
  const all = await checkoutsOf(Git.forReading(root)).catch(() => []);
  return all.filter(({ missing, lockReason }) => !missing && lockReason !== BEING_MADE);
}

/** The branch that HEAD in a Git folder names, or "". */
export async function branchIn(gitFolder: string): Promise<string> {
  const branch = branchNamed(readNote(join(gitFolder, "HEAD")));
  if (branch === REFTABLE_BRANCH) return ask(gitFolder, "branch", "--show-current");
  return branch ?? branchInRebase(gitFolder);
}
