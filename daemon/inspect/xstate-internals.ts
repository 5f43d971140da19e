// The only file that reads XState's underscored fields. The inspector's unit tests fail if one moves.
import type {
  AnyActorRef,
  AnyMachineSnapshot,
  AnyStateNode,
  AnyTransitionDefinition,
  InspectedMicrostepEvent,
} from "xstate";

export function parentOf(actor: AnyActorRef): AnyActorRef | undefined {
  return actor._parent;
}

export function transitionsOf(microstep: InspectedMicrostepEvent): AnyTransitionDefinition[] {
  return microstep._transitions;
}

/** The active states, ancestors included. A machine that failed to start has none. */
export function activeNodes(snapshot: AnyMachineSnapshot): readonly AnyStateNode[] {
  return snapshot._nodes ?? [];
}
