import {
  type AnyActor,
  type AnyEventObject,
  type AnyMachineSnapshot,
  type InspectionEvent,
  StateMachine,
} from "xstate";
import { Changes } from "../changes.js";
import { type RawStep, Trace } from "./trace.js";
import { parentOf, transitionsOf } from "./xstate-internals.js";

/** Spawned actors, such as clipboard attempts, end within moments; each parent keeps this many ended ones. */
export const ENDED_CHILDREN_KEPT: number = 16;
/** An ended root stays this long, for watchers to read its last step and a successor to take up its history. */
export const LINGER_MS: number = 2000;

/** Records the steps of every machine actor. It stores references; readers do the describing. */
export interface Inspector {
  /** For `createActor(machine, { id, inspect: observe })`. An actor is released soon after it ends. */
  readonly observe: (event: InspectionEvent) => void;
  /** The retained actors that have started, oldest first, and the sequence of the latest step. */
  read(): { traces: Trace[]; sequence: number };
  /** Notified at each step and release, possibly in mid-step. */
  readonly changes: Changes;
}

export function createInspector(): Inspector {
  const traces = new Map<string, Trace>();
  const byActor = new WeakMap<object, Trace>();
  const changes = new Changes();
  let sequence = 0;

  function adopt(actor: AnyActor): void {
    if (!(actor.logic instanceof StateMachine)) return;
    const parent = parentOf(actor);
    const spawner = parent && byActor.get(parent);
    const id = `${spawner?.id ?? actor.logic.id}/${actor.id}`;
    // A reconnect replaces a tab's actor with one of the same id, which continues its history.
    const trace = traces.get(id) ?? new Trace(id, actor.logic, spawner, actor);
    byActor.delete(trace.actor);
    trace.actor = actor;
    traces.set(id, trace);
    byActor.set(actor, trace);
    spawner?.children.add(trace);
  }

  function begin(trace: Trace, event: AnyEventObject, after: AnyMachineSnapshot): RawStep {
    return { sequence: ++sequence, time: Date.now(), event, before: trace.snapshot, after, transitions: [] };
  }

  function finish(trace: Trace, event: AnyEventObject): void {
    const after: AnyMachineSnapshot = trace.actor.getSnapshot();
    const step = trace.pending ?? begin(trace, event, after);
    step.after = after;
    trace.add(step);
    if (trace.ended) retire(trace);
    changes.notify();
  }

  function retire(trace: Trace): void {
    if (trace.spawner) {
      const ended = [...trace.spawner.children].filter((child) => child.ended);
      ended.sort((a, b) => b.sequence - a.sequence);
      ended.slice(ENDED_CHILDREN_KEPT).forEach(release);
      return;
    }
    const last = trace.sequence;
    setTimeout(() => {
      if (trace.sequence === last) release(trace);
      settle();
      changes.notify();
    }, LINGER_MS).unref();
  }

  function release(trace: Trace): void {
    trace.children.forEach(release);
    trace.spawner?.children.delete(trace);
    traces.delete(trace.id);
    byActor.delete(trace.actor);
  }

  /** XState reports nothing when a transition throws, so such actors are found by looking. */
  function settle(): void {
    for (const trace of traces.values()) {
      if (!trace.ended && trace.actor.getSnapshot().status === "error") {
        finish(trace, trace.received ?? { type: "xstate.init" });
      }
    }
  }

  return {
    observe(event: InspectionEvent): void {
      // At its start, because an actor that is made and never started would never be released.
      if (event.type === "@xstate.event" && event.event.type === "xstate.init")
        adopt(event.actorRef as AnyActor);
      const trace = byActor.get(event.actorRef);
      if (!trace) return;
      if (event.type === "@xstate.event") {
        trace.received = event.event;
        changes.notify();
      } else if (event.type === "@xstate.snapshot") {
        finish(trace, event.event);
      } else if (event.type === "@xstate.microstep" && trace.snapshot) {
        // Numbered now, so that a step comes before those that it causes in other actors.
        trace.pending ??= begin(trace, event.event, event.snapshot as AnyMachineSnapshot);
        const taken = transitionsOf(event);
        const earlier = trace.pending.transitions;
        trace.pending.transitions = earlier.length === 0 ? taken : [...earlier, ...taken];
      }
    },

    read(): { traces: Trace[]; sequence: number } {
      settle();
      return { traces: [...traces.values()].filter((trace) => trace.snapshot), sequence };
    },

    changes,
  };
}
