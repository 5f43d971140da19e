import { FitAddon } from "@xterm/addon-fit";
import { WebLinksAddon } from "@xterm/addon-web-links";
import { type ITerminalOptions, Terminal } from "@xterm/xterm";
import { createEmulator, type Emulator, terminalOptions } from "../../daemon/terminal/emulator.js";
import { THEMES } from "../../daemon/terminal/theme.js";
import { Theme } from "../../proto/gen/troupe/v1/session_pb.js";
import { DEFAULT_COLS, DEFAULT_ROWS, MAX_COLS, MAX_ROWS } from "../../proto/limits.js";
import { currentTheme, settings } from "../settings.js";
import { chooseDrawing, prepareWebgl, releaseWebgl } from "./webgl.js";

export interface Grid {
  readonly cols: number;
  readonly rows: number;
}

export interface RendererListener {
  roomChanged(): void;
  programCopied(text: string): void;
}

/** WCAG's ratio for text, and VS Code's default. It keeps a dark theme's program legible on light. */
const MIN_CONTRAST: number = 4.5;

export function sessionTheme(): Theme {
  return currentTheme() === "light" ? Theme.LIGHT : Theme.DARK;
}

/** One xterm.js terminal and its element, which outlive any number of mounts. */
export class Renderer {
  readonly element: HTMLElement = document.createElement("div");
  readonly terminal: Terminal;
  readonly emulator: Emulator<Terminal>;
  /** The grid that fills the pane, as last seen. The terminal itself has the session's grid. */
  room: Grid = { cols: DEFAULT_COLS, rows: DEFAULT_ROWS };
  private revealing: number = 0;
  private readonly fit: FitAddon = new FitAddon();
  private readonly observer: ResizeObserver = new ResizeObserver(() => this.measure());
  private readonly unsubscribe: () => void = settings.subscribe(() => void this.restyle());

  constructor(
    container: HTMLElement,
    private readonly listener: RendererListener,
  ) {
    this.terminal = new Terminal({
      ...terminalOptions(DEFAULT_COLS, DEFAULT_ROWS),
      ...displayOptions(container),
      macOptionClickForcesSelection: true,
      // Option-click begins a selection on macOS, and must not type arrow keys.
      altClickMovesCursor: false,
      // A right click for the Copy menu must not replace a retained selection.
      rightClickSelectsWord: false,
      linkHandler: { activate: (event, uri) => this.follow(event, uri), ...this.linkHover() },
    });
    this.emulator = createEmulator(this.terminal, { onClipboard: listener.programCopied });
    this.terminal.loadAddon(this.fit);
    this.terminal.loadAddon(new WebLinksAddon((event, uri) => this.follow(event, uri), this.linkHover()));
    this.element.className = "renderer";
    container.append(this.element);
    this.terminal.open(this.element);
    // Moving that field took a third of an echo's parse. Once for each drawing is enough.
    this.terminal.onRender(this.emulator.parts.core.deferTextField());
    this.terminal.onWriteParsed(() => this.revealCursor());
    this.terminal.onResize(() => this.revealCursor());
    this.observer.observe(this.element);
    chooseDrawing(this.terminal, () => this.measure());
    this.room = this.propose() ?? this.room;
    this.emulator.resize(this.room.cols, this.room.rows);
  }

  mount(container: HTMLElement): void {
    container.append(this.element);
    chooseDrawing(this.terminal, () => this.measure());
    this.measure();
    this.revealCursor();
  }

  /** Out of the document, a terminal costs no layout and draws nothing. */
  unmount(): void {
    this.terminal.blur();
    this.element.remove();
  }

  dispose(): void {
    this.unsubscribe();
    this.observer.disconnect();
    cancelAnimationFrame(this.revealing);
    this.unmount();
    releaseWebgl(this.terminal);
    this.emulator.dispose();
  }

  private propose(): Grid | undefined {
    const grid = this.element.offsetHeight > 0 ? this.fit.proposeDimensions() : undefined;
    return grid && { cols: Math.min(grid.cols, MAX_COLS), rows: Math.min(grid.rows, MAX_ROWS) };
  }

  private measure(): void {
    const room = this.propose();
    if (!room || (room.cols === this.room.cols && room.rows === this.room.rows)) return;
    this.room = room;
    this.listener.roomChanged();
    this.revealCursor();
  }

  /** In a grid that is taller than the pane, the newest rows matter most, unless the user is reading others. */
  private revealCursor(): void {
    const { terminal, element } = this;
    if (terminal.rows <= this.room.rows || this.revealing) return;
    this.revealing = requestAnimationFrame(() => {
      this.revealing = 0;
      const { cursorY, viewportY, baseY } = terminal.buffer.active;
      if (terminal.hasSelection() || viewportY < baseY) return;
      const rowHeight = element.scrollHeight / terminal.rows;
      const lowest = (cursorY + 1) * rowHeight - element.clientHeight;
      element.scrollTop = Math.max(lowest, Math.min(element.scrollTop, cursorY * rowHeight));
    });
  }

  private async restyle(): Promise<void> {
    const { theme, ...rest } = appearance();
    Object.assign(this.terminal.options, rest);
    // Setting a theme also resets the colours that the program chose.
    if (this.terminal.options.theme !== theme) this.terminal.options.theme = theme;
    await prepareWebgl();
    if (!this.element.isConnected) return;
    chooseDrawing(this.terminal, () => this.measure());
    this.measure();
  }

  /** A program may give a link any text, so its real address shows under the pointer. */
  private linkHover(): { hover(event: MouseEvent, uri: string): void; leave(): void } {
    return {
      hover: (_, uri) => this.element.setAttribute("title", uri),
      leave: () => this.element.removeAttribute("title"),
    };
  }

  /** A click that selects, or that the program has captured, opens nothing unless Ctrl or Cmd is held. */
  private follow(event: MouseEvent, uri: string): void {
    const taken = this.terminal.hasSelection() || this.terminal.modes.mouseTrackingMode !== "none";
    if (event.button !== 0 || (taken && !event.ctrlKey && !event.metaKey)) return;
    if (/^https?:\/\//i.test(uri)) window.open(uri, "_blank", "noopener,noreferrer");
  }
}

/** How any terminal in this container looks. */
export function displayOptions(container: HTMLElement): ITerminalOptions {
  const fontFamily = getComputedStyle(container).getPropertyValue("--font-mono");
  return { ...appearance(), fontFamily, lineHeight: 1.15, minimumContrastRatio: MIN_CONTRAST };
}

function appearance(): ITerminalOptions {
  const { fontSize, screenReader } = settings.get();
  return { fontSize, screenReaderMode: screenReader, theme: THEMES[sessionTheme()] };
}
