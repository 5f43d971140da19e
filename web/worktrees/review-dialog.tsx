import { GitMerge, Pin, SquareTerminal, Trash2, X } from "lucide-react";
import { type ReactElement, useCallback, useEffect, useState } from "react";
import type {
  DiffWorktreeResponse,
  ListBranchesResponse,
  Worktree,
} from "../../proto/gen/troupe/v1/worktree_pb.js";
import { useStore } from "../store.js";
import type { Workspace } from "../tabs/workspace.js";
import { closeDialog, Dialog } from "../ui/dialog.js";
import { IconButton } from "../ui/icon-button.js";
import { DiffView } from "./diff-view.js";
import { lists } from "./lists.js";
import { MergePanel } from "./merge-panel.js";
import { openTerminal } from "./open.js";
import { Refusal } from "./refusal.js";
import { RemovePanel } from "./remove-panel.js";
import { useCall } from "./use-call.js";
import { nameOf, summaryOf } from "./wording.js";

interface ReviewProps {
  readonly workspace: Workspace;
  readonly projectId: string;
  readonly path: string;
}

/** What a worktree has changed, and what to do with it. The diff never changes under the reader. */
export function ReviewDialog({ workspace, projectId, path }: ReviewProps): ReactElement {
  const worktree = useStore(lists, (all) => all[projectId]?.worktrees.find((other) => other.path === path));
  return (
    <Dialog label={`Review ${worktree ? nameOf(worktree) : path}`} className="worktree-dialog review">
      {worktree ? (
        <Review workspace={workspace} projectId={projectId} worktree={worktree} />
      ) : (
        <div className="review-head">
          <h2>This worktree has been removed.</h2>
          <IconButton icon={X} label="Close" onClick={closeDialog} />
        </div>
      )}
    </Dialog>
  );
}

function Review({
  workspace,
  projectId,
  worktree,
}: Omit<ReviewProps, "path"> & { worktree: Worktree }): ReactElement {
  const { path, branch, base, main, missing, standalone, status } = worktree;
  const { readOnly } = workspace.services.connection;
  const [panel, setPanel] = useState<"merge" | "remove" | undefined>(
    missing && !readOnly ? "remove" : undefined,
  );
  const [uncommittedOnly, setUncommittedOnly] = useState(false);
  const { value: diff, error, busy, run } = useCall<DiffWorktreeResponse>(workspace);
  const { value: branches, run: list } = useCall<ListBranchesResponse>(workspace);
  const update = useCall(workspace);
  const request = { projectId, worktree: path };
  const load = useCallback(
    () => void run((client) => client.diffWorktree({ projectId, worktree: path, uncommittedOnly })),
    [run, projectId, path, uncommittedOnly],
  );
  // Another base gives another diff.
  useEffect(() => (missing ? undefined : load()), [load, missing, base]);
  useEffect(() => void list((client) => client.listBranches({ projectId })), [list, projectId]);

  const shown = diff?.worktree?.status?.revision;
  // The list may lag behind the diff, so only a status that came after the diff makes it stale.
  const [atLoad, setAtLoad] = useState({ diff, revision: status?.revision });
  if (atLoad.diff !== diff) setAtLoad({ diff, revision: status?.revision });
  const stale = diff && status && status.revision !== shown && status.revision !== atLoad.revision;
  const bases = new Set(
    [base, ...(branches?.local ?? []), ...(branches?.remote ?? [])].filter((name) => name !== branch),
  );
  const toggle = (which: typeof panel) => () => setPanel(panel === which ? undefined : which);
  const shared = { workspace, projectId, worktree, onCancel: () => setPanel(undefined) };

  return (
    <>
      <div className="review-head">
        {/* It takes the first focus, so that an arrow key cannot change the base. */}
        <h2 className="clipped" tabIndex={-1}>
          {nameOf(worktree)}
        </h2>
        <label className="choice quiet">
          Base
          <select
            value={base}
            disabled={!branch || readOnly}
            onChange={({ target: { value } }) =>
              update.run((client) => client.updateWorktree({ ...request, base: value }))
            }
          >
            {[...bases].map((name) => (
              <option key={name} value={name}>
                {name || "none"}
              </option>
            ))}
          </select>
        </label>
        <div className="review-actions" data-writes>
          <IconButton
            labelled
            icon={SquareTerminal}
            label="Terminal"
            disabled={missing}
            onClick={() => openTerminal(workspace, projectId, path)}
          />
          {!main && branch && (
            <IconButton
              labelled
              icon={Pin}
              label="Keep standalone"
              hint="a line of work of its own, which is not merged"
              aria-pressed={standalone}
              onClick={() =>
                update.run((client) => client.updateWorktree({ ...request, standalone: !standalone }))
              }
            />
          )}
          {(!main || branches?.local.includes(base)) && (
            <IconButton
              labelled
              icon={GitMerge}
              label="Merge…"
              disabled={missing || standalone || !diff}
              aria-expanded={panel === "merge"}
              onClick={toggle("merge")}
            />
          )}
          {!main && (
            <IconButton
              labelled
              icon={Trash2}
              label="Remove…"
              aria-expanded={panel === "remove"}
              onClick={toggle("remove")}
            />
          )}
        </div>
        <IconButton icon={X} label="Close" onClick={closeDialog} />
        <p className="quiet clipped" title={path}>
          {[summaryOf(worktree), path].filter(Boolean).join(" · ")}
        </p>
      </div>
      <Refusal
        workspace={workspace}
        projectId={projectId}
        error={update.error ?? (missing ? undefined : error)}
      />
      {panel === "merge" && diff?.worktree && !standalone && (
        <MergePanel
          {...shared}
          reviewed={diff.worktree}
          onMerged={load}
          onRemove={() => setPanel("remove")}
        />
      )}
      {panel === "remove" && <RemovePanel {...shared} />}
      <div role="status">
        {stale && !missing && (
          <p className="review-band row">
            The worktree has changed since this diff was made.
            <button type="button" className="button" disabled={busy} onClick={load}>
              Refresh
            </button>
          </p>
        )}
      </div>
      {missing && <p className="review-empty">This worktree’s folder is gone. Its branch is still there.</p>}
      {!missing && !diff && !error && <p className="review-empty">Comparing…</p>}
      {!missing && diff && (
        <DiffView
          workspace={workspace}
          request={{ ...request, uncommittedOnly }}
          diff={diff}
          busy={busy}
          onRefresh={load}
          onScope={setUncommittedOnly}
        />
      )}
    </>
  );
}
