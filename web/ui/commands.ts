import type { Grant } from "../../proto/gen/troupe/v1/access_pb.js";
import { setNotifications } from "../agents/attention.js";
import { HISTORY_COMMANDS } from "../history/open.js";
import { IS_MAC } from "../platform.js";
import { changeFontSize, changeSettings, DEFAULT_SETTINGS, type Settings, settings } from "../settings.js";
import type { Tab } from "../tabs/tab.js";
import { copyWatchLink } from "../tabs/watch-link.js";
import type { Workspace } from "../tabs/workspace.js";
import { isComposed, shortcutLetter } from "../terminal/keys.js";
import { newWorktree, reviewWorktree } from "../worktrees/open.js";
import { NARROW, panels } from "./panels.js";

/**
 * A key pressed with Ctrl+Shift. A terminal has no encoding for these, so no program misses them.
 * `types` holds the characters that it goes by; `code` is its place, for layouts that lack those.
 */
interface Shortcut {
  readonly types: string;
  readonly code?: string;
  /** Cmd with this letter does the same on macOS. */
  readonly withCmd?: true;
}

export interface Command {
  readonly title: string;
  /** Other words by which the palette finds it. */
  readonly keywords?: string;
  readonly shortcut?: Shortcut;
  /** It changes a session, which a watcher may not. */
  readonly writes?: true;
  run(workspace: Workspace): void;
}

function onTab(run: (tab: Tab, workspace: Workspace) => void): Command["run"] {
  return (workspace) => {
    const { active } = workspace.layout.get();
    if (active) run(active, workspace);
  };
}

function moveBy(step: number): Command["run"] {
  return onTab((tab, workspace) => workspace.move(tab, workspace.layout.get().tabs.indexOf(tab) + step));
}

function setting(title: string, change: Partial<Settings>): Command {
  return { title, run: () => changeSettings(change) };
}

/** Everything that the palette offers, in its order. */
export const COMMANDS = {
  newTerminal: {
    title: "New terminal",
    keywords: "shell tab session",
    writes: true,
    shortcut: { types: "`~", code: "Backquote" },
    run: (workspace) => workspace.newTab(),
  },
  newAgent: {
    title: "New agent",
    writes: true,
    run: () => panels.update({ dialog: "newSession", drawer: false }),
  },
  palette: {
    title: "Command palette",
    shortcut: { types: "k", withCmd: true },
    run: () => panels.update({ dialog: "palette" }),
  },
  find: {
    title: "Find in scrollback",
    keywords: "search",
    shortcut: { types: "f", withCmd: true },
    run: onTab((tab) => {
      tab.local.update({ searching: true });
      document.querySelector<HTMLInputElement>(".pane.active .search input")?.select();
    }),
  },
  ...HISTORY_COMMANDS,
  nextTab: {
    title: "Next tab",
    shortcut: { types: "]}", code: "BracketRight" },
    run: (workspace) => workspace.cycle(1),
  },
  previousTab: {
    title: "Previous tab",
    shortcut: { types: "[{", code: "BracketLeft" },
    run: (workspace) => workspace.cycle(-1),
  },
  split: {
    title: "Split or unsplit the view",
    shortcut: { types: "\\|", code: "Backslash" },
    run: (workspace) => workspace.toggleSplit(),
  },
  closeTab: {
    title: "Close tab (its session keeps running)",
    shortcut: { types: "x" },
    run: onTab((tab, workspace) => workspace.close(tab)),
  },
  leave: {
    title: "Move focus out of the terminal, or back",
    shortcut: { types: "m" },
    run: onTab((tab) => {
      if (!document.activeElement?.closest(".xterm")) tab.focus();
      else document.querySelector<HTMLElement>(".pane.active .actions button:enabled")?.focus();
    }),
  },
  sidebar: {
    title: "Show or hide the sidebar",
    shortcut: { types: "b" },
    run: () => {
      if (NARROW.matches) panels.update({ drawer: !panels.get().drawer });
      else changeSettings({ sidebar: !settings.get().sidebar });
    },
  },
  shortcuts: {
    title: "Keyboard shortcuts",
    keywords: "help keys",
    shortcut: { types: "/?", code: "Slash" },
    run: () => panels.update({ dialog: "shortcuts" }),
  },
  newWorktree: { title: "New worktree", writes: true, run: newWorktree },
  review: { title: "Review this worktree", keywords: "diff changes merge", run: reviewWorktree },
  rename: { title: "Rename tab", writes: true, run: onTab((tab) => panels.update({ renaming: tab })) },
  moveLeft: { title: "Move tab left", run: moveBy(-1) },
  moveRight: { title: "Move tab right", run: moveBy(1) },
  copy: { title: "Copy selection", run: onTab((tab) => tab.clipboard.copy("command")) },
  share: {
    title: "Copy a link for watching this session",
    keywords: "share",
    writes: true,
    run: onTab((tab, workspace) => void copyWatchLink(tab, workspace)),
  },
  selectAll: { title: "Select all", run: onTab((tab) => tab.view?.renderer.terminal.selectAll()) },
  stop: {
    title: "Stop session",
    writes: true,
    run: onTab((tab, workspace) => workspace.stop(tab.sessionId)),
  },
  restart: {
    title: "Restart session",
    writes: true,
    run: onTab((tab) => tab.send({ type: "restart.requested" })),
  },
  redraw: { title: "Rebuild the terminal view", run: onTab((tab) => tab.replaceRenderer()) },
  inspector: {
    title: "Show or hide the inspector",
    run: (workspace) => {
      const open = panels.get().inspector;
      panels.update({ inspector: !open });
      if (open) workspace.layout.get().active?.focus();
    },
  },
  larger: { title: "Font size: larger", keywords: "zoom in", run: () => changeFontSize(1) },
  smaller: { title: "Font size: smaller", keywords: "zoom out", run: () => changeFontSize(-1) },
  usualSize: setting("Font size: default", { fontSize: DEFAULT_SETTINGS.fontSize }),
  systemTheme: setting("Theme: follow the system", { theme: "system" }),
  lightTheme: setting("Theme: light", { theme: "light" }),
  darkTheme: setting("Theme: dark", { theme: "dark" }),
  notifyOn: { title: "Agent notifications: on", run: (workspace) => void setNotifications(workspace, true) },
  notifyOff: {
    title: "Agent notifications: off",
    run: (workspace) => void setNotifications(workspace, false),
  },
  screenReaderOn: setting("Screen reader mode: on", { screenReader: true }),
  screenReaderOff: setting("Screen reader mode: off", { screenReader: false }),
  autoDrawing: setting("Drawing: WebGL if there is a graphics card", { drawing: "auto" }),
  webglDrawing: setting("Drawing: WebGL always", { drawing: "webgl" }),
  domDrawing: setting("Drawing: no WebGL", { drawing: "dom" }),
} satisfies Record<string, Command>;

