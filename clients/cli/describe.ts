import { basename } from "node:path";
import { type Timestamp, timestampDate } from "@bufbuild/protobuf/wkt";
import { AgentStateSchema, type AgentStatus, TurnOutcomeSchema } from "../../proto/gen/troupe/v1/agent_pb.js";
import {
  type Exit,
  type Session,
  SessionState,
  SessionStateSchema,
} from "../../proto/gen/troupe/v1/session_pb.js";
import { enumName } from "./arguments.js";

/** "running", "exited 3" or "killed SIGINT"; for an agent that runs, its own state, such as "blocked". */
export function describeState({ state, exit, agent }: Session): string {
  if (state === SessionState.RUNNING && agent?.state) return enumName(AgentStateSchema, agent.state);
  return exit ? describeExit(exit) : enumName(SessionStateSchema, state);
}

/** Such as "2, completed". Empty before the first turn. */
export function describeTurn({ turn }: AgentStatus): string {
  return turn
    ? `${turn.number}, ${turn.outcome ? enumName(TurnOutcomeSchema, turn.outcome) : "under way"}`
    : "";
}

export function describeExit({ status }: Exit): string {
  if (status.case === undefined) return "exited";
  return `${status.case === "signal" ? "killed" : "exited"} ${status.value}`;
}

/** What a session runs, quoted as one would type it. */
export function describeCommand({ command, provider, program }: Session): string {
  if (command.length === 0) return provider || basename(program);
  return quoteWords(command);
}

/** The line that gives a program these very words, in bash, zsh and fish alike. */
export function quoteWords(words: readonly string[]): string {
  // fish reads a backslash as an escape even between single quotes, and zsh expands a leading "=".
  const quote = (word: string): string => `'${word.replace(/['\\]/g, "'\\$&'")}'`;
  return words.map((word) => (/^(?!=)[\w@%+=:,./-]+$/.test(word) ? word : quote(word))).join(" ");
}

export function describeTime(time: Timestamp | undefined): string {
  return time ? timestampDate(time).toISOString() : "";
}
