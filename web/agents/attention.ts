// Tells a person of an agent that needs an answer, or has finished, while they were not looking at it.
import { AgentState, TurnOutcome } from "../../proto/gen/troupe/v1/agent_pb.js";
import type { Session } from "../../proto/gen/troupe/v1/session_pb.js";
import { load, save } from "../platform.js";
import { createStore, type Store } from "../store.js";
import { labelOf } from "../tabs/session-facts.js";
import type { Workspace } from "../tabs/workspace.js";
import { agentStateOf } from "./state.js";

const KEY: string = "troupe.notifications";
const ENDINGS: Partial<Record<TurnOutcome, string>> = {
  [TurnOutcome.COMPLETED]: "has finished",
  [TurnOutcome.FAILED]: "has failed",
};

/** By session id: whether an agent has news that has not been looked at. */
export const unseen: Store<Record<string, boolean | undefined>> = createStore({});

export function notifies(): boolean {
  const wanted = load<{ on: boolean }>(localStorage, KEY).on === true;
  return wanted && "Notification" in window && Notification.permission === "granted";
}

/** Call it from a gesture, since the browser may ask. Returns whether they are now on. */
export async function setNotifications(workspace: Workspace, on: boolean): Promise<boolean> {
  save(localStorage, KEY, { on });
  if (on && "Notification" in window) await Notification.requestPermission();
  if (on && !notifies()) workspace.say({ text: "The browser does not allow this page to notify you." });
  return notifies();
}

/** Call it once. It lasts as long as the page. */
export function followAgents(workspace: Workspace): void {
  const { catalog } = workspace.services;
  const open = new Map<string, Notification>();
  let known = catalog.get().sessions;

  const inView = (id: string): boolean =>
    !document.hidden &&
    document.hasFocus() &&
    workspace.layout.get().shown.some((tab) => tab.sessionId === id);

  function dismiss(id: string): void {
    open.get(id)?.close();
    open.delete(id);
    if (unseen.get()[id]) unseen.update({ [id]: undefined });
  }

  function tell(session: Session, news: string): void {
    const { id } = session;
    unseen.update({ [id]: true });
    const text = `${labelOf(session)} ${news}`;
    const show = (): void => {
      window.focus();
      workspace.openSession(id);
    };
    if (!workspace.layout.get().shown.some((tab) => tab.sessionId === id))
      workspace.say({ text: `${text}.`, action: { label: "Show", run: show } });
    if (!notifies()) return;
    try {
      // The tag makes one notification of those of several windows.
      const notification = new Notification(text, {
        tag: id,
        body: session.agent?.message || session.branch,
      });
      notification.onclick = show;
      open.set(id, notification);
    } catch {
      // Phones grant the permission, but notify only through a service worker.
    }
  }

  catalog.subscribe(() => {
    const before = known;
    known = catalog.get().sessions;
    for (const session of known.values()) {
      const old = before.get(session.id);
      if (!old || old === session || !session.agent) continue;
      if (agentStateOf(old) !== agentStateOf(session)) dismiss(session.id);
      const news = newsOf(old, session);
      if (news && !inView(session.id)) tell(session, news);
    }
  });
  const look = (): void => {
    for (const { sessionId } of workspace.layout.get().shown) if (inView(sessionId)) dismiss(sessionId);
  };
  workspace.layout.subscribe(look);
  addEventListener("focus", look);
  document.addEventListener("visibilitychange", look);
}

function newsOf(old: Session, now: Session): string | undefined {
  if (agentStateOf(now) === AgentState.BLOCKED)
    return agentStateOf(old) === AgentState.BLOCKED ? undefined : "needs an answer";
  const [before, turn] = [old.agent?.turn, now.agent?.turn];
  const known = before?.number === turn?.number && before?.outcome === turn?.outcome;
  return turn && !known ? ENDINGS[turn.outcome] : undefined;
}
