import type { ReactElement } from "react";
import { useStore } from "../store.js";
import type { Workspace } from "../tabs/workspace.js";
import { CreateDialog } from "./create-dialog.js";
import { subject } from "./open.js";
import { ReviewDialog } from "./review-dialog.js";

export default function WorktreeDialogs({ workspace }: { workspace: Workspace }): ReactElement {
  const { projectId, path } = useStore(subject, (now) => now);
  if (path === undefined) return <CreateDialog workspace={workspace} projectId={projectId} />;
  return <ReviewDialog key={path} workspace={workspace} projectId={projectId} path={path} />;
}
