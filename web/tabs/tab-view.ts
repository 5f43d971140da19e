import type { TabSnapshot } from "../../daemon/actors/tab.js";
import type { TabEvent } from "../../daemon/actors/tab-schema.js";
import { SCROLLBACK_ROWS } from "../../proto/limits.js";
import type { Connection } from "../link/connection.js";
import { Feed, type FeedOwner, type Viewport } from "../terminal/feed.js";
import { type GestureListener, watchGestures } from "../terminal/gestures.js";
import type { Input, InputQueue } from "../terminal/input-queue.js";
import { Renderer } from "../terminal/renderer.js";

/** Focus and mouse reports, which the terminal writes by itself. */
const REPORT: RegExp = /^\x1b\[(?:[IO]$|<)/;
const encoder: TextEncoder = new TextEncoder();

/** The tab, as its view sees it. */
export interface ViewOwner extends GestureListener {
  readonly id: string;
  readonly input: InputQueue;
  readonly services: { readonly connection: Connection };
  state(): TabSnapshot;
  send(event: TabEvent): void;
  isOnScreen(): boolean;
  /** Applies the on-screen Ctrl key, if it is down. */
  modify(typed: string): string;
  viewRefused(error: unknown): void;
}

/**
 * A tab's renderer and what flows through it. Keys and output go straight between the terminal and the
 * feed; the tab's actor hears only of what one of its rules is about.
 */
export class TabView {
  readonly renderer: Renderer;
  private readonly listeners: AbortController = new AbortController();
  private feed: Feed | undefined;
  /** The attempt whose text xterm.js is framing right now. */
  private pasting: string = "";

  constructor(
    private readonly tab: ViewOwner,
    container: HTMLElement,
  ) {
    this.renderer = new Renderer(container, {
      roomChanged: () => this.reportViewport(),
      programCopied: (text) => tab.clipboard.programCopied(text),
    });
    const { terminal } = this.renderer;
    const { signal } = this.listeners;
    terminal.onData((data) => this.type(data));
    terminal.onBinary((data) => {
      this.push({ data: Uint8Array.from(data, (char) => char.charCodeAt(0)), report: true });
    });
    watchGestures(this.renderer, tab, signal);
    terminal.textarea?.addEventListener("focus", () => this.reportViewport(), { signal });
  }

  /** Shows this session from now on. */
  attach(sessionId: string): void {
    const { tab } = this;
    this.feed?.close();
    tab.offer({ type: "link.opening" });
    this.feed = new Feed({
      connection: tab.services.connection,
      tabId: tab.id,
      sessionId,
      emulator: this.renderer.emulator,
      input: tab.input,
      owner: this.feedOwner(),
    });
  }

  /** Follows the tab's state. It may have changed in the middle of a parse, hence the delay. */
  adjust(): void {
    queueMicrotask(() => this.feed?.adjust());
  }

  reportViewport(): void {
    this.feed?.reportViewport(this.viewport());
  }

  deliver(attemptId: string, text: string): void {
    const { terminal } = this.renderer;
    if (!this.feed?.current) {
      // This terminal's modes are out of date, so the host frames the paste by its own.
      this.push({ data: encoder.encode(text), attemptId, paste: true });
      terminal.scrollToBottom();
      return;
    }
    this.pasting = attemptId;
    // Without ESC and CSI, the text cannot hold the marker that ends a bracketed paste.
    terminal.paste(terminal.modes.bracketedPasteMode ? text.replace(/[\x1b\x9b]/g, "") : text);
    this.pasting = "";
  }

  /** xterm.js leaves a selection's text in its own field for the browser's sake, where a later Copy would find it. */
  forgetSelection(): void {
    const { textarea } = this.renderer.terminal;
    if (textarea) textarea.value = "";
  }

  dispose(): void {
    this.listeners.abort();
    this.feed?.close();
    this.renderer.dispose();
  }

  private type(typed: string): void {
    const attemptId = this.pasting;
    const report = !attemptId && REPORT.test(typed);
    const data = encoder.encode(attemptId || report ? typed : this.tab.modify(typed));
    this.push({ data, attemptId, report });
  }

  private push(input: Input): void {
    const { tab } = this;
    if (!tab.services.connection.readOnly && !tab.state().context.ending) tab.input.push(input);
    else if (input.attemptId) tab.send({ type: "paste.refused", attemptId: input.attemptId });
  }

  private viewport(): Viewport {
    const visible = this.tab.isOnScreen();
    const focus =
      visible && document.hasFocus() && document.activeElement === this.renderer.terminal.textarea;
    return { size: this.renderer.room, visible, focus };
  }

  private feedOwner(): FeedOwner {
    const { tab } = this;
    const isHeldBack = (): boolean => tab.state().matches({ view: "heldBack" });
    return {
      viewport: () => this.viewport(),
      isPaused: () => !tab.isOnScreen() || isHeldBack(),
      mayReplay: () => !tab.offer({ type: "replay.arrived" }) && !isHeldBack(),
      spareRows: () => {
        const { viewportY, baseY } = this.renderer.terminal.buffer.active;
        return viewportY < baseY ? viewportY + SCROLLBACK_ROWS - baseY : Number.POSITIVE_INFINITY;
      },
      opened: () => tab.offer({ type: "link.opened" }),
      broke: () => tab.offer({ type: "link.lost" }),
      refused: (error) => tab.viewRefused(error),
    };
  }
}