export const ALL_COMMANDS: readonly Command[] = Object.values(COMMANDS);

/** Whether the page's token lets it do this. The inspector shows every project, so it needs them all. */
export function isAllowed(command: Command, grant: Grant | undefined): boolean {
  const spansDaemon = command === COMMANDS.inspector || command === COMMANDS.share;
  if (spansDaemon && (grant?.projectId || grant?.sessionId)) return false;
  return !(command.writes && grant?.readOnly);
}

/** A command's keys as people write them, or nothing. */
export function keysOf({ shortcut }: Command): string {
  if (!shortcut) return "";
  return `${IS_MAC && shortcut.withCmd ? "Cmd" : "Ctrl+Shift"}+${shortcut.types.charAt(0).toUpperCase()}`;
}

export function listenForShortcuts(workspace: Workspace): void {
  const listener = (event: KeyboardEvent): void => {
    // The drawer covers the terminal, whose program would take Escape for an interruption.
    const covered = event.key === "Escape" && NARROW.matches && panels.get().drawer;
    const command = covered ? COMMANDS.sidebar : commandFor(event);
    if (!command || panels.get().dialog) return;
    event.preventDefault();
    event.stopPropagation();
    if (isAllowed(command, workspace.services.connection.state.get().grant)) command.run(workspace);
  };
  addEventListener("keydown", listener, true);
}

function commandFor(event: KeyboardEvent): Command | undefined {
  const { ctrlKey, shiftKey, metaKey, altKey, key, code } = event;
  const cmd = IS_MAC && metaKey && !ctrlKey && !shiftKey;
  if (!(cmd || (ctrlKey && shiftKey && !metaKey)) || altKey || isComposed(event)) return undefined;
  const letter = shortcutLetter(event);
  const typed = ALL_COMMANDS.find(({ shortcut }) => shortcut?.types.includes(letter ?? key));
  if (cmd) return typed?.shortcut?.withCmd && typed;
  // Ctrl with these three is a control character, wherever a layout puts them.
  if (typed || letter || /^[_@^]$/.test(key)) return typed;
  return ALL_COMMANDS.find(({ shortcut }) => shortcut?.code === code);
}
