import { KeyRound, SquareTerminal, Unplug } from "lucide-react";
import type { ReactElement } from "react";
import { useStore } from "../store.js";
import type { Workspace } from "../tabs/workspace.js";
import { COMMANDS, keysOf } from "./commands.js";
import { DISCONNECTED, SIGNED_OUT } from "./tab-status.js";

/** What fills a window that has no tab. */
export function Welcome({ workspace }: { workspace: Workspace }): ReactElement | null {
  const status = useStore(workspace.services.connection.state, (state) => state.status);
  if (status === "connecting") return null;
  if (status !== "connected") {
    const [Icon, { label, advice }] =
      status === "signedOut" ? [KeyRound, SIGNED_OUT] : [Unplug, DISCONNECTED];
    return (
      <div className="welcome" role="alert">
        <Icon size={36} strokeWidth={1.4} aria-hidden />
        <h2>{label}</h2>
        <p>{advice}</p>
      </div>
    );
  }
  return (
    <div className="welcome">
      <SquareTerminal size={36} strokeWidth={1.4} aria-hidden />
      <h2>No tab is open</h2>
      <p>Sessions keep running without one. Pick one in the sidebar, or start a shell.</p>
      <button type="button" className="button primary" data-writes onClick={() => workspace.newTab()}>
        Start a shell
      </button>
      <kbd data-writes>{keysOf(COMMANDS.newTerminal)}</kbd>
    </div>
  );
}
