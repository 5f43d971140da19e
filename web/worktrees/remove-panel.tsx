import { type ReactElement, useCallback, useEffect, useState } from "react";
import type { RemoveWorktreeResponse, Worktree } from "../../proto/gen/troupe/v1/worktree_pb.js";
import { useStore } from "../store.js";
import { labelOf } from "../tabs/session-facts.js";
import type { Workspace } from "../tabs/workspace.js";
import { closeDialog } from "../ui/dialog.js";
import { panels } from "../ui/panels.js";
import { subject } from "./open.js";
import { Items, Refusal } from "./refusal.js";
import { useCall } from "./use-call.js";
import { nameOf } from "./wording.js";

interface RemoveProps {
  readonly workspace: Workspace;
  readonly projectId: string;
  readonly worktree: Worktree;
  onCancel(): void;
}

/** Says what a removal would lose. The button agrees to exactly that. */
export function RemovePanel({ workspace, projectId, worktree, onCancel }: RemoveProps): ReactElement {
  const { path, branch, head } = worktree;
  const sessions = useStore(workspace.services.catalog, (catalog) => catalog.sessions);
  const [deleteBranch, setDeleteBranch] = useState(false);
  const { value: trial, error, busy, run } = useCall<RemoveWorktreeResponse>(workspace);
  const removal = useCall<RemoveWorktreeResponse>(workspace);
  const assess = useCallback(
    () =>
      void run((client) => client.removeWorktree({ projectId, worktree: path, deleteBranch, dryRun: true })),
    [run, projectId, path, deleteBranch],
  );
  useEffect(assess, [assess]);

  const risks = trial?.risks;
  const remove = async (): Promise<void> => {
    const request = { projectId, worktree: path, deleteBranch, consent: risks?.consent };
    if (!(await removal.run((client) => client.removeWorktree(request)))) {
      assess();
      return;
    }
    if (panels.get().dialog === "worktree" && subject.get().path === path) closeDialog();
    const fate = deleteBranch ? `, and its branch, which was at ${head.slice(0, 12)}` : "";
    workspace.say({ text: `Removed the worktree ${nameOf(worktree)}${fate}.` });
  };
  const groups: [string, string[], number?][] = risks
    ? [
        ["Uncommitted files", risks.uncommittedFiles, risks.totalUncommittedFiles],
        [
          "Unmerged commits",
          risks.unmergedCommits.map(({ id, subject }) => `${id.slice(0, 8)} ${subject}`),
          risks.totalUnmergedCommits,
        ],
        ["Live sessions", risks.sessionIds.map((id) => `${id.slice(0, 8)} ${labelOf(sessions.get(id))}`)],
        ["Submodules", risks.submodules],
        ["Ignored files, which are deleted too", risks.ignoredFiles],
      ]
    : [];

  return (
    <section className="review-band fields" aria-label="Remove">
      <Refusal workspace={workspace} projectId={projectId} error={error ?? removal.error} />
      <p role="status" className={risks?.consent ? "at-risk" : undefined}>
        {risks ? risks.reasons.join(" ") || "No work is at risk." : !error && "Checking what would be lost…"}
      </p>
      <div className="groups">
        {groups
          .filter(([, items]) => items.length > 0)
          .map(([label, items, total]) => (
            <div key={label}>
              <h3>{label}</h3>
              <Items label={label} items={items} total={total} />
            </div>
          ))}
      </div>
      <div className="row">
        {branch && (
          <label className="choice">
            <input type="checkbox" checked={deleteBranch} onChange={() => setDeleteBranch(!deleteBranch)} />
            Delete the branch too
          </label>
        )}
        <button type="button" className="button" onClick={onCancel}>
          Cancel
        </button>
        <button
          type="button"
          className="button primary danger"
          disabled={!risks || busy || removal.busy || Boolean(error)}
          onClick={remove}
        >
          {risks?.consent ? "Remove anyway" : "Remove"}
        </button>
      </div>
    </section>
  );
}
