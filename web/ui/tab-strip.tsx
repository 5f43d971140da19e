import { X } from "lucide-react";
import type { NamedExoticComponent } from "react";
import {
  type DragEvent,
  type KeyboardEvent,
  type MouseEvent,
  memo,
  type ReactElement,
  useEffect,
  useRef,
} from "react";
import { SessionIcon } from "../agents/session-icon.js";
import { agentWordsOf } from "../agents/state.js";
import { useStore } from "../store.js";
import { labelOf } from "../tabs/session-facts.js";
import type { Tab } from "../tabs/tab.js";
import type { Workspace } from "../tabs/workspace.js";
import { COMMANDS } from "./commands.js";
import { panels } from "./panels.js";
import { useStatus } from "./tab-status.js";

const DRAG_TYPE: string = "application/x-troupe-tab";
const MIDDLE_BUTTON: number = 1;

export function TabStrip({ workspace }: { workspace: Workspace }): ReactElement {
  const { tabs, shown, active } = useStore(workspace.layout, (layout) => layout);
  const renaming = useStore(panels, (open) => open.renaming);
  const strip = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // It reports once at the start, after the frame's layout, and again whenever the strip's room changes.
    const observer = new ResizeObserver(() =>
      document.getElementById(`tab-${active?.id}`)?.scrollIntoView({ block: "nearest", inline: "nearest" }),
    );
    observer.observe(strip.current as HTMLElement);
    return () => observer.disconnect();
  }, [active]);
  return (
    <>
      <div
        ref={strip}
        className="tab-strip"
        role="tablist"
        aria-label="Terminals"
        hidden={tabs.length === 0}
        onWheel={({ currentTarget, deltaX, deltaY }) => deltaX === 0 && currentTarget.scrollBy(deltaY, 0)}
      >
        {tabs.map((tab) => (
          <TabHandle
            key={tab.id}
            workspace={workspace}
            tab={tab}
            shown={shown.includes(tab)}
            active={tab === active}
          />
        ))}
      </div>
      {renaming && !workspace.services.connection.readOnly && (
        <RenameField key={renaming.id} workspace={workspace} tab={renaming} />
      )}
    </>
  );
}

interface HandleProps {
  readonly workspace: Workspace;
  readonly tab: Tab;
  readonly shown: boolean;
  readonly active: boolean;
}

const TabHandle: NamedExoticComponent<HandleProps> = memo(function TabHandle({
  workspace,
  tab,
  shown,
  active,
}: HandleProps): ReactElement {
  const session = useStore(tab.local, (local) => local.session);
  const label = labelOf(session);
  const status = useStatus(tab);
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (active && isWalkingTabs()) element.current?.focus();
  }, [active]);

  // On the release, the browser would first lay out and paint the old terminal once more, as it loses the focus.
  const show = ({ button }: MouseEvent): void => {
    if (button !== 0) return;
    element.current?.focus();
    workspace.select(tab);
  };
  const enter = (): void => {
    element.current?.blur();
    workspace.select(tab);
    tab.focus();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const { tabs } = workspace.layout.get();
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step && event.shiftKey) workspace.move(tab, tabs.indexOf(tab) + step);
    else if (step) workspace.cycle(step);
    else if (event.key === "Home" || event.key === "End")
      workspace.select(tabs.at(event.key === "End" ? -1 : 0) ?? tab);
    else if (event.key === "Enter" || event.key === " ") enter();
    else if (event.key === "Delete") workspace.close(tab);
    else if (event.key === "F2") panels.update({ renaming: tab });
    else return;
    event.preventDefault();
  };
  const onDrop = (event: DragEvent): void => {
    const { tabs } = workspace.layout.get();
    const dragged = tabs.find(({ id }) => id === event.dataTransfer.getData(DRAG_TYPE));
    if (dragged) workspace.move(dragged, tabs.indexOf(tab));
  };

  return (
    <div
      ref={element}
      id={`tab-${tab.id}`}
      className="tab"
      role="tab"
      aria-selected={active}
      aria-controls={shown ? `pane-${tab.id}` : undefined}
      aria-keyshortcuts="F2 Delete"
      tabIndex={active ? 0 : -1}
      data-shown={shown}
      title={`${label}: ${(status.tone === "live" && agentWordsOf(session)) || status.label}`}
      draggable
      onMouseDown={show}
      onClick={enter}
      onDragEnd={enter}
      onDoubleClick={() => panels.update({ renaming: tab })}
      onAuxClick={({ button }) => button === MIDDLE_BUTTON && workspace.close(tab)}
      onKeyDown={onKeyDown}
      onDragStart={({ dataTransfer }) => dataTransfer.setData(DRAG_TYPE, tab.id)}
      onDragOver={(event) => event.dataTransfer.types.includes(DRAG_TYPE) && event.preventDefault()}
      onDrop={onDrop}
    >
      <SessionIcon session={session} tone={status.tone} />
      <span className="clipped">{label}</span>
      {/* A tab may hold no control of its own, so the keyboard closes it with Delete. */}
      <span
        className="close"
        title={COMMANDS.closeTab.title}
        aria-hidden
        onMouseDown={(event) => {
          event.preventDefault();
          event.stopPropagation();
        }}
        onClick={(event) => {
          event.stopPropagation();
          workspace.close(tab);
        }}
      >
        <X size={13} />
      </span>
    </div>
  );
});

/** Whether the keyboard is in the strip, where it stays as the arrows change tabs. */
export function isWalkingTabs(): boolean {
  return document.activeElement?.role === "tab";
}

/** Lies over its tab. */
function RenameField({ workspace, tab }: { workspace: Workspace; tab: Tab }): ReactElement {
  const label = useRef(labelOf(tab.local.get().session)).current;
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => field.current?.select(), []);
  const { left, width } = document.getElementById(`tab-${tab.id}`)?.getBoundingClientRect() ?? {};

  const finish = (name: string): void => {
    if (!panels.get().renaming) return;
    panels.update({ renaming: undefined });
    if (name !== label) workspace.rename(tab.sessionId, name.trim());
  };
  const onKeyDown = (event: KeyboardEvent<HTMLInputElement>): void => {
    if (event.nativeEvent.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    event.preventDefault();
    finish(event.key === "Enter" ? event.currentTarget.value : label);
    tab.focus();
  };
  return (
    <input
      ref={field}
      className="rename"
      style={{ left, width }}
      aria-label="Tab name"
      defaultValue={label}
      onBlur={({ currentTarget }) => finish(currentTarget.value)}
      onKeyDown={onKeyDown}
    />
  );
}
