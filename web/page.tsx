import "@xterm/xterm/css/xterm.css";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/pane.css";
import "./styles/dialogs.css";
import type { Terminal } from "@xterm/xterm";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import type { AnyActorRef } from "xstate";
import type { Connection } from "./link/connection.js";
import { type Invitation, takeInvitation } from "./link/sign-in.js";
import { reloadOnUpgrade } from "./link/upgrade.js";
import { followSettings } from "./settings.js";
import type { Tab } from "./tabs/tab.js";
import { Workspace } from "./tabs/workspace.js";
import { prepareWebgl } from "./terminal/webgl.js";
import { App } from "./ui/app.js";
import { listenForShortcuts } from "./ui/commands.js";
import { panels } from "./ui/panels.js";

export async function startPage(connection: Connection, invitation: Invitation | undefined): Promise<void> {
  const workspace = new Workspace(connection);
  const tabs = (): readonly Tab[] => workspace.layout.get().tabs;
  window.troupe = {
    get terminal(): Terminal | undefined {
      return workspace.layout.get().active?.view?.renderer.terminal;
    },
    get actors(): AnyActorRef[] {
      return tabs().flatMap((tab) => [tab.actor, ...(Object.values(tab.state().children) as AnyActorRef[])]);
    },
  };

  const openLink = async (): Promise<void> => {
    const next = takeInvitation();
    if (!next) return;
    // The page's present token may not reach what this link opens.
    await connection.connect(next.code);
    await workspace.accept(next);
  };
  void workspace.restore(invitation !== undefined);
  if (invitation) void workspace.accept(invitation);
  addEventListener("hashchange", openLink);
  void openLink();

  followSettings();
  listenForShortcuts(workspace);
  reloadOnUpgrade(connection, () => !panels.get().dialog && !tabs().some((tab) => tab.holdsUsersWork()));
  // The way of drawing decides a cell's width, and so the grid at which the first shell starts.
  await prepareWebgl();
  const root = createRoot(document.getElementById("root") as HTMLElement);
  flushSync(() => root.render(<App workspace={workspace} />));
}
