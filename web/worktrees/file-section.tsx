import { ChevronDown, ChevronRight } from "lucide-react";
import type { NamedExoticComponent } from "react";
import { memo, type ReactElement, useEffect, useRef, useState } from "react";
import { errorMessage } from "../../proto/errors.js";
import {
  type DiffWorktreeResponse,
  FileChange,
  type FileDiff,
} from "../../proto/gen/troupe/v1/worktree_pb.js";
import type { Workspace } from "../tabs/workspace.js";
import { LINES_AT_ONCE, PatchTable, visible } from "./patch-table.js";
import { useCall } from "./use-call.js";

/** As in the style sheet. A file that is not drawn yet takes about the room that it will need. */
const LINE_PX: number = 18;
const CONTEXT_LINES: number = 7;

export interface DiffRequest {
  readonly projectId: string;
  readonly worktree: string;
  readonly uncommittedOnly: boolean;
}

interface FileProps extends DiffRequest {
  readonly workspace: Workspace;
  readonly file: FileDiff;
  readonly id: string;
  readonly split: boolean;
}

export function Counts({ additions, deletions }: Pick<FileDiff, "additions" | "deletions">): ReactElement {
  return (
    <span className="counts">
      {additions > 0 && <span data-kind="added">+{additions}</span>}
      {deletions > 0 && <span data-kind="deleted">−{deletions}</span>}
    </span>
  );
}

export function changeOf({ change }: FileDiff): string {
  return FileChange[change].toLowerCase();
}

/** One file's changes. They are drawn once they come near the viewport. */
export const FileSection: NamedExoticComponent<FileProps> = memo(function FileSection({
  workspace,
  file,
  id,
  split,
  ...request
}: FileProps): ReactElement {
  const element = useRef<HTMLDivElement>(null);
  const [near, setNear] = useState(false);
  const [open, setOpen] = useState(true);
  const { value, error, busy, run } = useCall<{ of: FileDiff; diff: DiffWorktreeResponse }>(workspace);
  useEffect(() => {
    const target = element.current as HTMLElement;
    const observer = new IntersectionObserver(
      (entries) => entries.some(({ isIntersecting }) => isIntersecting) && setNear(true),
      {
        root: target.parentElement,
        rootMargin: "100% 0px",
      },
    );
    observer.observe(target);
    return () => observer.disconnect();
  }, []);

  const { path, oldPath, additions, deletions, binary, uncommitted } = file;
  const asked = value?.of === file;
  const { patch, truncated } = (asked && value.diff.files.find((other) => other.path === path)) || file;
  const paths = [path, oldPath].filter(Boolean);
  const load = (): unknown =>
    run(async (client) => ({ of: file, diff: await client.diffWorktree({ ...request, paths }) }));
  const Chevron = open ? ChevronDown : ChevronRight;
  const lines = Math.min(additions + deletions + CONTEXT_LINES, LINES_AT_ONCE);
  return (
    <div ref={element} id={id} className="file">
      <h3>
        <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
          <Chevron size={14} aria-hidden />
          <span className="file-name">{visible(oldPath ? `${oldPath} → ${path}` : path)}</span>
          <span className="badge" data-change={changeOf(file)}>
            {changeOf(file)}
          </span>
          {uncommitted && file.change !== FileChange.UNTRACKED && <span className="badge">uncommitted</span>}
          <Counts additions={additions} deletions={deletions} />
        </button>
      </h3>
      {open &&
        patch &&
        !binary &&
        (near ? <PatchTable patch={patch} split={split} /> : <div style={{ height: lines * LINE_PX }} />)}
      {open && binary && (
        <p className="file-note">
          {path.endsWith("/") ? "A repository of its own." : "Not text, or larger than 8 MiB."}
        </p>
      )}
      {open && truncated && !binary && (
        <p className="file-note">
          {!asked && (
            <button type="button" className="button" disabled={busy} onClick={load}>
              Load this diff
            </button>
          )}
          {error
            ? errorMessage(error)
            : asked
              ? "The rest is too long to show. Read it with git diff."
              : "It was left out for its size."}
        </p>
      )}
    </div>
  );
});
