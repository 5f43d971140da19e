import type { ReactElement } from "react";
import { errorMessage, errorObstacle, errorReason } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Workspace } from "../tabs/workspace.js";
import { openTerminal } from "./open.js";

/** The daemon's message lists the files in a sentence. The page has room for a list. */
const HEADINGS: Partial<Record<ErrorReason, string>> = {
  [ErrorReason.MERGE_CONFLICT]:
    "These files conflict. Nothing was changed. Merge the base into the worktree, resolve them, and try again.",
  [ErrorReason.TARGET_DIRTY]:
    "The base has uncommitted work in these files. Nothing was changed. Commit, stash or move it first.",
};

interface RefusalProps {
  readonly workspace: Workspace;
  readonly projectId: string;
  readonly error: unknown;
}

/** Why a call failed, with the files in the way and a terminal where they are. */
export function Refusal({ workspace, projectId, error }: RefusalProps): ReactElement | null {
  if (!error) return null;
  const { directory, files } = errorObstacle(error);
  return (
    <div className="refusal" role="alert">
      <p>{(files.length > 0 && HEADINGS[errorReason(error)]) || errorMessage(error)}</p>
      <Items label="Files in the way" items={files} />
      {directory && (
        <p className="row">
          <button
            type="button"
            className="button"
            onClick={() => openTerminal(workspace, projectId, directory)}
          >
            Open a terminal there
          </button>
          <code className="clipped">{directory}</code>
        </p>
      )}
    </div>
  );
}

interface ItemsProps {
  readonly label: string;
  readonly items: readonly string[];
  /** How many there are, if not all are given. */
  readonly total?: number;
}

export function Items({ label, items, total = items.length }: ItemsProps): ReactElement | null {
  if (total === 0) return null;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and the keyboard must be able to.
    <ul className="items" aria-label={label} tabIndex={0}>
      {[...new Set(items)].map((item) => (
        <li key={item}>{item}</li>
      ))}
      {total > items.length && <li>and {total - items.length} more</li>}
    </ul>
  );
}
