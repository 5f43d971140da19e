import { useSelector } from "@xstate/react";
import {
  ChevronRight,
  Copy,
  Folder,
  GitBranch,
  History,
  RotateCw,
  ScrollText,
  Search,
  Square,
} from "lucide-react";
import { type ReactElement, useLayoutEffect, useRef } from "react";
import { AgentFacts, ResumeButton } from "../agents/header.js";
import { toggleHistory } from "../history/open.js";
import { useStore } from "../store.js";
import type { Tab } from "../tabs/tab.js";
import type { Workspace } from "../tabs/workspace.js";
import { COMMANDS, keysOf } from "./commands.js";
import { IconButton } from "./icon-button.js";
import { StatusIcon } from "./status-icon.js";
import { useStatus } from "./tab-status.js";

export function PaneHeader({ workspace, tab }: { workspace: Workspace; tab: Tab }): ReactElement {
  const session = useStore(tab.local, (local) => local.session);
  const { tone, label } = useStatus(tab);
  const directory = session?.currentDirectory || session?.cwd;
  return (
    <div className="pane-header">
      <div className="facts">
        <span className="status" data-tone={tone} role="status">
          <StatusIcon tone={tone} />
          {label}
        </span>
        {session && <AgentFacts session={session} />}
        {directory && (
          <span className="fact directory" title={`Directory: ${directory}`}>
            <Folder size={13} aria-hidden />
            <span className="clipped">
              <bdi>{directory}</bdi>
            </span>
          </span>
        )}
        {session?.branch && (
          <span className="fact branch" title={`Branch: ${session.branch}`}>
            <GitBranch size={13} aria-hidden />
            <span className="clipped">{session.branch}</span>
          </span>
        )}
        {session?.lastCommand && (
          <span className="fact pill" title={`Last command: ${session.lastCommand}`}>
            <ChevronRight size={12} aria-hidden />
            <span className="clipped">{session.lastCommand}</span>
          </span>
        )}
        {session && (
          <span className="fact size" title="Columns and rows">
            {session.cols}×{session.rows}
          </span>
        )}
      </div>
      <Actions workspace={workspace} tab={tab} />
    </div>
  );
}

function Actions({ workspace, tab }: { workspace: Workspace; tab: Tab }): ReactElement {
  const { selection, ending, sessionId } = useSelector(tab.actor, ({ context }) => context);
  const mayRestart = useSelector(tab.actor, (state) => state.can({ type: "restart.requested" }));
  const connected = useStore(tab.services.connection.state, ({ status }) => status === "connected");
  const previous = useStore(tab.local, ({ session }) => session?.replaces);
  const group = useRef<HTMLDivElement>(null);

  // A button that has just been disabled would strand the keyboard.
  useLayoutEffect(() => {
    if (group.current?.querySelector(":disabled:focus")) tab.focus();
  });

  const restart = (): void => {
    tab.send({ type: "restart.requested" });
    tab.focus();
  };
  return (
    <div ref={group} className="actions">
      <IconButton
        icon={Copy}
        label="Copy selection"
        labelled
        disabled={!selection}
        onClick={() => tab.clipboard.copy("command")}
      />
      <IconButton
        icon={Search}
        label="Find"
        hint={keysOf(COMMANDS.find)}
        onClick={() => tab.local.update({ searching: !tab.local.get().searching })}
      />
      <IconButton
        icon={ScrollText}
        label="History"
        hint={keysOf(COMMANDS.history)}
        disabled={!sessionId}
        onClick={() => toggleHistory(tab)}
      />
      {previous && (
        <IconButton icon={History} label="Previous output" onClick={() => workspace.openSession(previous)} />
      )}
      <IconButton
        icon={Square}
        label="Stop"
        data-writes
        labelled
        disabled={!connected || !sessionId || ending !== null}
        onClick={() => workspace.stop(sessionId)}
      />
      <IconButton
        icon={RotateCw}
        label="Restart"
        data-writes
        labelled
        disabled={!connected || !mayRestart}
        onClick={restart}
      />
      <ResumeButton workspace={workspace} tab={tab} />
    </div>
  );
}
