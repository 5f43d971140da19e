// What the panel knows of the daemon's actors, and the questions that it asks of that. No React, no I/O.
import { stepEffect, transitionLabel } from "../../proto/actor-view.js";
import {
  type Actor,
  type Chart,
  type ChartTransition,
  type Step,
  StepOutcome,
  type WatchActorsResponse,
} from "../../proto/gen/troupe/v1/inspect_pb.js";

/** Of each outcome, for each actor, so that a noisy actor or event pushes out only its own kind. */
export const STEPS_KEPT: number = 200;

/** Immutable, so that pausing is keeping one. */
export interface History {
  readonly charts: ReadonlyMap<string, Chart>;
  readonly actors: ReadonlyMap<string, Actor>;
  /** By actor, oldest first. */
  readonly steps: ReadonlyMap<string, readonly Step[]>;
  /** How many steps have arrived, and how many the daemon dropped before they could. */
  readonly received: number;
  readonly missed: number;
}

export const NO_HISTORY: History = {
  charts: new Map(),
  actors: new Map(),
  steps: new Map(),
  received: 0,
  missed: 0,
};

export function extend(history: History, response: WatchActorsResponse): History {
  const charts = new Map(history.charts);
  const actors = new Map(history.actors);
  const steps = new Map(history.steps);
  for (const chart of response.charts) charts.set(chart.id, chart);
  for (const actor of response.actors) actors.set(actor.id, actor);
  for (const id of response.releasedIds) {
    actors.delete(id);
    steps.delete(id);
  }
  for (const step of response.steps) {
    const own = [...(steps.get(step.actorId) ?? []), step];
    const alike = own.filter(({ outcome }) => outcome === step.outcome);
    steps.set(step.actorId, alike.length > STEPS_KEPT ? own.filter((old) => old !== alike[0]) : own);
  }
  const received = history.received + response.steps.length;
  return { charts, actors, steps, received, missed: history.missed + response.missed };
}

export interface Filter {
  /** Keeps this actor's steps and its descendants'. Empty keeps all. */
  readonly actorId: string;
  /** Words that must all occur in a step's event, states, transitions or machine. */
  readonly text: string;
  readonly hidden: readonly StepOutcome[];
}

/** A step, and how many like it came directly before it with nothing to tell them apart. */
export interface Entry {
  readonly step: Step;
  repeats: number;
}

/** Newest first. */
export function timeline({ actors, steps }: History, { actorId, text, hidden }: Filter): Entry[] {
  const inScope = (id: string): boolean =>
    id === actorId || (id !== "" && inScope(actors.get(id)?.parentId ?? ""));
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const mentions = (step: Step): boolean => {
    const said = [step.event, stepEffect(step), actors.get(step.actorId)?.machine];
    said.push(...step.transitions.flatMap((taken) => [transitionLabel(taken), taken.description]));
    const all = said.join(" ").toLowerCase();
    return words.every((word) => all.includes(word));
  };
  const shown = [...steps]
    .flatMap(([id, own]) => (inScope(id) ? own : []))
    .filter((step) => !hidden.includes(step.outcome) && (words.length === 0 || mentions(step)))
    .sort((a, b) => Number(b.sequence - a.sequence));
  const entries: Entry[] = [];
  for (const step of shown) {
    const newer = entries.at(-1);
    if (newer && isRepeat(newer.step, step)) newer.repeats++;
    else entries.push({ step, repeats: 1 });
  }
  return entries;
}

function isRepeat(a: Step, b: Step): boolean {
  return (
    a.outcome !== StepOutcome.MOVED &&
    a.outcome === b.outcome &&
    a.actorId === b.actorId &&
    a.event === b.event &&
    JSON.stringify([a.data, a.context]) === JSON.stringify([b.data, b.context])
  );
}

/** Whether a state is the given one or lies inside it. */
export function isWithin(state: string, ancestor: string | undefined): boolean {
  return ancestor === "" || state === ancestor || state.startsWith(`${ancestor}.`);
}

/** The latest retained step, up to `until` if given, that took an actor into a state. */
export function entryInto(history: History, actorId: string, state: string, until?: Step): Step | undefined {
  const entries = (history.steps.get(actorId) ?? []).filter(
    ({ states, statesBefore }) => states.includes(state) && !statesBefore.includes(state),
  );
  return entries.findLast(({ sequence }) => !until || sequence <= until.sequence) ?? entries[0];
}

/** Of a step's transitions, the one into `topic`, else one that explains itself, else one that moves. */
export function leadingTransition({ transitions }: Step, topic?: string): ChartTransition | undefined {
  return (
    transitions.findLast(({ targetIds }) => topic && targetIds.some((target) => isWithin(topic, target))) ??
    transitions.find(({ description }) => description) ??
    transitions.find(({ targetIds }) => targetIds.length > 0) ??
    transitions[0]
  );
}
