import "../agents/agents.css";
import { Activity, Bot, Columns2, Command as CommandIcon, Keyboard, PanelLeft, Plus } from "lucide-react";
import { lazy, type ReactElement, useEffect } from "react";
import { followAgents } from "../agents/attention.js";
import { titlePrefix } from "../agents/state.js";
import { settings } from "../settings.js";
import { useStore } from "../store.js";
import { labelOf } from "../tabs/session-facts.js";
import type { Workspace } from "../tabs/workspace.js";
import { COMMANDS, type Command, isAllowed, keysOf } from "./commands.js";
import { Deferred } from "./deferred.js";
import { IconButton, type IconButtonProps } from "./icon-button.js";
import { KeyRow } from "./key-row.js";
import { Palette } from "./palette.js";
import { Pane } from "./pane.js";
import { panels } from "./panels.js";
import { ShortcutsDialog } from "./shortcuts-dialog.js";
import { Sidebar } from "./sidebar.js";
import { TabStrip } from "./tab-strip.js";
import { Toast } from "./toast.js";
import { Welcome } from "./welcome.js";

const Inspector = lazy(() => import("../inspector/panel.js"));
const NewSessionDialog = lazy(() => import("../agents/new-session-dialog.js"));
const ReplayDialog = lazy(() => import("../history/replay-dialog.js"));
const WorktreeDialogs = lazy(() => import("../worktrees/dialogs.js"));

export function App({ workspace }: { workspace: Workspace }): ReactElement {
  const { shown, active } = useStore(workspace.layout, (layout) => layout);
  const { dialog, inspector, drawer } = useStore(panels, (open) => open);
  const sidebar = useStore(settings, (chosen) => chosen.sidebar);
  const { transport, grant } = useStore(workspace.services.connection.state, (state) => state);
  const title = useStore(workspace.services.catalog, ({ sessions }) => {
    const session = active && sessions.get(active.sessionId);
    return `${titlePrefix(sessions.values(), session)}${active ? `${labelOf(session)} · ` : ""}Troupe`;
  });
  useEffect(() => followAgents(workspace), [workspace]);
  useEffect(() => {
    document.title = title;
  }, [title]);

  const tool = (command: Command, props: IconButtonProps): ReactElement | false =>
    isAllowed(command, grant) && (
      <IconButton hint={keysOf(command)} onClick={() => command.run(workspace)} {...props} />
    );
  const closeInspector = (): void => {
    panels.update({ inspector: false });
    active?.focus();
  };

  return (
    <div className="app" data-sidebar={sidebar} data-drawer={drawer} data-read-only={grant?.readOnly}>
      <Sidebar workspace={workspace} />
      <main>
        <h1 className="unseen">Troupe</h1>
        <div className="top-bar">
          {tool(COMMANDS.sidebar, { icon: PanelLeft, label: "Sidebar" })}
          <TabStrip workspace={workspace} />
          {tool(COMMANDS.newTerminal, { icon: Plus, label: "New terminal" })}
          {tool(COMMANDS.newAgent, { icon: Bot, label: "New agent" })}
          <div className="tools">
            <span className="wide-only">
              {tool(COMMANDS.split, { icon: Columns2, label: "Split", "aria-pressed": shown.length > 1 })}
              {tool(COMMANDS.inspector, { icon: Activity, label: "Inspector", "aria-pressed": inspector })}
              {tool(COMMANDS.shortcuts, { icon: Keyboard, label: "Keyboard shortcuts" })}
            </span>
            {tool(COMMANDS.palette, { icon: CommandIcon, label: "Command palette" })}
          </div>
        </div>
        <div className="panes" data-split={shown.length > 1}>
          {shown.map((tab) => (
            <Pane key={tab.id} workspace={workspace} tab={tab} active={tab === active} />
          ))}
          {!active && <Welcome workspace={workspace} />}
          <Toast workspace={workspace} />
        </div>
        {active && <KeyRow tab={active} />}
        {inspector && transport && (
          <div className="inspector-dock">
            <Deferred workspace={workspace}>
              <Inspector transport={transport} tabId={active?.id} onClose={closeInspector} />
            </Deferred>
          </div>
        )}
      </main>
      {dialog === "palette" && <Palette workspace={workspace} />}
      <Deferred workspace={workspace}>
        {dialog === "newSession" && <NewSessionDialog workspace={workspace} />}
        {dialog === "replay" && <ReplayDialog workspace={workspace} />}
        {dialog === "worktree" && <WorktreeDialogs workspace={workspace} />}
      </Deferred>
      {dialog === "shortcuts" && <ShortcutsDialog />}
    </div>
  );
}
