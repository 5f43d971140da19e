import { Folder, FolderGit2, Plus, Trash2 } from "lucide-react";
import type { NamedExoticComponent } from "react";
import { memo, type ReactElement, useState } from "react";
import type { Project } from "../../proto/gen/troupe/v1/project_pb.js";
import type { Session } from "../../proto/gen/troupe/v1/session_pb.js";
import { SessionIcon } from "../agents/session-icon.js";
import { useStore } from "../store.js";
import { detailOf, endingOf, labelOf, statusOf } from "../tabs/session-facts.js";
import type { Workspace } from "../tabs/workspace.js";
import { ProjectWorktrees } from "../worktrees/project-worktrees.js";
import { IconButton, keepFocus } from "./icon-button.js";
import { panels } from "./panels.js";
import { toneOf } from "./tab-status.js";

/** Tools leave many ended sessions behind. The latest are listed, and this many more on each request. */
const ENDED_SHOWN: number = 5;
const ENDED_STEP: number = 50;

/** Every project and its sessions, whoever started them and whether or not they have a tab. */
export function Sidebar({ workspace }: { workspace: Workspace }): ReactElement {
  const { projects, sessions } = useStore(workspace.services.catalog, (catalog) => catalog);
  const current = useStore(workspace.layout, ({ active }) => active?.sessionId);
  const all = [...sessions.values()];
  return (
    <>
      <nav className="sidebar" aria-label="Projects and sessions">
        <div className="brand" aria-hidden>
          Troupe
        </div>
        {projects.map((project) => (
          <ProjectSection
            key={project.id}
            workspace={workspace}
            project={project}
            sessions={all.filter(({ projectId }) => projectId === project.id)}
            current={current}
          />
        ))}
      </nav>
      <div className="scrim" aria-hidden onClick={() => panels.update({ drawer: false })} />
    </>
  );
}

interface ProjectProps {
  readonly workspace: Workspace;
  readonly project: Project;
  readonly sessions: readonly Session[];
  readonly current: string | undefined;
}

function ProjectSection({ workspace, project, sessions, current }: ProjectProps): ReactElement {
  const [limit, setLimit] = useState(ENDED_SHOWN);
  // A token for one session may not list worktrees.
  const confined = useStore(workspace.services.connection.state, ({ grant }) => Boolean(grant?.sessionId));
  const live = sessions.filter((session) => !endingOf(session));
  const ended = sessions.filter(endingOf).reverse();
  const Icon = project.git ? FolderGit2 : Folder;
  const start = (): void => {
    panels.update({ drawer: false });
    workspace.newTab({ projectId: project.id });
  };
  return (
    <div className="project">
      <div className="project-name" title={project.root}>
        <Icon size={14} aria-hidden />
        <h2 className="clipped">{project.name}</h2>
        <IconButton data-writes icon={Plus} label={`Start a shell in ${project.name}`} onClick={start} />
      </div>
      <ul>
        {[...live, ...ended.slice(0, limit)].map((session) => (
          <SessionRow
            key={session.id}
            workspace={workspace}
            session={session}
            current={session.id === current}
          />
        ))}
      </ul>
      {ended.length > limit && (
        <button type="button" className="more" onClick={() => setLimit(limit + ENDED_STEP)}>
          {ended.length - limit} older
        </button>
      )}
      {project.git && !confined && <ProjectWorktrees workspace={workspace} project={project} />}
    </div>
  );
}

interface RowProps {
  readonly workspace: Workspace;
  readonly session: Session;
  readonly current: boolean;
}

const SessionRow: NamedExoticComponent<RowProps> = memo(function SessionRow({
  workspace,
  session,
  current,
}: RowProps): ReactElement {
  const [confirming, setConfirming] = useState(false);
  const tone = toneOf(session);
  const label = labelOf(session);
  const detail = tone === "live" ? detailOf(session) : "";
  const open = (): void => {
    panels.update({ drawer: false });
    workspace.openSession(session.id);
    workspace.layout.get().active?.focus();
  };
  return (
    <li className="session" data-current={current} onMouseLeave={() => setConfirming(false)}>
      <button type="button" aria-current={current} title={session.id} onMouseDown={keepFocus} onClick={open}>
        <SessionIcon session={session} tone={tone} />
        <span className="clipped">{label}</span>
        <span className="detail clipped">{detail || statusOf(session)}</span>
      </button>
      {endingOf(session) && (
        <IconButton
          icon={Trash2}
          data-writes
          label={confirming ? "Delete for good" : `Delete ${label} and its output`}
          labelled={confirming}
          onBlur={() => setConfirming(false)}
          onClick={() => (confirming ? workspace.remove(session.id) : setConfirming(true))}
        />
      )}
    </li>
  );
});
