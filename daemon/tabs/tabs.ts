import type { InspectionEvent } from "xstate";
import { refusal } from "../../proto/errors.js";
import type { SyncWindowRequest, TabState, WindowStart } from "../../proto/gen/troupe/page/v1/tab_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { Changes } from "../changes.js";
import { applyEvent, type Mirror, startMirror } from "./mirror.js";

/** A lunch break. The sessions themselves are never affected. */
const ABANDONED_MS: number = 60 * 60_000;
const MAX_ABANDONED_WINDOWS: number = 16;
/** Each shown tab is also an open call, and a connection has a bounded number of those. */
const MAX_TABS_PER_WINDOW: number = 256;
/** A paste's events left the page with it, so this only runs out for a paste that has none. */
const ATTEMPT_WAIT_MS: number = 2000;
const ID: RegExp = /^[\w-]{1,64}$/;

export interface TabsOptions {
  readonly inspect: (event: InspectionEvent) => void;
}

export interface Paste {
  readonly tabId: string;
  readonly attemptId: string;
  readonly sessionId: string;
}

export interface Tabs {
  /** Follows one page until its requests end or fail. Its tabs then count as abandoned, if it is `kept`. */
  sync(requests: AsyncIterable<SyncWindowRequest>, kept: boolean): Promise<void>;
  /** The sessions of the window that was abandoned last, which is then forgotten. */
  recall(): string[];
  /** Rejects with TAB_MISMATCH unless the tab shows the session, and is delivering this paste to it. */
  admitPaste(paste: Paste): Promise<void>;
  close(): void;
}

interface Window {
  readonly id: string;
  readonly tabs: Map<string, Mirror>;
  /** A reload has taken its tabs over, so it need not be remembered. */
  replaced: boolean;
}

/** The daemon's tab actors, by browser window. */
export function createTabs({ inspect }: TabsOptions): Tabs {
  const windows = new Map<string, Window>();
  /** Oldest first, each with its expiry. */
  const abandoned = new Map<Window, NodeJS.Timeout>();
  const changes = new Changes();

  function forget(window: Window): void {
    clearTimeout(abandoned.get(window));
    abandoned.delete(window);
    windows.delete(window.id);
    for (const tab of window.tabs.values()) tab.stop();
  }

  function abandon(window: Window, kept: boolean): void {
    if (windows.get(window.id) !== window) return;
    if (!kept || window.replaced || window.tabs.size === 0) {
      forget(window);
      return;
    }
    for (const tab of window.tabs.values()) tab.send({ type: "link.lost" });
    abandoned.set(window, setTimeout(forget, ABANDONED_MS, window).unref());
    for (const old of [...abandoned.keys()].slice(0, -MAX_ABANDONED_WINDOWS)) forget(old);
  }

  function begin({ windowId, replaces }: WindowStart): Window {
    if (!ID.test(windowId)) throw refusal(ErrorReason.INVALID_REQUEST, "malformed window id");
    const same = windows.get(windowId);
    if (same) forget(same);
    // A window that is still connected was duplicated, or its connection has yet to close.
    const earlier = windows.get(replaces);
    if (earlier && abandoned.has(earlier)) forget(earlier);
    else if (earlier) earlier.replaced = true;
    const window: Window = { id: windowId, tabs: new Map(), replaced: false };
    windows.set(windowId, window);
    return window;
  }

  function find(tabId: string): Mirror | undefined {
    return [...windows.values()].find(({ tabs }) => tabs.has(tabId))?.tabs.get(tabId);
  }

  function open(window: Window, { tabId, json }: TabState): void {
    if (!ID.test(tabId) || find(tabId)) {
      throw refusal(ErrorReason.INVALID_REQUEST, "the tab id is malformed or in use");
    }
    if (window.tabs.size >= MAX_TABS_PER_WINDOW) {
      throw refusal(ErrorReason.LIMIT_EXCEEDED, `a window has at most ${MAX_TABS_PER_WINDOW} tabs`);
    }
    window.tabs.set(tabId, startMirror(tabId, json, inspect));
  }

  function apply(window: Window, { kind }: SyncWindowRequest): void {
    if (kind.case === "start") {
      for (const tab of kind.value.tabs) open(window, tab);
    } else if (kind.case === "opened") {
      open(window, kind.value);
    } else if (kind.case === "closed") {
      window.tabs.get(kind.value)?.stop();
      window.tabs.delete(kind.value);
    } else if (kind.case === "event") {
      const tab = window.tabs.get(kind.value.tabId);
      if (!tab) throw refusal(ErrorReason.TAB_MISMATCH, "the window has no such tab");
      applyEvent(tab, kind.value.json);
    }
  }

  /** Undefined while the tab's events may still be on their way, in a call of their own. */
  function judge({ tabId, attemptId, sessionId }: Paste): boolean | undefined {
    const tab = find(tabId)?.getSnapshot();
    if (!tab?.context.attempts.some(({ id }) => id === attemptId)) return undefined;
    const attempt = tab.children[attemptId]?.getSnapshot();
    if (!attempt?.matches("delivering")) return undefined;
    return tab.context.sessionId === sessionId && attempt.context.sessionId === sessionId;
  }

  return {
    async sync(requests: AsyncIterable<SyncWindowRequest>, kept: boolean): Promise<void> {
      let window: Window | undefined;
      try {
        for await (const request of requests) {
          if (!window && request.kind.case === "start") window = begin(request.kind.value);
          if (!window) throw refusal(ErrorReason.INVALID_REQUEST, "the first message must be a start");
          // The page has reconnected, and this call is what is left of its old connection.
          if (windows.get(window.id) !== window) return;
          apply(window, request);
          changes.notify();
        }
      } finally {
        if (window) abandon(window, kept);
      }
    },

    recall(): string[] {
      const window = [...abandoned.keys()].at(-1);
      if (!window) return [];
      const shown = [...window.tabs.values()].map((tab) => tab.getSnapshot().context.sessionId);
      forget(window);
      return shown.filter(Boolean);
    },

    async admitPaste(paste: Paste): Promise<void> {
      const deadline = performance.now() + ATTEMPT_WAIT_MS;
      while (judge(paste) === undefined && performance.now() < deadline)
        await changes.next(undefined, deadline - performance.now());
      if (!judge(paste)) throw refusal(ErrorReason.TAB_MISMATCH, "the tab no longer shows this session");
    },

    close(): void {
      for (const window of windows.values()) forget(window);
    },
  };
}
