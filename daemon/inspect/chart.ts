// Describes a machine as data, for the inspector's drawing and the docs' diagrams.
import { create } from "@bufbuild/protobuf";
import type { AnyStateMachine, AnyStateNode, AnyTransitionDefinition } from "xstate";
import {
  type Chart,
  ChartSchema,
  type ChartTransition,
  ChartTransitionSchema,
  StateKind,
} from "../../proto/gen/troupe/v1/inspect_pb.js";

const KINDS: Record<AnyStateNode["type"], StateKind> = {
  atomic: StateKind.ATOMIC,
  compound: StateKind.COMPOUND,
  parallel: StateKind.PARALLEL,
  final: StateKind.FINAL,
  history: StateKind.HISTORY,
};

export function describeChart(machine: AnyStateMachine): Chart {
  const nodes = descendants(machine.root);
  return create(ChartSchema, {
    id: machine.id,
    states: nodes.map((node) => ({
      id: stateId(node),
      parentId: node.parent && stateId(node.parent),
      kind: KINDS[node.type],
      initial: node.parent?.type === "compound" && node.parent.initial.target.includes(node),
      entry: actionNames(node.entry),
      exit: actionNames(node.exit),
      invokes: node.invoke.map((invoke) => invokeName(node, invoke.id)),
      description: node.description,
    })),
    transitions: nodes.flatMap(ownTransitions).map(describeTransition),
  });
}

export function describeTransition(transition: AnyTransitionDefinition): ChartTransition {
  const { source, target, reenter } = transition;
  // A childless state that targets itself is neither left nor entered.
  const stays = source.type === "atomic" && !reenter && target?.every((node) => node === source);
  return create(ChartTransitionSchema, {
    // By position, because provide() makes new transition objects for the same machine.
    id: `${stateId(source)}#${ownTransitions(source).indexOf(transition)}`,
    sourceId: stateId(source),
    targetIds: stays ? [] : target?.map(stateId),
    event: eventName(transition),
    guard: transition.guard ? guardName(transition.guard) : "",
    actions: actionNames(transition.actions),
    description: transition.description,
  });
}

export function stateId(node: AnyStateNode): string {
  return node.path.join(".");
}

function descendants(node: AnyStateNode): AnyStateNode[] {
  return [node, ...Object.values(node.states).flatMap(descendants)];
}

function ownTransitions(node: AnyStateNode): AnyTransitionDefinition[] {
  return [...[...node.transitions.values()].flat(), ...(node.always ?? [])];
}

/** Spells out the event types that XState makes up. */
function eventName(transition: AnyTransitionDefinition): string {
  const { eventType, source } = transition;
  if (eventType === "") return "always";
  if ("delay" in transition) return `after ${transition.delay}`;
  if (eventType === `xstate.done.state.${source.id}`) return "done";
  const [, outcome, id] = /^xstate\.(done|error|snapshot)\.(?:actor\.)?(.+)$/.exec(eventType) ?? [];
  return id ? `${outcome} ${invokeName(source, id)}` : eventType;
}

function invokeName(node: AnyStateNode, id: string): string {
  const src = node.invoke.find((invoke) => invoke.id === id)?.src;
  return typeof src === "string" && !src.startsWith("xstate.") ? src : id;
}

/** The name under which setup() declared an action or guard. An inline one has none. */
function declaredName(reference: unknown): string | undefined {
  if (typeof reference === "string") return reference;
  if (typeof reference !== "object") return undefined;
  const { type, params } = reference as { type: string; params?: unknown };
  return typeof params === "string" ? `${type}(${params})` : type;
}

function actionNames(actions: readonly unknown[]): string[] {
  return actions.flatMap((action) => declaredName(action) ?? []);
}

function guardName(guard: unknown, nested: boolean = false): string {
  const declared = declaredName(guard);
  if (declared) return declared;
  // and(), or(), not() and stateIn() return functions of those names that carry their operands.
  const { name, guards, stateValue } = guard as { name: string; guards?: unknown[]; stateValue?: unknown };
  if (stateValue) return `in ${pathOf(stateValue)}`;
  if (!guards) return "condition";
  const operands = guards.map((operand) => guardName(operand, true));
  if (name.startsWith("not")) return `not ${operands[0]}`;
  const joined = operands.join(name.startsWith("or") ? " or " : " and ");
  return nested ? `(${joined})` : joined;
}

function pathOf(stateValue: unknown): string {
  if (typeof stateValue === "string") return stateValue;
  return Object.entries(stateValue as object)
    .map(([key, value]) => `${key}.${pathOf(value)}`)
    .join(" and ");
}
