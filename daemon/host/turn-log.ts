import { create } from "@bufbuild/protobuf";
import { timestampNow } from "@bufbuild/protobuf/wkt";
import {
  AgentState,
  AgentStatusSchema,
  type Turn,
  TurnOutcome,
  TurnSchema,
} from "../../proto/gen/troupe/v1/agent_pb.js";
import { AgentChangeSchema, type Cause } from "../../proto/gen/troupe/v1/event_pb.js";
import { Changes } from "../changes.js";
import type { Signal } from "./agent-signals.js";
import type { Recording } from "./recording.js";

/** An agent begins a turn within this time of its prompt, even on a busy machine. After that, none is expected. */
export const TURN_START_MS: number = 5000;
/** A turn that begins later than this after a prompt, with the agent idle in between, is not that prompt's. */
const ATTRIBUTION_MS: number = 30_000;
/** An agent that falls idle this soon after Esc or Ctrl+C, without saying that it is done, was interrupted. */
const INTERRUPT_MS: number = 3000;

/** A prompt that the agent was sent. */
export interface Submission {
  readonly cause: Cause | undefined;
  /** The journal's end before its Enter. */
  readonly offset: number;
  /** Empty unless it may be stored. */
  prompt: string;
  /** When the agent was free to begin on it. Absent while it has to start or finish first. */
  due?: number;
  turn?: Turn;
}

/** Journals an agent's changes of state, and groups them into turns, each with the prompt that caused it. */
export class TurnLog {
  readonly changed: Changes = new Changes();
  state: AgentState = AgentState.UNSPECIFIED;
  /** The latest prompt, until its turn begins. */
  pending: Submission | undefined;
  /** A first prompt is on its way as a paste. Until a turn begins, others are told that an idle agent is starting. */
  opening: boolean = false;
  private open: Submission | undefined;
  private interruptedAt: number = Number.NEGATIVE_INFINITY;

  constructor(private readonly recording: Recording) {}

  /** How much longer a turn is expected to begin, in milliseconds. */
  get expecting(): number {
    const due = this.pending?.due;
    return due === undefined ? 0 : Math.max(0, due + TURN_START_MS - performance.now());
  }

  submit(cause: Cause | undefined, prompt: string): Submission {
    const due =
      this.state === AgentState.IDLE || this.state === AgentState.UNKNOWN ? performance.now() : undefined;
    this.pending = { cause, prompt, due, offset: this.recording.journal.end };
    return this.pending;
  }

  /** Resolves once that prompt's turn has begun, or none is expected any more. */
  async begun(submission: Submission, signal?: AbortSignal): Promise<void> {
    while (this.pending === submission && this.expecting > 0 && this.state !== AgentState.UNSPECIFIED)
      await this.changed.next(signal, this.expecting);
  }

  interrupt(): void {
    if (this.open) this.interruptedAt = performance.now();
  }

  /** Takes the agent's state, and the signal behind it if there is one. */
  enter(state: AgentState, signal?: Signal): void {
    const before = this.recording.status.agent;
    const blocked = state === AgentState.BLOCKED;
    const need = blocked ? (signal?.need ?? "") : "";
    const message = blocked || signal?.state === "error" ? (signal?.message ?? "") : "";
    const told = this.opening && state === AgentState.IDLE ? AgentState.STARTING : state;
    const same = told === before?.state && need === before.need && message === before.message;
    if (same && state === this.state) return;

    const asksAtOnce = signal?.state === "blocked" && this.expecting > 0;
    const started = !this.open && (state === AgentState.WORKING || asksAtOnce) ? this.begin() : undefined;
    const busy = blocked || state === AgentState.WORKING || state === AgentState.STARTING;
    const ended = busy ? undefined : this.end(state, signal);
    if (!busy && this.pending) this.pending.due ??= performance.now();
    this.state = state;
    const change = create(AgentChangeSchema, {
      status: create(AgentStatusSchema, {
        state: told,
        need,
        message,
        turn: (started ?? ended)?.turn ?? before?.turn,
      }),
      startsTurn: started !== undefined,
      endsTurn: ended !== undefined,
      cause: started?.cause,
      prompt: started?.prompt,
    });
    if (!same) this.recording.append({ case: "agent", value: change });
    this.changed.notify();
  }

  private begin(): Submission {
    const { pending, recording } = this;
    const recent = pending && performance.now() - (pending.due ?? performance.now()) < ATTRIBUTION_MS;
    const open: Submission = recent
      ? pending
      : { cause: undefined, prompt: "", offset: recording.journal.end };
    const last = recording.status.agent?.turn;
    open.turn = create(TurnSchema, {
      number: (last?.number ?? 0) + 1,
      startTime: timestampNow(),
      // A prompt that was typed ahead owns none of the turn before.
      startOffset: BigInt(Math.max(open.offset, Number(last?.endOffset ?? 0))),
    });
    this.open = open;
    this.opening = false;
    this.pending = undefined;
    this.interruptedAt = Number.NEGATIVE_INFINITY;
    return open;
  }

  private end(state: AgentState, signal: Signal | undefined): Submission | undefined {
    const { open } = this;
    if (!open?.turn) return undefined;
    const outcome = state === AgentState.IDLE ? this.outcomeOf(signal) : TurnOutcome.ABANDONED;
    open.turn = {
      ...open.turn,
      outcome,
      endTime: timestampNow(),
      endOffset: BigInt(this.recording.journal.end),
    };
    this.open = undefined;
    return open;
  }

  private outcomeOf(signal: Signal | undefined): TurnOutcome {
    if (signal?.state === "error") return TurnOutcome.FAILED;
    if (signal?.state === "done") return TurnOutcome.COMPLETED;
    const cutShort =
      this.state === AgentState.BLOCKED || performance.now() - this.interruptedAt < INTERRUPT_MS;
    return cutShort ? TurnOutcome.INTERRUPTED : TurnOutcome.COMPLETED;
  }
}
