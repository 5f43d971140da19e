import {
  type DiffWorktreeResponse,
  FileChangeSchema,
  type FileDiff,
  type RemovalRisks,
  type Worktree,
} from "../../../proto/gen/troupe/v1/worktree_pb.js";
import { enumName } from "../arguments.js";
import { note, plain, printTable, write } from "../print.js";

/** Two names for each, within what one request takes. */
const FILES_AT_ONCE: number = 200;

export function printWorktrees(worktrees: readonly Worktree[]): Promise<void> {
  const rows = worktrees.map((worktree) => {
    const { branch, head, base, baseHead, path, missing, status } = worktree;
    const known = status && !status.failure ? status : undefined;
    const apart = known && baseHead ? [known.ahead, known.behind] : ["-", "-"];
    const changed = known && !missing ? known.changedFiles : "-";
    return [branch || `(${head.slice(0, 8)})`, base || "-", changed, ...apart, remarks(worktree), path].map(
      String,
    );
  });
  for (const { path, status } of worktrees) if (status?.failure) note(`${path}: ${status.failure}`);
  return printTable([["BRANCH", "BASE", "CHANGED", "AHEAD", "BEHIND", "NOTES", "PATH"], ...rows]);
}

function remarks({ main, missing, standalone, lockReason, status }: Worktree): string {
  const locked = lockReason !== undefined;
  const flags = Object.entries({ main, missing, standalone, locked, conflicts: status?.conflictedFiles });
  return [...flags.map(([name, on]) => on && name), status?.operation].filter(Boolean).join(",") || "-";
}

export async function printStat(diff: DiffWorktreeResponse): Promise<void> {
  await printTable(
    diff.files.map(({ change, binary, additions, deletions, oldPath, path }) => [
      enumName(FileChangeSchema, change),
      binary ? "binary" : `+${additions} -${deletions}`,
      oldPath ? `${oldPath} -> ${path}` : path,
    ]),
  );
  noteUnlisted(diff);
}

/** Prints every file's patch, and asks again for those that did not fit. What stays out fails the command. */
export async function printPatches(
  diff: DiffWorktreeResponse,
  ask: (paths: string[]) => Promise<DiffWorktreeResponse>,
): Promise<void> {
  let fetched: readonly FileDiff[] = [];
  for (const [index, listed] of diff.files.entries()) {
    const better = (): FileDiff => fetched.find(({ path }) => path === listed.path) ?? listed;
    // First with the next ones, then with a whole reply to itself.
    for (const count of [FILES_AT_ONCE, 1]) {
      if (!listed.truncated || !better().truncated) break;
      const wanted = diff.files.slice(index, index + count).filter(({ truncated }) => truncated);
      fetched = (await ask(wanted.flatMap(({ path, oldPath }) => [path, oldPath].filter(Boolean)))).files;
    }
    const { patch, truncated, path } = better();
    // A file's contents must not steer the terminal. In a pipe they stay exact, for git apply.
    await write(process.stdout.isTTY ? patch.replace(/[^\t\n]+/g, plain) : patch);
    if (truncated) incomplete(`the patch of ${path} is too long, and was cut`);
  }
  noteUnlisted(diff);
}

function noteUnlisted({ files, totalFiles }: DiffWorktreeResponse): void {
  if (totalFiles > files.length)
    incomplete(`${totalFiles - files.length} more files changed. Name a folder to see them`);
}

function incomplete(message: string): void {
  note(message);
  process.exitCode = 1;
}

export function describeRisks(risks: RemovalRisks | undefined): string[] {
  if (!risks) return [];
  const list = (heading: string, items: readonly string[], total: number = items.length): string[] => {
    const more = total > items.length ? [`and ${total - items.length} more`] : [];
    return total > 0 ? [`${heading}:`, ...[...items, ...more].map((item) => `  ${item}`)] : [];
  };
  const commits = risks.unmergedCommits.map(({ id, subject }) => `${id.slice(0, 8)} ${subject}`);
  return [
    ...(risks.reasons.length > 0 ? risks.reasons : ["No work is at risk."]),
    ...list("Uncommitted files", risks.uncommittedFiles, risks.totalUncommittedFiles),
    ...list("Unmerged commits", commits, risks.totalUnmergedCommits),
    ...list("Live sessions", risks.sessionIds),
    ...list("Submodules", risks.submodules),
    ...list("Ignored files, which are deleted too", risks.ignoredFiles),
  ].map(plain);
}
