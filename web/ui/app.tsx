import "../agents/agents.css";
import type { LazyExoticComponent } from "react";
import { lazy, type ReactElement, useEffect, useState } from "react";
import { followAgents } from "../agents/attention.js";
import { titlePrefix } from "../agents/state.js";
import { peeksShown } from "../link/peek.js";
import { settings } from "../settings.js";
import { useStore } from "../store.js";
import { labelOf } from "../tabs/session-facts.js";
import type { Workspace } from "../tabs/workspace.js";
import { COMMANDS } from "./commands.js";
import { Deferred } from "./deferred.js";
import { KeyRow } from "./key-row.js";
import { Palette } from "./palette.js";
import { Pane } from "./pane.js";
import { panels } from "./panels.js";
import { ShortcutsDialog } from "./shortcuts-dialog.js";
import { Sidebar } from "./sidebar.js";
import { Toast } from "./toast.js";
import { TopBar } from "./top-bar.js";
import { Welcome } from "./welcome.js";

const Inspector: LazyExoticComponent<typeof import("../inspector/panel.js").default> = lazy(
  () => import("../inspector/panel.js"),
);
const NewSessionDialog: LazyExoticComponent<typeof import("../agents/new-session-dialog.js").default> = lazy(
  () => import("../agents/new-session-dialog.js"),
);
const ReplayDialog: LazyExoticComponent<typeof import("../history/replay-dialog.js").default> = lazy(
  () => import("../history/replay-dialog.js"),
);
const WorktreeDialogs: LazyExoticComponent<typeof import("../worktrees/dialogs.js").default> = lazy(
  () => import("../worktrees/dialogs.js"),
);

export function App({ workspace }: { workspace: Workspace }): ReactElement {
  const { shown, active } = useStore(workspace.layout, (layout) => layout);
  const { dialog, inspector, drawer } = useStore(panels, (open) => open);
  const sidebar = useStore(settings, (chosen) => chosen.sidebar);
  const transport = useStore(workspace.services.connection.state, (state) => inspector && state.transport);
  const grant = useStore(workspace.services.connection.state, (state) => state.grant);
  // The first render has only the terminals and the room around them, so that nothing else delays their screens.
  const [bare, setBare] = useState(true);
  useEffect(() => void peeksShown().then(() => setBare(false)), []);
  const title = useStore(workspace.services.catalog, ({ sessions }) => {
    const session = active && sessions.get(active.sessionId);
    return `${titlePrefix(sessions.values(), session)}${active ? `${labelOf(session)} · ` : ""}Troupe`;
  });
  useEffect(() => followAgents(workspace), [workspace]);
  useEffect(() => {
    document.title = title;
  }, [title]);

  return (
    <div className="app" data-sidebar={sidebar} data-drawer={drawer} data-read-only={grant?.readOnly}>
      {bare ? <div className="sidebar" /> : <Sidebar workspace={workspace} />}
      <main>
        <h1 className="unseen">Troupe</h1>
        {bare ? <div className="top-bar" /> : <TopBar workspace={workspace} />}
        <div className="panes" data-split={shown.length > 1}>
          {shown.map((tab) => (
            <Pane key={tab.id} workspace={workspace} tab={tab} active={tab === active} bare={bare} />
          ))}
          {!active && <Welcome workspace={workspace} />}
          <Toast workspace={workspace} />
        </div>
        {active && <KeyRow tab={active} />}
        {transport && (
          <div className="inspector-dock">
            <Deferred workspace={workspace}>
              <Inspector
                transport={transport}
                tabId={active?.id}
                onClose={() => COMMANDS.inspector.run(workspace)}
              />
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
