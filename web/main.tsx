import "@xterm/xterm/css/xterm.css";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/pane.css";
import "./styles/dialogs.css";
import type { Terminal } from "@xterm/xterm";
import { createRoot } from "react-dom/client";
import type { AnyActorRef } from "xstate";
import { Connection } from "./link/connection.js";
import { takeInvitation } from "./link/sign-in.js";
import { followSettings } from "./settings.js";
import { Workspace } from "./tabs/workspace.js";
import { prepareWebgl } from "./terminal/webgl.js";
import { App } from "./ui/app.js";
import { listenForShortcuts } from "./ui/commands.js";

const connection: Connection = new Connection();
const workspace: Workspace = new Workspace(connection);

async function openLink(first: boolean): Promise<void> {
  const invitation = takeInvitation();
  const signedIn = connection.connect(invitation?.code);
  if (first) void workspace.restore(invitation !== undefined);
  // A connection that is up may have a token which does not reach what this link opens.
  else await signedIn;
  if (invitation) void workspace.accept(invitation);
}

window.troupe = {
  get terminal(): Terminal | undefined {
    return workspace.layout.get().active?.view?.renderer.terminal;
  },
  get actors(): AnyActorRef[] {
    const { tabs } = workspace.layout.get();
    return tabs.flatMap((tab) => [tab.actor, ...(Object.values(tab.state().children) as AnyActorRef[])]);
  },
};

void openLink(true);
addEventListener("hashchange", () => void openLink(false));
followSettings();
listenForShortcuts(workspace);
// The way of drawing decides a cell's width, and so the grid at which the first shell starts.
await prepareWebgl();
createRoot(document.getElementById("root") as HTMLElement).render(<App workspace={workspace} />);
