// Feeds Stately's inspector from InspectService, so that it gets only what the panel itself may show.
import { createClient, type Transport } from "@connectrpc/connect";
import { createBrowserInspector } from "@statelyai/inspect";
import {
  type Chart,
  type ChartState,
  InspectService,
  StateKind,
} from "../../proto/gen/troupe/v1/inspect_pb.js";

import { isWithin } from "./history.js";

/** The library keeps this many messages for a window that is still loading. */
const MAX_WAITING: number = 10_000;

/** Opens stately.ai and sends it the actors' steps, until the signal is aborted or its window is closed. */
export async function sendToStately(transport: Transport, signal: AbortSignal): Promise<void> {
  if (signal.aborted) return;
  let popup = null as Window | null;
  const stately = createBrowserInspector({
    maxDeferredEvents: MAX_WAITING,
    // The library's default cuts lists and objects off after ten entries, and these are plain JSON already.
    serialize: (message) => message,
    // The library neither says whether its window opened nor removes its listener, so it gets this stand-in.
    window: {
      open: (url: string) => {
        popup = window.open(url);
        return popup;
      },
      addEventListener: (type: "message", listener: (event: MessageEvent) => void) =>
        window.addEventListener(type, (event) => event.source === popup && listener(event), { signal }),
    } as Window,
  });
  if (!popup) throw new Error("the browser blocked its window");
  const charts = new Map<string, Chart>();
  const machines = new Map<string, Chart>();
  try {
    for await (const response of createClient(InspectService, transport).watchActors({}, { signal })) {
      if (popup.closed) return;
      for (const chart of response.charts) charts.set(chart.id, chart);
      for (const id of response.releasedIds) machines.delete(id);
      for (const { id, machine, parentId, states, context } of response.actors) {
        if (machines.has(id)) continue;
        const chart = charts.get(machine) as Chart;
        machines.set(id, chart);
        // The library reads an actor's definition and parent from these fields of a live one.
        const standIn = {
          sessionId: id,
          logic: { config: machineConfig(chart) },
          _parent: parentId ? { sessionId: parentId } : undefined,
        };
        stately.actor(
          standIn as never,
          { status: "active", value: stateValue(chart, states), context } as never,
        );
      }
      for (const { actorId, event: type, data, states, context } of response.steps) {
        const event = { ...data, type };
        stately.event(actorId, event);
        stately.snapshot(
          actorId,
          { value: stateValue(machines.get(actorId) as Chart, states), context } as never,
          { event },
        );
      }
    }
  } finally {
    stately.stop();
  }
}

function childrenOf(chart: Chart, id: string): [key: string, state: ChartState][] {
  return chart.states
    .filter(({ parentId }) => parentId === id)
    .map((state) => [state.id.slice(state.id.lastIndexOf(".") + 1), state]);
}

/** The chart in the form that createMachine() takes. */
export function machineConfig(chart: Chart, state: ChartState = chart.states[0] as ChartState): object {
  const children = childrenOf(chart, state.id);
  const on: Record<string, object[]> = {};
  for (const { sourceId, event, targetIds, guard, actions, description } of chart.transitions) {
    if (sourceId !== state.id) continue;
    const target = targetIds.length > 0 ? targetIds.map((id) => `#${chart.id}${id && `.${id}`}`) : undefined;
    on[event] = [...(on[event] ?? []), { target, guard: guard || undefined, actions, description }];
  }
  const { always, ...events } = on;
  return {
    id: state.id ? undefined : chart.id,
    type: StateKind[state.kind].toLowerCase(),
    initial: children.find(([, child]) => child.initial)?.[0],
    description: state.description,
    entry: state.entry,
    exit: state.exit,
    always,
    on: events,
    states: Object.fromEntries(children.map(([key, child]) => [key, machineConfig(chart, child)])),
  };
}

/** Active states in the form of a snapshot's `value`. */
export function stateValue(
  chart: Chart,
  leaves: readonly string[],
  state: ChartState = chart.states[0] as ChartState,
): unknown {
  const active = childrenOf(chart, state.id).filter(([, { id }]) =>
    leaves.some((leaf) => isWithin(leaf, id)),
  );
  const leaf = active.find(([, { id }]) => leaves.includes(id));
  if (leaf && state.kind === StateKind.COMPOUND) return leaf[0];
  return Object.fromEntries(active.map(([key, child]) => [key, stateValue(chart, leaves, child)]));
}
