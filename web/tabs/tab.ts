import type { MessageInitShape } from "@bufbuild/protobuf";
import { createClient, type Transport } from "@connectrpc/connect";
import { type Actor, createActor } from "xstate";
import { type TabSnapshot, tabMachine } from "../../daemon/actors/tab.js";
import type { TabContext, TabEvent } from "../../daemon/actors/tab-schema.js";
import { errorMessage, errorReason } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Session } from "../../proto/gen/troupe/v1/session_pb.js";
import {
  type CreateSessionRequestSchema,
  SessionService,
} from "../../proto/gen/troupe/v1/session_service_pb.js";
import type { Catalog } from "../link/catalog.js";
import { type Connection, throwIfRefused } from "../link/connection.js";
import type { WindowSync } from "../link/window-sync.js";
import { randomId } from "../platform.js";
import { createStore, type Store, whenStore } from "../store.js";
import { TabClipboard } from "../terminal/clipboard.js";
import { InputQueue } from "../terminal/input-queue.js";
import { controlCharacter } from "../terminal/keys.js";
import { sessionTheme } from "../terminal/renderer.js";
import { endingOf, isAgent } from "./session-facts.js";
import { TabView } from "./tab-view.js";

export type SessionRequest = Exclude<
  MessageInitShape<typeof CreateSessionRequestSchema>,
  { $typeName: string }
>;

export interface Services {
  readonly connection: Connection;
  readonly catalog: Store<Catalog>;
  readonly sync: WindowSync;
}

export interface TabOptions {
  readonly origin: TabContext["origin"];
  /** The session to show, or else the one to start. */
  readonly sessionId?: string;
  readonly request?: SessionRequest;
}

/** What the page knows of a tab beside its actor. None of it goes to the daemon. */
export interface TabLocal {
  /** Absent until the tab is first shown. */
  readonly view?: TabView;
  /** The session as last described. It stays after a removal. */
  readonly session?: Session;
  /** Why the session could not be started or shown. */
  readonly error: string;
  readonly searching: boolean;
  /** The on-screen Ctrl key is down, for the next character. */
  readonly control: boolean;
}

/** A tab's actor, with the effects that the page gives it. */
export class Tab {
  readonly id: string = randomId();
  readonly actor: Actor<typeof tabMachine>;
  readonly local: Store<TabLocal> = createStore<TabLocal>({ error: "", searching: false, control: false });
  readonly clipboard: TabClipboard = new TabClipboard(this);
  input: InputQueue = this.createInput();
  private readonly closing: AbortController = new AbortController();
  private readonly pending: TabEvent[] = [];
  private text: string | undefined;
  private selections: number = 0;

  constructor(
    readonly services: Services,
    { origin, sessionId = "", request }: TabOptions,
  ) {
    const machine = tabMachine.provide({
      actors: { clipboardAttempt: this.clipboard.machine },
      actions: {
        startSession: ({ context }) => void this.start(context.sessionId, request),
        clearHighlight: () => this.view?.renderer.terminal.clearSelection(),
      },
    });
    this.actor = createActor(machine, { id: this.id, input: { sessionId, origin } }).start();
    services.sync.opened(this.actor);
    const unsubscribe = services.catalog.subscribe(() => this.followCatalog());
    const { signal } = this.closing;
    signal.addEventListener("abort", unsubscribe);
    const followPage = (): boolean => this.offer({ type: document.hidden ? "page.hidden" : "page.shown" });
    document.addEventListener("visibilitychange", followPage, { signal });
    followPage();
    this.followCatalog();
  }

  get view(): TabView | undefined {
    return this.local.get().view;
  }

  get sessionId(): string {
    return this.state().context.sessionId;
  }

  state(): TabSnapshot {
    return this.actor.getSnapshot();
  }

  /**
   * Applies an event here and in the daemon. One that an effect raises waits until the tab and its
   * attempts are done with the current one, so that both sides see the same order.
   */
  send(event: TabEvent): void {
    if (this.closing.signal.aborted || this.pending.push(event) > 1) return;
    try {
      for (const next of this.pending) {
        const before = this.state();
        this.services.sync.took(this.id, next);
        this.actor.send(next);
        this.settle(before, this.state());
      }
    } finally {
      this.pending.length = 0;
    }
    this.clipboard.keepOnly(this.state().context.attempts);
  }

  /** Sends an event only if a transition takes it, so that routine ones cost no message. */
  offer(event: TabEvent): boolean {
    const taken = this.state().can(event);
    if (taken) this.send(event);
    return taken;
  }

  show(container: HTMLElement): void {
    this.view?.renderer.mount(container);
    this.send({ type: "tab.shown" });
    if (!this.view) this.createView(container);
  }

  hide(): void {
    this.send({ type: "tab.hidden" });
    this.local.update({ searching: false });
    this.view?.renderer.unmount();
  }

  focus(): void {
    this.view?.renderer.terminal.focus();
  }

  /** Builds the terminal anew from the host's screen. */
  replaceRenderer(): void {
    const container = this.view?.renderer.element.parentElement;
    if (!container) return;
    this.view?.dispose();
    this.local.update({ view: undefined, searching: false });
    this.send({ type: "renderer.replaced" });
    this.createView(container);
    this.focus();
  }

