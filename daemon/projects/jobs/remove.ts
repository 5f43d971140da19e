import { createHash } from "node:crypto";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { create } from "@bufbuild/protobuf";
import { refusal } from "../../../proto/errors.js";
import { ErrorReason } from "../../../proto/gen/troupe/v1/errors_pb.js";
import {
  type RemovalRisks,
  RemovalRisksSchema,
  type Worktree,
} from "../../../proto/gen/troupe/v1/worktree_pb.js";
import { isInside } from "../../../proto/paths.js";
import { commonFolder, gitFolderAt, readNote } from "../git-folder.js";
import { Git } from "../run-git.js";
import { Repository, type Where } from "./repository.js";
import { changesIn, ignoredIn, operationIn, revisionOf } from "./status.js";

const MAX_LISTED: number = 100;

/** A live session, and the directories that it started in and is in. */
export interface Occupant {
  readonly id: string;
  readonly directories: readonly string[];
}

export interface Assessment {
  readonly worktree: Worktree;
  readonly risks: RemovalRisks;
  /** All the sessions to stop, of which `risks` lists only the first. */
  readonly sessionIds: string[];
}

export async function assessRemoval(
  where: Where,
  name: string,
  deleteBranch: boolean,
  occupants: readonly Occupant[],
): Promise<Assessment> {
  const repository = await Repository.read(where);
  const worktree = await repository.find(name);
  const { path, branch, base, lockReason } = worktree;
  if (worktree.main)
    throw refusal(ErrorReason.INVALID_REQUEST, `${path} is the main worktree, which cannot be removed`);
  const inner = (await repository.worktrees()).find(
    (other) => other.path !== path && isInside(other.path, path),
  );
  if (inner && !inner.missing)
    throw refusal(
      ErrorReason.INVALID_REQUEST,
      `${path} holds the worktree ${inner.path}. Remove that one first`,
    );

  const git = worktree.missing ? undefined : await Git.forFiles(path, where.environment);
  const [changes, ignored, submodules] = git
    ? await Promise.all([changesIn(git), ignoredIn(git), submodulesIn(git)])
    : [[], [], []];
  const range = unmergedRange(worktree);
  const unmerged = worktree.head
    ? Number(await repository.git.text("rev-list", "--count", ...range, "--"))
    : 0;
  const sessionIds = occupants
    .filter(({ directories }) => directories.some((at) => isInside(at, path)))
    .map(({ id }) => id);
  const operation = operationIn(path);
  const fate = branch && !deleteBranch ? `will be left only on the branch ${branch}` : "will be lost";
  const reasons = [
    changes.length > 0 && `${count(changes.length, "uncommitted file")} will be lost.`,
    unmerged > 0 &&
      `${count(unmerged, "commit")} that ${worktree.baseHead ? `${base} lacks` : "no other branch has"} ${fate}.`,
    sessionIds.length > 0 && `${count(sessionIds.length, "live session")} will be stopped.`,
    submodules.length > 0 &&
      `${count(submodules.length, "submodule")} will be deleted, with any work that was not pushed from there.`,
    operation !== "" && `An unfinished ${operation} will be lost.`,
    lockReason !== undefined && `It is locked${lockReason ? `: ${lockReason.slice(0, 200)}` : ""}.`,
  ].filter((reason) => reason !== false);
  const seen = JSON.stringify([path, deleteBranch, reasons, revisionOf(worktree, changes), sessionIds]);
  const risks = create(RemovalRisksSchema, {
    consent: reasons.length > 0 ? createHash("sha256").update(seen).digest("hex").slice(0, 16) : "",
    reasons,
    uncommittedFiles: changes.slice(0, MAX_LISTED).map((change) => change.path),
    totalUncommittedFiles: changes.length,
    unmergedCommits: unmerged > 0 ? await repository.log(...range) : [],
    totalUnmergedCommits: unmerged,
    sessionIds: sessionIds.slice(0, MAX_LISTED),
    submodules: submodules.slice(0, MAX_LISTED),
    ignoredFiles: ignored.slice(0, MAX_LISTED),
  });
  return { worktree, risks, sessionIds };
}

/** Without `force`, git checks once more that nothing is uncommitted. */
export async function removeWorktree(
  where: Where,
  worktree: Worktree,
  deleteBranch: boolean,
  force: boolean,
): Promise<void> {
  const git = Git.forChanges(where.root, where.environment);
  const { path, branch, missing } = worktree;
  if (missing && existsSync(path)) forget(where.root, path);
  // The second --force overrides a lock.
  else await git.text("worktree", "remove", ...(force ? ["--force", "--force"] : []), "--", path);
  if (deleteBranch && branch && worktree.head) await git.text("branch", "--delete", "--force", "--", branch);
}

/**
 * Drops the record of a worktree whose folder now holds something else, and leaves that folder alone.
 * Git removes no such worktree, and `git worktree prune` would drop every other missing one too.
 */
function forget(root: string, path: string): void {
  const records = join(commonFolder(gitFolderAt(root) ?? root), "worktrees");
  for (const record of readdirSync(records).map((name) => join(records, name))) {
    if (resolve(record, readNote(join(record, "gitdir"))) === join(path, ".git"))
      rmSync(record, { recursive: true });
  }
}

function unmergedRange({ head, baseHead, branch }: Worktree): string[] {
  if (baseHead) return [head, `^${baseHead}`];
  return [head, "--not", ...(branch ? [`--exclude=${branch}`] : []), "--branches", "--remotes", "--tags"];
}

/** Those that are checked out, or else those whose repositories are still kept with the worktree. */
async function submodulesIn(git: Git): Promise<string[]> {
  const links = (await git.fields("ls-files", "--stage", "-z")).filter((entry) =>
    entry.startsWith("160000 "),
  );
  const paths = links.map((entry) => entry.slice(entry.indexOf("\t") + 1));
  const present = paths.filter((path) => existsSync(join(git.directory, path, ".git")));
  const kept = join(gitFolderAt(git.directory) ?? git.directory, "modules");
  return present.length === 0 && existsSync(kept) ? readdirSync(kept) : present;
}

function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}
