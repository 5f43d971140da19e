import { type ReactElement, type SyntheticEvent, useEffect, useState } from "react";
import {
  MergeOutcome,
  type MergeWorktreeResponse,
  type Worktree,
} from "../../proto/gen/troupe/v1/worktree_pb.js";
import type { Workspace } from "../tabs/workspace.js";
import { Refusal } from "./refusal.js";
import { useCall } from "./use-call.js";
import { count } from "./wording.js";

interface MergeProps {
  readonly workspace: Workspace;
  readonly projectId: string;
  readonly worktree: Worktree;
  /** The worktree as the diff shows it. Nothing else is merged. */
  readonly reviewed: Worktree;
  onMerged(): void;
  onRemove(): void;
  onCancel(): void;
}

function takeFocus(control: HTMLElement | null): void {
  control?.focus();
}

/** Tries the merge without changing anything, says how it would go, and makes it on request. */
export function MergePanel({
  workspace,
  projectId,
  worktree,
  reviewed,
  onMerged,
  onRemove,
  onCancel,
}: MergeProps): ReactElement {
  const { value: trial, error, busy, run: attempt } = useCall<MergeWorktreeResponse>(workspace);
  const merge = useCall<MergeWorktreeResponse>(workspace);
  const [commitMessage, setCommitMessage] = useState("");
  const { path, baseHead } = worktree;
  const { revision: expectedRevision, changedFiles = 0, ahead = 0 } = reviewed.status ?? {};
  const done = merge.value;
  // A base that has moved may give another outcome.
  useEffect(() => {
    const request = { projectId, worktree: path, expectedRevision, commitMessage: "Draft", dryRun: true };
    if (!done) void attempt((client) => client.mergeWorktree(request));
  }, [attempt, projectId, path, expectedRevision, baseHead, done]);

  const submit = async (event: SyntheticEvent): Promise<void> => {
    event.preventDefault();
    const request = { projectId, worktree: path, expectedRevision, commitMessage };
    if (await merge.run((client) => client.mergeWorktree(request))) onMerged();
  };
  const close = (
    <button type="button" className="button" onClick={onCancel} ref={done && takeFocus}>
      {done ? "Keep it" : "Cancel"}
    </button>
  );

  if (done) {
    return (
      <div className="review-band row">
        <p role="status">
          Merged into {done.into}, which is now at <code>{done.newHead.slice(0, 8)}</code>.
        </p>
        {close}
        {!worktree.main && (
          <button type="button" className="button" onClick={onRemove}>
            Remove the worktree…
          </button>
        )}
      </div>
    );
  }
  const ready = trial && !error && trial.outcome !== MergeOutcome.UP_TO_DATE;
  const work = [
    ahead > 0 && count(ahead, "commit"),
    changedFiles > 0 && count(changedFiles, "uncommitted file"),
  ];
  const how = trial?.outcome === MergeOutcome.FAST_FORWARD ? "a fast-forward" : "a merge commit";
  const outlook = ready
    ? `${work.filter(Boolean).join(" and ")} will go into ${trial.into} with ${how}. There are no conflicts.`
    : trial && `${trial.into} has all of this already.`;
  return (
    <form className="review-band fields" aria-label="Merge" onSubmit={submit}>
      <Refusal workspace={workspace} projectId={projectId} error={error ?? merge.error} />
      {ready && changedFiles > 0 && (
        <label>
          Commit message for the uncommitted files
          <input
            ref={takeFocus}
            required
            pattern=".*\S.*"
            value={commitMessage}
            onChange={({ target }) => setCommitMessage(target.value)}
          />
        </label>
      )}
      <div className="row">
        <p role="status">{error ? "" : outlook || "Checking for conflicts…"}</p>
        {close}
        {ready && (
          <button type="submit" className="button primary" disabled={busy || merge.busy}>
            {changedFiles > 0 ? "Commit and merge" : `Merge into ${trial.into}`}
          </button>
        )}
      </div>
    </form>
  );
}
