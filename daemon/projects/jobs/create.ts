import { accessSync, constants, existsSync, lstatSync, mkdirSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { errorMessage, refusal } from "../../../proto/errors.js";
import { ErrorReason } from "../../../proto/gen/troupe/v1/errors_pb.js";
import type { Worktree } from "../../../proto/gen/troupe/v1/worktree_pb.js";
import { BEING_MADE } from "../git.js";
import { gitFolderAround, gitFolderAt } from "../git-folder.js";
import { checkBranchName, resolveBase } from "./names.js";
import { checkPresent, HEADS, noteKey, Repository, type Where } from "./repository.js";

/** A folder's name holds 255 bytes, and a character takes up to four. */
const MAX_FOLDER_CHARS: number = 60;

export interface Wish {
  readonly branch: string;
  readonly base?: string | undefined;
}

export interface Notes {
  readonly base?: string | undefined;
  readonly standalone?: boolean | undefined;
}

/**
 * Returns the worktree of a branch, after making it if need be. It is locked as BEING_MADE until it is whole,
 * and is neither listed nor entered meanwhile. It goes in `spare` if there is no place beside the repository.
 */
export async function createWorktree(
  where: Where,
  { branch, base }: Wish,
  spare: string,
): Promise<{ worktree: Worktree; created: boolean }> {
  await finishWorktrees(where);
  const repository = await Repository.read(where);
  await checkBranchName(repository, branch);
  const chosen = base ? await resolveBase(repository, base) : undefined;
  const worktrees = await repository.worktrees();
  const existing = worktrees.find((worktree) => worktree.branch === branch);
  if (existing) {
    checkPresent(existing);
    return { worktree: existing, created: false };
  }

  const git = repository.changing();
  const [exists] = await repository.commitsOf([HEADS + branch]);
  const from = exists ? chosen : (chosen ?? (await resolveBase(repository, repository.mainBranch || "HEAD")));
  const path = freePath(folderFor(repository, spare), branch, worktrees);
  if (!exists && from) {
    const remote = await remoteBranch(repository, branch);
    await git.text("branch", remote ? "--track" : "--no-track", "--", branch, remote ?? from.commit);
  }
  try {
    if (from && from.ref !== HEADS + branch) await git.text("config", noteKey(branch, "base"), from.ref);
    await git.text("worktree", "add", "--lock", `--reason=${BEING_MADE}`, "--", path, branch);
  } catch (error) {
    if (!gitFolderAt(path)) {
      if (!exists) await git.text("branch", "--delete", "--force", "--", branch);
      throw error;
    }
    // Git keeps the worktree when only the post-checkout hook fails.
    await git.text("worktree", "unlock", "--", path);
    throw refusal(ErrorReason.GIT_FAILED, `${path} was made, but its hook failed. ${errorMessage(error)}`);
  }
  await git.text("worktree", "unlock", "--", path);
  return { worktree: await (await Repository.read(where)).find(branch), created: true };
}

/** Completes what a power cut left half made. Nobody was given these worktrees, so they hold no work. */
export async function finishWorktrees(where: Where): Promise<void> {
  const repository = await Repository.read(where);
  for (const { path, branch } of repository.unfinished) {
    const gitFolder = gitFolderAt(path);
    if (gitFolder && branch) {
      rmSync(join(gitFolder, "index.lock"), { force: true });
      await repository.changing(path).text("reset", "--hard", "--no-recurse-submodules");
    }
    // One that got no further than its name shows as missing, and can be removed.
    await repository.changing().text("worktree", "unlock", "--", path);
  }
}

export async function updateWorktree(
  where: Where,
  name: string,
  { base, standalone }: Notes,
): Promise<Worktree> {
  const repository = await Repository.read(where);
  const { branch, path } = await repository.find(name);
  if (!branch)
    throw refusal(ErrorReason.INVALID_REQUEST, `${path} is on no branch. Check one out there first`);
  const git = repository.changing();
  if (base !== undefined) {
    const { ref } = await resolveBase(repository, base);
    if (ref === HEADS + branch)
      throw refusal(ErrorReason.INVALID_REQUEST, `${branch} cannot be its own base`);
    await git.text("config", noteKey(branch, "base"), ref);
  }
  if (standalone !== undefined) await git.text("config", noteKey(branch, "standalone"), String(standalone));
  return (await Repository.read(where)).find(path);
}

/** The remote-tracking branch of this name, if exactly one remote has it, or the one that Git is told to prefer. */
async function remoteBranch({ git, config }: Repository, branch: string): Promise<string | undefined> {
  const listed = await git.text("for-each-ref", "--format=%(refname)", `refs/remotes/*/${branch}`);
  const refs = listed.split("\n").filter(Boolean);
  const preferred = `refs/remotes/${config.get("checkout.defaultremote") ?? "origin"}/${branch}`;
  return refs.length === 1 ? refs[0] : refs.find((ref) => ref === preferred);
}

/** A folder that no checkout holds, so that none gets untracked files. */
function folderFor({ where: { root }, config }: Repository, spare: string): string {
  const chosen = config.get("troupe.worktrees");
  if (chosen) return resolve(root, chosen.replace(/^~(?=\/)/, process.env.HOME ?? "~"));
  if (gitFolderAt(root) && config.get("core.bare") === "true") return root;
  const beside = join(dirname(root), `${basename(root).replace(/\.git$/, "")}.worktrees`);
  if (!gitFolderAround(dirname(root)) && isWritable(existsSync(beside) ? beside : dirname(root)))
    return beside;
  mkdirSync(spare, { recursive: true });
  return spare;
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** The branch's name made safe to type in a shell, and numbered if that is taken. */
function freePath(folder: string, branch: string, worktrees: readonly Worktree[]): string {
  const letters = [...branch.replace(/[^\p{L}\p{M}\p{N}_.]+/gu, "-").replace(/^[-.]+|-$/g, "")];
  const name = letters.slice(0, MAX_FOLDER_CHARS).join("") || "worktree";
  for (let number = 1; ; number++) {
    const path = join(folder, number === 1 ? name : `${name}-${number}`);
    try {
      if (!lstatSync(path, { throwIfNoEntry: false }) && !worktrees.some((other) => other.path === path))
        return path;
    } catch (error) {
      const hint = "Choose another place with: git config troupe.worktrees FOLDER";
      throw refusal(
        ErrorReason.PATH_TAKEN,
        `${folder} cannot hold worktrees (${errorMessage(error)}). ${hint}`,
      );
    }
  }
}
