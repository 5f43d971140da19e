// How InspectService's messages read, alike in the page and in the CLI.
import type { JsonObject, JsonValue } from "@bufbuild/protobuf";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import {
  type Actor,
  ActorStatus,
  type ChartTransition,
  type Step,
  StepOutcome,
} from "./gen/troupe/v1/inspect_pb.js";

/** Enough of an id to tell it from its neighbours, and to name a session in a command. */
const SHORT_ID_LENGTH: number = 8;

export interface TreeRow {
  readonly actor: Actor;
  readonly depth: number;
}

/** Parents before their children. An actor whose parent is absent stands at the top. */
export function treeRows(actors: readonly Actor[]): TreeRow[] {
  const ids = new Set(actors.map(({ id }) => id));
  const children = new Map<string, Actor[]>();
  for (const actor of actors) {
    const parent = ids.has(actor.parentId) ? actor.parentId : "";
    children.set(parent, [...(children.get(parent) ?? []), actor]);
  }
  const under = (parent: string, depth: number): TreeRow[] =>
    (children.get(parent) ?? []).flatMap((actor) => [{ actor, depth }, ...under(actor.id, depth + 1)]);
  return under("", 0);
}

export function shortName({ name }: Actor): string {
  return name.slice(0, SHORT_ID_LENGTH);
}

export const STATUS_WORDS: Record<ActorStatus, string> = {
  [ActorStatus.UNSPECIFIED]: "",
  [ActorStatus.ACTIVE]: "",
  [ActorStatus.DONE]: "done",
  [ActorStatus.STOPPED]: "stopped",
  [ActorStatus.FAILED]: "threw",
};

/** What came of a step, such as "selection: retained → none". */
export function stepEffect(step: Step): string {
  const { outcome, states, statesBefore } = step;
  if (outcome === StepOutcome.FAILED) return "threw an error";
  const left = statesBefore.filter((state) => !states.includes(state));
  const entered = states.filter((state) => !statesBefore.includes(state));
  if (entered.length > 0) {
    if (left.length === 0) return `started in ${entered.join(", ")}`;
    if (left.length !== entered.length) return `${left.join(", ")} → ${entered.join(", ")}`;
    return entered.map((to, region) => move(left[region] as string, to)).join("; ");
  }
  if (outcome === StepOutcome.MOVED) return step.event === "xstate.init" ? "resumed" : "stopped";
  const actions = step.transitions.flatMap((transition) => transition.actions).join(", ");
  if (outcome === StepOutcome.REFUSED) return `refused: ${actions || "no transition"}`;
  return actions ? `handled: ${actions}` : "handled";
}

/** Names the ancestors that two different states share only once. */
function move(from: string, to: string): string {
  const [before, after] = [from.split("."), to.split(".")];
  const shared = before.findIndex((key, depth) => key !== after[depth]);
  const arrow = `${before.slice(shared).join(".")} → ${after.slice(shared).join(".")}`;
  return shared > 0 ? `${before.slice(0, shared).join(".")}: ${arrow}` : arrow;
}

/** A transition in statechart notation: "event [guard] / actions". */
export function transitionLabel({ event, guard, actions }: ChartTransition): string {
  return `${event}${guard && ` [${guard}]`}${actions.length > 0 ? ` / ${actions.join(", ")}` : ""}`;
}

export function valueText(value: JsonValue | undefined): string {
  if (value === null || value === undefined) return "none";
  if (Array.isArray(value)) return `[${value.map(valueText).join(" ")}]`;
  return typeof value === "object" ? `{${fieldsText(value as JsonObject)}}` : String(value);
}

export function fieldsText(fields: JsonObject = {}): string {
  return Object.entries(fields)
    .map(
      ([key, value]) =>
        `${key}=${typeof value === "string" && value.includes(" ") ? `"${value}"` : valueText(value)}`,
    )
    .join(" ");
}

/** The local time of a step, as "14:03:27.512". */
export function clockTime({ time }: Step): string {
  const date = new Date(time ? timestampMs(time) : 0);
  return `${date.toTimeString().slice(0, 8)}.${String(date.getMilliseconds()).padStart(3, "0")}`;
}
