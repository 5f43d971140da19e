// Turns the inspector's references into messages, when someone reads them.
import { isDeepStrictEqual } from "node:util";
import { create, type JsonObject } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import type { AnyMachineSnapshot, SnapshotStatus } from "xstate";
import {
  type Actor,
  ActorSchema,
  ActorStatus,
  type Chart,
  type ChartTransition,
  type Step,
  StepOutcome,
  StepSchema,
} from "../../proto/gen/troupe/v1/inspect_pb.js";
import { describeChart, describeTransition, stateId } from "./chart.js";
import { redact } from "./redact.js";
import { moved, type RawStep, type Trace } from "./trace.js";
import { activeNodes } from "./xstate-internals.js";

const STATUSES: Record<SnapshotStatus, ActorStatus> = {
  active: ActorStatus.ACTIVE,
  done: ActorStatus.DONE,
  stopped: ActorStatus.STOPPED,
  error: ActorStatus.FAILED,
};

export function describeActor(trace: Trace): Actor {
  const snapshot = trace.snapshot as AnyMachineSnapshot;
  const context = redact(snapshot.context);
  const session =
    typeof context.sessionId === "string" && context.sessionId ? `session/${context.sessionId}` : "";
  return create(ActorSchema, {
    id: trace.id,
    name: trace.actor.id,
    machine: trace.machine.id,
    parentId: trace.spawner?.id ?? (session === trace.id ? "" : session),
    status: STATUSES[snapshot.status],
    states: leaves(snapshot),
    context,
  });
}

/** The charts of these actors' machines that are not in `known`, to which they are added. */
export function describeCharts(traces: readonly Trace[], known: Set<string> = new Set()): Chart[] {
  return traces.flatMap(({ machine }) => {
    if (known.has(machine.id)) return [];
    known.add(machine.id);
    return describeChart(machine);
  });
}

export function describeStep(trace: Trace, step: RawStep): Step {
  const { type, ...data } = step.event;
  const transitions = step.transitions.map(describeTransition);
  const context = redact(step.after.context);
  return create(StepSchema, {
    sequence: BigInt(step.sequence),
    time: timestampFromMs(step.time),
    actorId: trace.id,
    event: type,
    data: redact(data),
    outcome: outcomeOf(step, transitions),
    transitions,
    statesBefore: step.before ? leaves(step.before) : [],
    states: leaves(step.after),
    context,
    replaced: step.before ? replacedFields(redact(step.before.context), context) : {},
  });
}

function outcomeOf(step: RawStep, transitions: readonly ChartTransition[]): StepOutcome {
  if (step.after.status === "error") return StepOutcome.FAILED;
  if (transitions.some(({ actions }) => actions.some((name) => name.startsWith("refuse")))) {
    return StepOutcome.REFUSED;
  }
  if (moved(step)) return StepOutcome.MOVED;
  return transitions.length > 0 ? StepOutcome.HANDLED : StepOutcome.REFUSED;
}

function leaves(snapshot: AnyMachineSnapshot): string[] {
  return activeNodes(snapshot)
    .filter((node) => node.type === "atomic" || node.type === "final")
    .sort((a, b) => a.order - b.order)
    .map(stateId);
}

function replacedFields(before: JsonObject, after: JsonObject): JsonObject {
  const changed = Object.keys({ ...before, ...after }).filter(
    (key) => !isDeepStrictEqual(before[key], after[key]),
  );
  return Object.fromEntries(changed.map((key) => [key, before[key] ?? null]));
}
