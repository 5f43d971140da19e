import { useSelector } from "@xstate/react";
import { ArrowDownToLine, Pause } from "lucide-react";
import type { ReactElement } from "react";
import type { TabSnapshot } from "../../daemon/actors/tab.js";
import { IS_MAC } from "../platform.js";
import type { Tab } from "../tabs/tab.js";
import { COMMANDS, keysOf } from "./commands.js";
import { IconButton } from "./icon-button.js";
import { StatusIcon } from "./status-icon.js";
import { useStatus } from "./tab-status.js";

export const SELECT_GESTURE: string = IS_MAC ? "Option-drag" : "Shift-drag";

/** What the tab needs of the user, if anything, and the selection hint. */
export function PaneFooter({ tab }: { tab: Tab }): ReactElement {
  const { tone, advice } = useStatus(tab);
  const held = useSelector(tab.actor, heldMessage);
  const scrolledUp = useSelector(tab.actor, (state) => state.matches({ scroll: "scrolledUp" }));
  const showHeld = held && tone !== "disconnected";
  const message = showHeld ? held : advice;
  return (
    <div className="pane-footer">
      <div className="bar" data-tone={showHeld ? "held" : advice && tone}>
        <span className="message" aria-live="polite">
          {showHeld ? <Pause size={13} aria-hidden /> : advice && <StatusIcon tone={tone} />}
          {message}
        </span>
        {scrolledUp && (
          <IconButton
            icon={ArrowDownToLine}
            label="Jump to latest"
            labelled
            onClick={() => tab.view?.renderer.terminal.scrollToBottom()}
          />
        )}
        {!message && <span className="hint leave">{keysOf(COMMANDS.leave)} leaves the terminal</span>}
        <span className="hint">{SELECT_GESTURE} to select</span>
      </div>
    </div>
  );
}

function heldMessage(state: TabSnapshot): string | undefined {
  const { selection, attempts, ending } = state.context;
  let until = "you release the pointer";
  if (state.matches({ scroll: "scrolledUp" })) until = "you scroll to the end";
  if (selection) until = "a click or key drops the selection";
  if (attempts.some(({ kind }) => kind === "copy")) until = "the copy is done or dismissed";
  if (state.matches({ launch: "waiting" })) return `A new session is held back until ${until}.`;
  if (!state.matches({ view: "heldBack" })) return undefined;
  return `Output is paused until ${until}.${ending ? "" : " The program keeps running."}`;
}
