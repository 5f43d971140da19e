import type { SnapshotFrom } from "xstate";
import { AgentState, type AgentStatus, TurnOutcome } from "../../proto/gen/troupe/v1/agent_pb.js";
import type { AgentTurnFact, agentTurnMachine } from "../actors/agent-turn.js";

const FACTS: Partial<Record<AgentState, AgentTurnFact["type"]>> = {
  [AgentState.STARTING]: "agent.starting",
  [AgentState.IDLE]: "agent.idle",
  [AgentState.WORKING]: "agent.working",
  [AgentState.BLOCKED]: "agent.blocked",
  [AgentState.UNKNOWN]: "agent.silent",
};

/** What an agent's actor has to be told of the host's status. Nothing if it knows that already. */
export function agentFact(
  { state, turn, need }: AgentStatus,
  { value, context }: SnapshotFrom<typeof agentTurnMachine>,
): AgentTurnFact | undefined {
  const type = FACTS[state];
  const outcome = turn?.outcome ? TurnOutcome[turn.outcome]?.toLowerCase() : undefined;
  const facts = { turn: turn?.number ?? 0, outcome, kind: need || undefined };
  const same =
    value === AgentState[state].toLowerCase() && facts.turn === context.turn && facts.kind === context.kind;
  return type && !same ? { type, ...facts } : undefined;
}
