import { useSelector } from "@xstate/react";
import type { TabSnapshot } from "../../daemon/actors/tab.js";
import type { Ending } from "../../daemon/actors/tab-schema.js";
import { type Session, SessionState } from "../../proto/gen/troupe/v1/session_pb.js";
import type { ConnectionState } from "../link/connection.js";
import { useStore } from "../store.js";
import { endingOf, statusOf } from "../tabs/session-facts.js";
import type { Tab, TabLocal } from "../tabs/tab.js";

/** Each has its own colour and icon. */
export type Tone = "live" | "busy" | "disconnected" | "ended" | "failed" | "lost";

export interface Status {
  readonly tone: Tone;
  readonly label: string;
  /** What has happened and what to do, when there is something to do. */
  readonly advice?: string;
}

export const DISCONNECTED: Status = {
  tone: "disconnected",
  label: "Disconnected",
  advice: "Reconnecting to the daemon. Sessions keep running. If this lasts, run “troupe” in a terminal.",
};

export const SIGNED_OUT: Status = {
  tone: "disconnected",
  label: "Signed out",
  advice: "This page has no valid sign-in. Run “troupe” in your project, and open the link that it prints.",
};

const TONES: Record<Ending["outcome"], Tone> = {
  clean: "ended",
  stopped: "ended",
  removed: "ended",
  failure: "failed",
  failed: "failed",
  lost: "lost",
};

export function toneOf(session: Session): Tone {
  const ending = endingOf(session);
  if (ending) return TONES[ending.outcome];
  return session.state === SessionState.RUNNING ? "live" : "busy";
}

export function useStatus(tab: Tab): Status {
  const state = useSelector(tab.actor, (snapshot) => snapshot);
  const local = useStore(tab.local, (value) => value);
  const connection = useStore(tab.services.connection.state, (value) => value);
  const status = statusFrom(state, local, connection.status);
  if (!connection.grant?.readOnly || status.tone === "disconnected") return status;
  if (status.tone !== "live") return { ...status, advice: undefined };
  return {
    ...status,
    label: "Watching",
    advice: "This link is read-only.",
  };
}

function statusFrom(
  state: TabSnapshot,
  { session, error }: TabLocal,
  connection: ConnectionState["status"],
): Status {
  const { ending, sessionId } = state.context;
  if (connection === "signedOut") return SIGNED_OUT;
  if (connection === "disconnected") return DISCONNECTED;
  if (state.matches({ launch: "starting" }))
    return { tone: "busy", label: sessionId ? "Restarting" : "Starting" };
  if (state.matches({ launch: "failed" })) {
    return { tone: "failed", label: "Failed to start", advice: `${sentence(error)} Fix that, then Restart.` };
  }
  if (ending?.outcome === "removed") {
    return { tone: "ended", label: "Removed", advice: "This session was deleted. You can close its tab." };
  }
  if (ending && session)
    return { tone: toneOf(session), label: statusOf(session), advice: adviceOn(session) };
  if (error)
    return { tone: "failed", label: "Unavailable", advice: `${sentence(error)} Reload to try again.` };
  if (state.matches({ link: "reconnecting" })) return { tone: "disconnected", label: "Reconnecting" };
  if (!session || state.matches({ link: "attaching" })) return { tone: "busy", label: "Connecting" };
  const tone = toneOf(session);
  if (session.recordingFailure) {
    const advice = `Output is not being recorded: ${session.recordingFailure}. The program runs on.`;
    return { tone: "failed", label: "Not recording", advice };
  }
  return { tone, label: tone === "live" ? "Connected" : statusOf(session) };
}

function adviceOn({ state, failure, replacedBy }: Session): string {
  if (replacedBy) return "An earlier run. Restart goes to the next one.";
  if (state === SessionState.FAILED) return `${sentence(failure)} Fix that, then Restart.`;
  if (state === SessionState.LOST) return `${sentence(failure)} Its end was not seen. Restart runs it again.`;
  return "It has ended. Restart runs it again.";
}

function sentence(text: string): string {
  return text.replace(/^\p{Ll}(?=\p{L}* )/u, (first) => first.toUpperCase()).replace(/(?<=[^.])$/, ".");
}
