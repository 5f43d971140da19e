import type { Worktree } from "../../proto/gen/troupe/v1/worktree_pb.js";

export function nameOf({ branch, head }: Worktree): string {
  return branch || `detached at ${head.slice(0, 8)}`;
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** What needs attention, or "". */
export function troubleOf({ missing, status }: Worktree): string {
  if (missing) return "missing";
  if (status?.failure) return "unreadable";
  if (status?.conflictedFiles) return count(status.conflictedFiles, "conflict");
  return status?.operation ? `in a ${status.operation}` : "";
}

/** All of the status, for those who cannot see the row's symbols. */
export function summaryOf(worktree: Worktree): string {
  const { status, base, standalone } = worktree;
  return [
    troubleOf(worktree),
    status?.changedFiles && count(status.changedFiles, "changed file"),
    status?.ahead && `${status.ahead} ahead of ${base}`,
    status?.behind && `${status.behind} behind ${base}`,
    standalone && "standalone",
  ]
    .filter(Boolean)
    .join(", ");
}
