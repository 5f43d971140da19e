import { type ReactElement, type SyntheticEvent, useEffect, useId, useRef, useState } from "react";
import type { CreateWorktreeResponse, ListBranchesResponse } from "../../proto/gen/troupe/v1/worktree_pb.js";
import { useStore } from "../store.js";
import type { Workspace } from "../tabs/workspace.js";
import { closeDialog, Dialog, DialogTitle } from "../ui/dialog.js";
import { Suggestions, VERBATIM } from "../ui/fields.js";
import { lists } from "./lists.js";
import { openTerminal } from "./open.js";
import { Refusal } from "./refusal.js";
import { useCall } from "./use-call.js";

export function CreateDialog({
  workspace,
  projectId,
}: {
  workspace: Workspace;
  projectId: string;
}): ReactElement {
  const project = useStore(workspace.services.catalog, ({ projects }) =>
    projects.find(({ id }) => id === projectId),
  );
  const worktrees = useStore(lists, (all) => all[projectId]?.worktrees);
  const { value: branches, run: list } = useCall<ListBranchesResponse>(workspace);
  const creation = useCall<CreateWorktreeResponse>(workspace);
  const [typed, setTyped] = useState("");
  const [base, setBase] = useState("");
  const [shell, setShell] = useState(true);
  const field = useRef<HTMLInputElement>(null);
  const id = useId();
  useEffect(() => {
    field.current?.focus();
    void list((client) => client.listBranches({ projectId }));
  }, [list, projectId]);

  const branch = typed.trim();
  const { local = [], remote = [], defaultBase = "" } = branches ?? {};
  const onRemote = remote.map((name) => name.slice(name.indexOf("/") + 1));
  const hint = (): string => {
    if (!branch) return "A new branch, or one that exists.";
    if (worktrees?.some((worktree) => worktree.branch === branch))
      return "This branch has a worktree, which is used.";
    if (local.includes(branch)) return "This branch exists, and is checked out as it is.";
    return onRemote.includes(branch)
      ? "This branch is checked out from its remote."
      : "A new branch, which starts at the base.";
  };
  const submit = async (event: SyntheticEvent): Promise<void> => {
    event.preventDefault();
    const made = await creation.run((client) =>
      client.createWorktree({ projectId, branch, base: base.trim() }),
    );
    // If the dialog was closed meanwhile, the person has gone on to something else.
    if (!made?.worktree || !field.current) return;
    if (shell) openTerminal(workspace, projectId, made.worktree.path);
    else closeDialog();
  };

  return (
    <Dialog label="New worktree" className="worktree-dialog">
      <form className="dialog-content fields" onSubmit={submit}>
        <DialogTitle>New worktree of {project?.name}</DialogTitle>
        <label>
          Branch
          <input
            ref={field}
            required
            {...VERBATIM}
            list={`${id}-branches`}
            aria-describedby={`${id}-hint`}
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
        </label>
        <p id={`${id}-hint`} className="quiet">
          {hint()}
        </p>
        <label>
          Base
          <input
            {...VERBATIM}
            list={`${id}-bases`}
            placeholder={defaultBase}
            value={base}
            onChange={({ target }) => setBase(target.value)}
          />
        </label>
        <Suggestions id={`${id}-branches`} names={[...local, ...onRemote]} />
        <Suggestions id={`${id}-bases`} names={[...local, ...remote]} />
        <Refusal workspace={workspace} projectId={projectId} error={creation.error} />
        <div className="row">
          <label className="choice">
            <input type="checkbox" checked={shell} onChange={() => setShell(!shell)} />
            Start a shell there
          </label>
          <button type="submit" className="button primary" disabled={creation.busy}>
            {creation.busy ? "Creating…" : "Create"}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
