import { AgentState } from "../../proto/gen/troupe/v1/agent_pb.js";
import { type Session, SessionState } from "../../proto/gen/troupe/v1/session_pb.js";

const WORDS: Record<AgentState, string> = {
  [AgentState.UNSPECIFIED]: "",
  [AgentState.STARTING]: "Starting",
  [AgentState.IDLE]: "Idle",
  [AgentState.WORKING]: "Working",
  [AgentState.BLOCKED]: "Needs an answer",
  [AgentState.UNKNOWN]: "State unknown",
};

/** UNSPECIFIED for anything but an agent that runs. */
export function agentStateOf(session: Session | undefined): AgentState {
  return (session?.state === SessionState.RUNNING && session.agent?.state) || AgentState.UNSPECIFIED;
}

/** Empty for anything but an agent that runs. */
export function agentWordsOf(session: Session | undefined): string {
  return WORDS[agentStateOf(session)] ?? "";
}

/** What goes before the page's title: how many agents need an answer, and the state of the one in view. */
export function titlePrefix(sessions: Iterable<Session>, current: Session | undefined): string {
  const blocked = [...sessions].filter((session) => agentStateOf(session) === AgentState.BLOCKED).length;
  const words = agentWordsOf(current);
  return `${blocked > 0 ? `(${blocked} waiting) ` : ""}${words && `${words} · `}`;
}
