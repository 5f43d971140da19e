import { createHash } from "node:crypto";
import { existsSync, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import { errorMessage } from "../../../proto/errors.js";
import {
  type Worktree,
  type WorktreeStatus,
  WorktreeStatusSchema,
} from "../../../proto/gen/troupe/v1/worktree_pb.js";
import { gitFolderAt } from "../git-folder.js";
import { Git } from "../run-git.js";
import type { Where } from "./repository.js";

/** Past this many changed files, only their names go into the revision. */
const MAX_STAMPED_FILES: number = 5000;

const OPERATIONS: Readonly<Record<string, string>> = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  BISECT_LOG: "bisect",
};

/** A file that differs from the worktree's last commit. */
export interface Change {
  readonly path: string;
  readonly untracked: boolean;
  readonly conflicted: boolean;
}

/** Looking into a submodule would run git there, under that repository's configuration. */
export async function changesIn(git: Git): Promise<Change[]> {
  const options = ["--untracked-files=all", "--ignore-submodules=dirty", "--no-renames", "--no-ahead-behind"];
  // The line for the branch is asked for because simple-git waits 50 ms after a command that prints nothing.
  const [, ...entries] = await git.fields("status", "--porcelain=v1", "-z", "--branch", ...options);
  return entries.map((entry) => ({
    path: entry.slice(3),
    untracked: entry.startsWith("??"),
    conflicted: /^(U.|.U|AA|DD)/.test(entry),
  }));
}

export function operationIn(path: string): string {
  const gitFolder = gitFolderAt(path);
  return (
    Object.entries(OPERATIONS).find(([name]) => gitFolder && existsSync(join(gitFolder, name)))?.[1] ?? ""
  );
}

export function revisionOf({ path, head }: Worktree, changes: readonly Change[]): string {
  const hash = createHash("sha256").update(head);
  for (const [index, change] of changes.entries())
    hash.update(`\0${change.path}\0${index < MAX_STAMPED_FILES ? stampOf(join(path, change.path)) : ""}`);
  return hash.digest("hex").slice(0, 16);
}

function stampOf(file: string): string {
  try {
    const { size, mtimeMs, mode } = lstatSync(file);
    return `${size} ${mtimeMs} ${mode}`;
  } catch {
    return "gone";
  }
}

export async function summarize(
  git: Git,
  worktree: Worktree,
  changes: readonly Change[],
): Promise<WorktreeStatus> {
  const { head, baseHead } = worktree;
  const apart = head && baseHead && head !== baseHead;
  const counts = apart
    ? await git.text("rev-list", "--left-right", "--count", `${head}...${baseHead}`, "--")
    : "";
  const [ahead = 0, behind = 0] = counts.split("\t").map(Number);
  return create(WorktreeStatusSchema, {
    changedFiles: changes.length,
    conflictedFiles: changes.filter(({ conflicted }) => conflicted).length,
    ahead,
    behind,
    operation: operationIn(worktree.path),
    revision: revisionOf(worktree, changes),
  });
}

/** One worktree that git cannot read must not hide the others, so its failure is part of its status. */
export async function readStatus({ root, environment }: Where, worktree: Worktree): Promise<WorktreeStatus> {
  try {
    if (!gitFolderAt(worktree.path)) return await summarize(Git.forReading(root, environment), worktree, []);
    const git = await Git.forFiles(worktree.path, environment);
    return await summarize(git, worktree, await changesIn(git));
  } catch (error) {
    return create(WorktreeStatusSchema, { failure: errorMessage(error) });
  }
}

/** Ignored files, and folders that are ignored whole, which end with a slash. */
export async function ignoredIn(git: Git): Promise<string[]> {
  const options = ["--ignored=matching", "--untracked-files=normal", "--ignore-submodules=all"];
  const entries = await git.fields("status", "--porcelain=v1", "-z", "--branch", "--no-renames", ...options);
  return entries.filter((entry) => entry.startsWith("!! ")).map((entry) => entry.slice(3));
}

/** The folders in which a change could alter a worktree's status, the shallowest first. Stops past `limit`. */
export async function foldersOf({ environment }: Where, path: string, limit: number): Promise<string[]> {
  const ignored = new Set(await ignoredIn(await Git.forFiles(path, environment)));
  const found = [""];
  for (const folder of found) {
    if (found.length > limit) break;
    try {
      const entries = readdirSync(join(path, folder), { withFileTypes: true });
      if (folder && entries.some(({ name }) => name === ".git")) continue;
      for (const entry of entries) {
        const name = `${folder}${entry.name}/`;
        if (entry.isDirectory() && entry.name !== ".git" && !ignored.has(name)) found.push(name);
      }
    } catch {
      // It has just been deleted, or may not be read. Git sees nothing in it either.
    }
  }
  return found.slice(0, limit + 1).map((folder) => join(path, folder.slice(0, -1)));
}
