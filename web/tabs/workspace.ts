import { type Client, createClient } from "@connectrpc/connect";
import { errorMessage } from "../../proto/errors.js";
import { TabService } from "../../proto/gen/troupe/page/v1/tab_pb.js";
import { SessionService } from "../../proto/gen/troupe/v1/session_service_pb.js";
import { watchCatalog } from "../link/catalog.js";
import { type Connection, FOREVER, throwIfRefused } from "../link/connection.js";
import type { Invitation } from "../link/sign-in.js";
import { WindowSync } from "../link/window-sync.js";
import { createStore, type Store, whenStore } from "../store.js";
import { loadLayout, type SavedLayout, saveLayout } from "./saved-layout.js";
import { endingOf, labelOf } from "./session-facts.js";
import { type Services, type SessionRequest, Tab, type TabOptions } from "./tab.js";

/** Fewer than the daemon keeps for one window. */
const MAX_TABS: number = 200;

export interface Toast {
  readonly text: string;
  readonly action?: { readonly label: string; run(): void };
}

export interface Layout {
  readonly tabs: readonly Tab[];
  /** The tabs in the panes, left to right: none, one or two. */
  readonly shown: readonly Tab[];
  /** One of those shown. */
  readonly active?: Tab;
  readonly toast?: Toast;
}

/** A window's tabs and their arrangement. */
export class Workspace {
  readonly layout: Store<Layout> = createStore<Layout>({ tabs: [], shown: [] });
  readonly services: Services;
  private readonly saved: Partial<SavedLayout> = loadLayout();

  constructor(connection: Connection) {
    const sync = new WindowSync(connection, this.saved.windowId ?? "");
    this.services = { connection, sync, catalog: watchCatalog(connection) };
    this.layout.subscribe(() => this.save());
  }

  /** Brings back the tabs from before a reload. A new window that no link opened takes an abandoned one's. */
  async restore(invited: boolean): Promise<void> {
    let { tabs: sessionIds, shown = [], active = "" } = this.saved;
    if (!sessionIds && !invited) {
      // A token with limits is refused, and so has nothing to recall.
      const recalled = await this.services.connection
        .persist(FOREVER, (transport) => createClient(TabService, transport).recallWindow({}), throwIfRefused)
        .catch(() => undefined);
      sessionIds = recalled?.sessionIds;
    }
    if (!sessionIds?.length || this.layout.get().tabs.length > 0) return;
    const tabs = sessionIds.map((sessionId) => this.create({ origin: "reload", sessionId }));
    const panes = shown.flatMap((id) => this.tabOf(id, tabs) ?? []);
    if (panes.length === 0) panes.push(tabs[0] as Tab);
    this.layout.update({ tabs, shown: [...new Set(panes)], active: this.tabOf(active, panes) ?? panes[0] });
    const { sessions } = await whenStore(this.services.catalog, (catalog) => catalog.loaded && catalog);
    for (const tab of tabs) if (!sessions.has(tab.sessionId)) this.close(tab);
  }

  /** Opens what a link names. */
  async accept({ session, project, cwd }: Invitation): Promise<void> {
    if (session) this.openSession(session, "link");
    if (session || !project) return;
    if (this.layout.get().tabs.length > 0) await whenStore(this.services.catalog, ({ loaded }) => loaded);
    const { tabs, active } = this.layout.get();
    const live = [active, ...tabs].find((tab) => {
      const shown = tab?.local.get().session;
      return shown?.projectId === project && (!cwd || shown.cwd === cwd) && !endingOf(shown);
    });
    if (live) {
      this.select(live);
      return;
    }
    const tab = this.open({ origin: "link", request: { projectId: project, cwd } });
    // Asking first would delay everyone's first prompt for the sake of a watcher's link.
    const { readOnly } = await whenStore(this.services.connection.state, ({ grant }) => grant);
    if (tab && readOnly) this.close(tab);
  }

  /** Starts a session in a new tab. By default that is a shell where the active tab's session started. */
  newTab(request?: SessionRequest, beside: boolean = false): void {
    const { projectId, cwd } = this.layout.get().active?.local.get().session ?? {};
    this.open({ origin: "new", request: request ?? { projectId, cwd } }, beside);
  }

  openSession(sessionId: string, origin: TabOptions["origin"] = "list"): void {
    const tab = this.tabOf(sessionId);
    if (tab) this.select(tab);
    else this.open({ origin, sessionId });
  }

