import "./worktrees.css";
import {
  ArrowDown,
  ArrowUp,
  FilePen,
  GitBranch,
  GitBranchPlus,
  Pin,
  SquareTerminal,
  TriangleAlert,
} from "lucide-react";
import { type ReactElement, useState } from "react";
import type { Project } from "../../proto/gen/troupe/v1/project_pb.js";
import type { Worktree } from "../../proto/gen/troupe/v1/worktree_pb.js";
import { isInside } from "../../proto/paths.js";
import { hasEnded } from "../../proto/states.js";
import { useStore } from "../store.js";
import type { Workspace } from "../tabs/workspace.js";
import { IconButton, keepFocus } from "../ui/icon-button.js";
import { lists, useFollowedWorktrees } from "./lists.js";
import { openTerminal, openWorktreeDialog } from "./open.js";
import { nameOf, summaryOf, troubleOf } from "./wording.js";

/** More would push the next project out of sight. Those with a live session are always shown. */
const SHOWN: number = 8;

interface Props {
  readonly workspace: Workspace;
  readonly project: Project;
}

/** A Git project's worktrees, in the sidebar. */
export function ProjectWorktrees({ workspace, project }: Props): ReactElement {
  useFollowedWorktrees(workspace.services.connection, project.id);
  const { worktrees = [], failure } = useStore(lists, (all) => all[project.id]) ?? {};
  const sessions = useStore(workspace.services.catalog, (catalog) => catalog.sessions);
  const [all, setAll] = useState(false);
  const live = [...sessions.values()].filter(
    ({ projectId, state }) => projectId === project.id && !hasEnded(state),
  );
  const few = worktrees.filter(
    ({ path }, index) => index < SHOWN || live.some(({ cwd }) => isInside(cwd, path)),
  );
  return (
    <div className="worktrees">
      <div className="worktrees-name">
        <h3>Worktrees</h3>
        <IconButton
          data-writes
          icon={GitBranchPlus}
          label={`New worktree of ${project.name}`}
          onClick={() => openWorktreeDialog(project.id)}
        />
      </div>
      {failure && <p className="worktrees-failure">{failure}</p>}
      <ul>
        {(all ? worktrees : few).map((worktree) => (
          <Row key={worktree.path} workspace={workspace} project={project} worktree={worktree} />
        ))}
      </ul>
      {worktrees.length > few.length && (
        <button type="button" className="more" onClick={() => setAll(!all)}>
          {all ? "Show fewer" : `${worktrees.length - few.length} more`}
        </button>
      )}
    </div>
  );
}

function Row({ workspace, project, worktree }: Props & { worktree: Worktree }): ReactElement {
  const { path, missing, standalone, status } = worktree;
  const name = nameOf(worktree);
  const trouble = troubleOf(worktree);
  const summary = summaryOf(worktree);
  const Icon = trouble ? TriangleAlert : standalone ? Pin : GitBranch;
  const figures = [
    { icon: FilePen, kind: "changed", value: status?.changedFiles },
    { icon: ArrowUp, kind: "ahead", value: status?.ahead },
    { icon: ArrowDown, kind: "behind", value: status?.behind },
  ];
  return (
    <li className="worktree" data-trouble={trouble !== ""}>
      <button
        type="button"
        title={`${path}\n${summary}`.trim()}
        onMouseDown={keepFocus}
        onClick={() => openWorktreeDialog(project.id, path)}
      >
        <Icon size={13} aria-hidden />
        <span className="unseen">{`Review ${name}${summary && `: ${summary}`}`}</span>
        <span className="clipped" aria-hidden>
          {name}
        </span>
        <span className="figures" aria-hidden>
          {trouble ||
            figures.map(
              ({ icon: Mark, kind, value }) =>
                Boolean(value) && (
                  <span key={kind} data-kind={kind}>
                    <Mark size={11} aria-hidden />
                    {value}
                  </span>
                ),
            )}
        </span>
      </button>
      {!missing && (
        <IconButton
          data-writes
          icon={SquareTerminal}
          label={`Start a shell in the worktree ${name}`}
          onClick={() => openTerminal(workspace, project.id, path)}
        />
      )}
    </li>
  );
}
