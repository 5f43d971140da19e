import { useSelector } from "@xstate/react";
import { type ReactElement, useLayoutEffect, useRef } from "react";
import { imageHandlers } from "../agents/images.js";
import { History } from "../history/history.js";
import { useStore } from "../store.js";
import type { Tab } from "../tabs/tab.js";
import type { Workspace } from "../tabs/workspace.js";
import { Notice } from "./notice.js";
import { PaneFooter } from "./pane-footer.js";
import { PaneHeader } from "./pane-header.js";
import { Recovery } from "./recovery.js";
import { SearchBar } from "./search-bar.js";
import { isWalkingTabs } from "./tab-strip.js";

export interface PaneProps {
  readonly workspace: Workspace;
  readonly tab: Tab;
}

/**
 * A shown tab. Whatever comes and goes in it floats over the terminal, because a change of rows would
 * resize the session and clear the highlight.
 */
export function Pane({
  workspace,
  tab,
  active,
  bare,
}: PaneProps & { active: boolean; bare: boolean }): ReactElement {
  const container = useRef<HTMLDivElement>(null);
  const searching = useStore(tab.local, (local) => local.searching);
  const terminal = useStore(tab.local, ({ view }) => view?.renderer.terminal);
  const recoveryId = useSelector(tab.actor, ({ context }) => context.recoveryId);

  useLayoutEffect(() => {
    tab.show(container.current as HTMLElement);
    return () => tab.hide();
  }, [tab]);
  useLayoutEffect(() => {
    const inside = container.current?.closest(".pane")?.contains(document.activeElement);
    if (active && !inside && !isWalkingTabs()) tab.focus();
  }, [tab, active]);

  const activate = (): void => {
    if (!active) workspace.select(tab);
  };
  return (
    <div
      id={`pane-${tab.id}`}
      className={active ? "pane active" : "pane"}
      role="tabpanel"
      aria-labelledby={`tab-${tab.id}`}
      onFocus={activate}
    >
      {bare ? <div className="pane-header" /> : <PaneHeader workspace={workspace} tab={tab} />}
      <div className="pane-body">
        <div ref={container} className="terminal-room" {...imageHandlers(workspace, tab)} />
        {!bare && <History workspace={workspace} tab={tab} />}
        {searching && terminal && <SearchBar tab={tab} terminal={terminal} />}
        {recoveryId && <Recovery key={recoveryId} tab={tab} attemptId={recoveryId} />}
        <Notice tab={tab} />
      </div>
      {bare ? <div className="pane-footer" /> : <PaneFooter tab={tab} />}
    </div>
  );
}