  /** Shows a tab in the active pane, or in a second one. */
  select(tab: Tab, beside: boolean = false): void {
    const { shown, active } = this.layout.get();
    if (shown.includes(tab)) this.layout.update({ active: tab });
    else if (!active || beside) this.layout.update({ shown: active ? [active, tab] : [tab], active: tab });
    else this.layout.update({ shown: shown.with(shown.indexOf(active), tab), active: tab });
  }

  /** Selects the tab this many places on, around the ends. */
  cycle(step: number): void {
    const { tabs, active } = this.layout.get();
    const next = active && tabs.at((tabs.indexOf(active) + step) % tabs.length);
    if (next) this.select(next);
  }

  /** Shows a neighbour beside the active tab, or a new shell if it has none; or goes back to one pane. */
  toggleSplit(): void {
    const { tabs, shown, active } = this.layout.get();
    if (!active) return;
    const [left, right] = [-1, 1].map((step) => tabs[tabs.indexOf(active) + step]);
    if (shown.length > 1) this.layout.update({ shown: [active] });
    else if (left) this.layout.update({ shown: [left, active] });
    else if (right) this.layout.update({ shown: [active, right] });
    else if (!this.services.connection.readOnly) this.newTab(undefined, true);
  }

  move(tab: Tab, index: number): void {
    const others = this.layout.get().tabs.filter((other) => other !== tab);
    this.layout.update({ tabs: others.toSpliced(Math.max(0, index), 0, tab) });
  }

  close(tab: Tab): void {
    const before = this.layout.get();
    const { session } = tab.local.get();
    const running = session && !tab.state().context.ending;
    const tabs = before.tabs.filter((other) => other !== tab);
    const shown = before.shown.filter((other) => other !== tab);
    const neighbour = tabs[Math.min(before.tabs.indexOf(tab), tabs.length - 1)];
    if (shown.length === 0 && neighbour) shown.push(neighbour);
    tab.close();
    this.layout.update({ tabs, shown, active: before.active === tab ? shown[0] : before.active });
    if (!running || this.services.connection.readOnly) return;
    this.say({
      text: `Tab closed. “${labelOf(session)}” is still running, and stays in the sidebar.`,
      action: { label: "End it", run: () => this.stop(session.id) },
    });
  }

  stop(sessionId: string): void {
    void this.call("stop", (sessions) => sessions.stopSession({ sessionId }));
  }

  rename(sessionId: string, name: string): void {
    void this.call("rename", (sessions) => sessions.renameSession({ sessionId, name }));
  }

  /** Deletes an ended session and its output. */
  remove(sessionId: string): void {
    void this.call("remove", async (sessions) => {
      await sessions.removeSession({ sessionId });
      for (const tab of this.layout.get().tabs) if (tab.sessionId === sessionId) this.close(tab);
    });
  }

  say(toast: Toast | undefined): void {
    this.layout.update({ toast });
  }

  private async call(
    verb: string,
    request: (sessions: Client<typeof SessionService>) => Promise<unknown>,
  ): Promise<void> {
    try {
      await request(this.services.connection.client(SessionService));
    } catch (error) {
      this.say({ text: `Could not ${verb} the session: ${errorMessage(error)}` });
    }
  }

  private tabOf(sessionId: string, tabs: readonly Tab[] = this.layout.get().tabs): Tab | undefined {
    return tabs.find((tab) => tab.sessionId === sessionId);
  }

  private open(options: TabOptions, beside: boolean = false): Tab | undefined {
    const { tabs } = this.layout.get();
    if (tabs.length >= MAX_TABS) {
      this.say({ text: `A window holds ${MAX_TABS} tabs. Close one first.` });
      return undefined;
    }
    const tab = this.create(options);
    this.layout.update({ tabs: [...tabs, tab] });
    this.select(tab, beside);
    return tab;
  }

  private create(options: TabOptions): Tab {
    const tab = new Tab(this.services, options);
    let { sessionId } = tab;
    tab.actor.subscribe(({ context }) => {
      if (context.sessionId === sessionId) return;
      sessionId = context.sessionId;
      this.layout.update({});
    });
    return tab;
  }

  private save(): void {
    const { tabs, shown, active } = this.layout.get();
    const ids = (some: readonly Tab[]): string[] => some.map((tab) => tab.sessionId).filter(Boolean);
    saveLayout({
      windowId: this.services.sync.windowId,
      tabs: ids(tabs),
      shown: ids(shown),
      active: active?.sessionId ?? "",
    });
  }
}
