import type { Ending } from "../../daemon/actors/tab-schema.js";
import { Profile, type Session, SessionState } from "../../proto/gen/troupe/v1/session_pb.js";
import { agentWordsOf } from "../agents/state.js";

/** How a session ended, or nothing while it lives. */
export function endingOf(session: Session): Ending | undefined {
  const outcome = outcomeOf(session);
  return outcome && { outcome, program: programOf(session) };
}

function outcomeOf({ state, exit }: Session): Ending["outcome"] | undefined {
  if (state === SessionState.FAILED) return "failed";
  if (state === SessionState.LOST) return "lost";
  if (state !== SessionState.EXITED) return undefined;
  if (exit?.stopped) return "stopped";
  return exit?.status.case === "code" && exit.status.value === 0 ? "clean" : "failure";
}

/** A task is meant to end, so it is never started again unasked. That is the default for a new profile. */
function programOf({ profile, command }: Session): Ending["program"] {
  if ([Profile.AGENT, Profile.PLANNING, Profile.WORKTREE_AGENT].includes(profile)) return "agent";
  return profile === Profile.TERMINAL && command.length === 0 ? "shell" : "task";
}

export function isAgent(session: Session | undefined): boolean {
  return session !== undefined && session.profile !== Profile.TERMINAL;
}

export function labelOf(session: Session | undefined): string {
  if (!session) return "Terminal";
  const { name, goal, skill, title, provider, command, program } = session;
  return name || goal || skill || title || provider || command.join(" ") || program || "Terminal";
}

/** What tells a live session from others with its label. A command comes last, since it may be cut off. */
export function detailOf(session: Session): string {
  const words = agentWordsOf(session);
  return (words ? [words, session.branch] : [session.branch, session.lastCommand])
    .filter(Boolean)
    .join(" · ");
}

/** A few words, such as "Running" or "Exited with code 3". */
export function statusOf(session: Session): string {
  const { state, exit } = session;
  if (state === SessionState.STARTING) return "Starting";
  if (state === SessionState.STOPPING) return "Stopping";
  if (state === SessionState.FAILED) return "Failed to start";
  if (state === SessionState.LOST) return "Lost";
  if (state !== SessionState.EXITED) return "Running";
  const how = exit?.status.case === "signal" ? exit.status.value : `code ${exit?.status.value}`;
  if (exit?.stopped) return `Stopped (${how})`;
  return exit?.status.case === "signal" ? `Killed by ${how}` : `Exited with ${how}`;
}
