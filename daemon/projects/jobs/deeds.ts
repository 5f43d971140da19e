// What the ledger says of a change to a repository.
import { RecordKind } from "../../../proto/gen/troupe/v1/ledger_pb.js";
import { MergeOutcome, type Worktree } from "../../../proto/gen/troupe/v1/worktree_pb.js";
import type { Deed } from "../../ledger/ledger.js";
import type { Jobs } from "./catalog.js";

/** Who asked for a change, and when. */
export type Asker = Pick<Deed, "cause" | "time" | "projectId">;

type Change = readonly [kind: RecordKind, worktree: Worktree | undefined, text: string];

/** Each gives undefined if its job has changed nothing. */
const CHANGE_OF: {
  readonly [Name in keyof Jobs]?: (
    args: Parameters<Jobs[Name]>,
    result: Awaited<ReturnType<Jobs[Name]>>,
  ) => Change | undefined;
} = {
  createWorktree: (_args, { worktree, created }) =>
    created ? [RecordKind.CREATE_WORKTREE, worktree, worktree.branch] : undefined,
  mergeWorktree: ([, { dryRun }], { worktree, into, oldHead, newHead, outcome }) => {
    if (dryRun || outcome === MergeOutcome.UP_TO_DATE) return undefined;
    const range = `${oldHead.slice(0, 12)}..${newHead.slice(0, 12)}`;
    return [RecordKind.MERGE, worktree, `${worktree?.branch || worktree?.head} into ${into} (${range})`];
  },
  removeWorktree: ([, worktree, deleteBranch]) => [
    RecordKind.REMOVE_WORKTREE,
    worktree,
    `${worktree.branch || worktree.path}${deleteBranch ? ", with its branch" : ""}`,
  ],
};

export function deedOf(
  asker: Asker,
  name: keyof Jobs,
  args: readonly unknown[],
  result: unknown,
): Deed | undefined {
  const change = CHANGE_OF[name]?.(args as never, result as never);
  if (!change) return undefined;
  const [kind, worktree, text] = change;
  const { path = "", branch = "", head = "" } = worktree ?? {};
  return { ...asker, kind, text, sessionId: "", directory: path, head: { worktree: path, branch, head } };
}
