import type {
  AnyActorRef,
  AnyEventObject,
  AnyMachineSnapshot,
  AnyStateMachine,
  AnyTransitionDefinition,
} from "xstate";
import { activeNodes } from "./xstate-internals.js";

/** Steps kept of each kind, for each actor: enough to look back over several minutes of use. */
export const STEPS_KEPT: number = 100;

/** A step as references to what XState had made anyway. Snapshots are immutable, so they keep. */
export interface RawStep {
  readonly sequence: number;
  /** Milliseconds since the epoch. */
  readonly time: number;
  readonly event: AnyEventObject;
  readonly before: AnyMachineSnapshot | undefined;
  after: AnyMachineSnapshot;
  transitions: readonly AnyTransitionDefinition[];
}

/** Whether a step started or ended its actor, or changed its states. */
export function moved({ before, after }: RawStep): boolean {
  if (before === after) return false;
  if (before?.status !== after.status) return true;
  const [from, to] = [activeNodes(before), activeNodes(after)];
  return from.length !== to.length || from.some((node) => !to.includes(node));
}

/** The newest STEPS_KEPT steps, in no particular order. */
class Ring {
  readonly steps: RawStep[] = [];
  private count: number = 0;

  add(step: RawStep): void {
    this.steps[this.count++ % STEPS_KEPT] = step;
  }
}

/** What the inspector remembers of one actor, and of those that had its id before it. */
export class Trace {
  /** The actors that this one spawned, oldest first. */
  readonly children: Set<Trace> = new Set();
  /** The sequence of the latest step. */
  sequence: number = 0;
  /** The snapshot after the latest step. */
  snapshot: AnyMachineSnapshot | undefined;
  /** The step that the actor is in the middle of. */
  pending: RawStep | undefined;
  /** The latest event sent, which is to blame if the actor throws. */
  received: AnyEventObject | undefined;
  // Two rings, so that a run of refusals does not push out the transition that someone looks for.
  private readonly moves: Ring = new Ring();
  private readonly others: Ring = new Ring();

  constructor(
    readonly id: string,
    readonly machine: AnyStateMachine,
    readonly spawner: Trace | undefined,
    public actor: AnyActorRef,
  ) {}

  get ended(): boolean {
    return this.snapshot !== undefined && this.snapshot.status !== "active";
  }

  add(step: RawStep): void {
    (moved(step) ? this.moves : this.others).add(step);
    this.sequence = step.sequence;
    this.snapshot = step.after;
    this.pending = undefined;
  }

  /** The retained steps after a sequence, in no particular order. */
  since(sequence: number): RawStep[] {
    if (this.sequence <= sequence) return [];
    return [...this.moves.steps, ...this.others.steps].filter((step) => step.sequence > sequence);
  }
}