  /** Whether a reload would lose something: a selection, a copy, recovery text, input or a reading position. */
  holdsUsersWork(): boolean {
    const state = this.state();
    const { selection, attempts } = state.context;
    const still =
      state.matches({ pointer: "up", scroll: "atBottom" }) && !state.matches({ launch: "starting" });
    return selection !== null || attempts.length > 0 || !this.input.settled || !still;
  }

  isAgent(): boolean {
    return isAgent(this.local.get().session);
  }

  isOnScreen(state: TabSnapshot = this.state()): boolean {
    return state.matches({ visibility: "shown", page: "foreground" });
  }

  /** The selection's text as it was when selected, whatever output has done to those cells since. */
  selectedText(): string | undefined {
    // xterm.js says nothing when a highlight leaves the scrollback, or when the last range is selected again.
    const terminal = this.view?.renderer.terminal;
    if (terminal && terminal.hasSelection() !== (this.text !== undefined))
      this.selected(terminal.getSelection());
    return this.text;
  }

  /** Takes the text of the visible selection, which is empty if there is none. */
  selected(text: string): void {
    if (text === "") {
      this.offer({ type: "selection.hidden" });
      return;
    }
    this.text = text;
    this.send({ type: "selection.made", selection: { id: ++this.selections, length: text.length } });
  }

  modify(typed: string): string {
    if (!this.local.get().control) return typed;
    this.local.update({ control: false });
    return /^[@-_a-z]$/.test(typed) ? controlCharacter(typed) : typed;
  }

  deliver(attemptId: string, text: string): void {
    this.view?.deliver(attemptId, text);
  }

  viewRefused(error: unknown): void {
    if (errorReason(error) === ErrorReason.SESSION_NOT_FOUND) {
      this.markRemoved();
    } else {
      this.local.update({ error: errorMessage(error) });
      this.offer({ type: "link.lost" });
    }
  }

  /** Releases all that the tab holds. Its session is not affected. Idempotent. */
  close(): void {
    if (this.closing.signal.aborted) return;
    this.closing.abort();
    this.services.sync.closed(this.id);
    this.actor.stop();
    this.view?.dispose();
    this.local.update({ view: undefined });
    this.text = undefined;
    this.clipboard.keepOnly([]);
  }

  /** Brings what lies outside the actor in line with it. */
  private settle(before: TabSnapshot, after: TabSnapshot): void {
    const { selection, sessionId } = after.context;
    if (!selection && before.context.selection) {
      this.text = undefined;
      this.view?.forgetSelection();
    }
    if (sessionId !== before.context.sessionId) {
      // Keys typed ahead of a first session are meant for it. Those for a replaced one are not.
      if (before.context.sessionId) this.input = this.createInput();
      this.local.update({ session: undefined, error: "" });
      this.view?.attach(sessionId);
      this.followCatalog();
    }
    if (this.isOnScreen(before) !== this.isOnScreen(after)) this.view?.reportViewport();
    this.view?.adjust();
  }

  private createView(container: HTMLElement): void {
    const view = new TabView(this, container);
    this.local.update({ view });
    if (this.sessionId) view.attach(this.sessionId);
  }

  private createInput(): InputQueue {
    return new InputQueue({
      pasteEnded: (attemptId, delivered) =>
        this.send({ type: delivered ? "paste.settled" : "paste.refused", attemptId }),
      keysLost: () => this.send({ type: "input.lost" }),
    });
  }

  private followCatalog(): void {
    const known = this.local.get().session;
    const session = this.services.catalog.get().sessions.get(this.sessionId);
    if (session === known) return;
    if (!session) {
      this.markRemoved();
      return;
    }
    this.local.update({ session });
    const ending = endingOf(session);
    if (ending) this.offer({ type: "session.ended", ...ending });
    // A tab that was opened on an old session, to read its output, stays there.
    if (!known || known.replacedBy || !session.replacedBy) return;
    // A token for one session does not reach its replacement.
    if (!this.services.connection.state.get().grant?.sessionId)
      this.replaceSession(session.id, session.replacedBy);
  }

  private markRemoved(): void {
    this.offer({ type: "session.ended", outcome: "removed", program: "task" });
  }

  private replaceSession(old: string, sessionId: string): void {
    if (this.sessionId === old) this.send({ type: old ? "session.replaced" : "session.started", sessionId });
  }

  private async start(old: string, request: SessionRequest | undefined): Promise<void> {
    const { renderer } = await whenStore(this.local, ({ view }) => view);
    const requestId = randomId();
    let size: typeof renderer.room | undefined;
    const call = (transport: Transport): Promise<{ session?: Session }> => {
      const sessions = createClient(SessionService, transport);
      if (old) return sessions.restartSession({ sessionId: old });
      // A retry must be the same request.
      size ??= renderer.room;
      return sessions.createSession({ ...request, ...size, requestId, theme });
    };
    const theme = sessionTheme();
    this.local.update({ error: "" });
    try {
      const response = await this.services.connection.persist(this.closing.signal, call, throwIfRefused);
      if (response?.session) this.replaceSession(old, response.session.id);
    } catch (error) {
      if (this.sessionId !== old) return;
      this.local.update({ error: errorMessage(error) });
      this.send({ type: "start.failed" });
    }
  }
}
