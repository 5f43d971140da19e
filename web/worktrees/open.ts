// The ways into the worktree dialogs, which are loaded on first use.

import { isInside } from "../../proto/paths.js";
import { createStore, type Store } from "../store.js";
import type { Workspace } from "../tabs/workspace.js";
import { closeDialog } from "../ui/dialog.js";
import { panels } from "../ui/panels.js";
import { lists } from "./lists.js";

/** What the dialog is about: the worktree at `path`, or without one, a new worktree. */
export const subject: Store<{ projectId: string; path?: string }> = createStore({ projectId: "" });

export function openWorktreeDialog(projectId: string, path?: string): void {
  subject.update({ projectId, path });
  panels.update({ dialog: "worktree", drawer: false });
}

export function openTerminal(workspace: Workspace, projectId: string, cwd: string): void {
  closeDialog();
  panels.update({ drawer: false });
  workspace.newTab({ projectId, cwd });
}

/** In the active tab's project, or else the first that is a repository. */
export function newWorktree(workspace: Workspace): void {
  const repositories = workspace.services.catalog.get().projects.filter(({ git }) => git);
  const session = workspace.layout.get().active?.local.get().session;
  const project = repositories.find(({ id }) => id === session?.projectId) ?? repositories[0];
  if (project) openWorktreeDialog(project.id);
  else workspace.say({ text: "No project is a Git repository." });
}

/** The worktree that the active tab's session is in. */
export function reviewWorktree(workspace: Workspace): void {
  const { projectId = "", currentDirectory = "" } = workspace.layout.get().active?.local.get().session ?? {};
  // They are sorted by path, so the last is the closest.
  const worktree = lists.get()[projectId]?.worktrees.findLast(({ path }) => isInside(currentDirectory, path));
  if (worktree) openWorktreeDialog(projectId, worktree.path);
  else workspace.say({ text: "This tab is not in a worktree." });
}
