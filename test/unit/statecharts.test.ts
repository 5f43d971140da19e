import ELK from "elkjs/lib/elk.bundled.js";
import { describe, expect, test } from "vitest";
import { and, createActor, createMachine, not, or, setup, stateIn } from "xstate";
import { describeChart } from "../../daemon/inspect/chart.js";
import { transitionLabel } from "../../proto/actor-view.js";
import { CHAR_WIDTH } from "../../web/inspector/chart-graph.js";
import { layOut, type Rect, subjectOf } from "../../web/inspector/chart-layout.js";
import { machineConfig, stateValue } from "../../web/inspector/stately.js";
import { MACHINES } from "../support/machines.js";
import { chartMarkdown } from "../support/mermaid.js";

const INTRODUCTION = `# Statecharts

These diagrams are generated from the machines in \`daemon/actors/\`. After changing one, run
\`npx vitest run test/unit/statecharts.test.ts --update\`. The [inspector](web.md#the-inspector) draws the same charts live.

A label reads \`event [guard] / actions\`. An arrow from "(any)" leaves whichever state beside it is active.
Each table lists what its diagram leaves out: actions, explanations, and events that change no state.
An event that the active states do not name is refused.
`;

test("docs/statecharts.md shows the machines as they are", async () => {
  expect(MACHINES.map(({ id }) => id)).toEqual(
    expect.arrayContaining(["session", "tab", "clipboardAttempt"]),
  );
  const page = [INTRODUCTION, ...MACHINES.toReversed().map(describeChart).map(chartMarkdown)].join("\n");
  await expect(page).toMatchFileSnapshot("../../docs/statecharts.md");
});

/** What today's machines do not use, and a later one may. */
const exotic = setup({
  guards: { a: () => true, b: () => true },
  actions: { note: () => {} },
  actors: { work: createMachine({}) },
  delays: { patience: 10 },
}).createMachine({
  id: "exotic",
  initial: "idle",
  on: { reset: { target: [".both.left.one", ".both.right.one"] } },
  states: {
    idle: {
      invoke: { src: "work", onDone: "both", onError: "over" },
      after: { patience: "both.left.past" },
      on: { again: { target: "idle", reenter: true }, stay: "idle" },
    },
    both: {
      type: "parallel",
      exit: "note",
      onDone: "over",
      states: {
        left: {
          initial: "one",
          states: {
            one: { on: { cross: { guard: and(["a", not(or(["a", "b"]))]), target: "#far" } } },
            two: { on: { up: { guard: stateIn({ both: { right: "one" } }), target: "#exotic.both.left" } } },
            past: { type: "history" },
          },
        },
        right: { initial: "one", states: { one: {}, two: { id: "far", type: "final" } } },
      },
    },
    over: { type: "final" },
  },
});

test("a chart spells out delays, invocations and combined guards", () => {
  expect(
    describeChart(exotic).transitions.map((t) => `${t.sourceId}: ${transitionLabel(t)} > ${t.targetIds}`),
  ).toEqual([
    ": reset > both.left.one,both.right.one",
    "idle: again > idle",
    "idle: stay > ",
    "idle: done work > both",
    "idle: error work > over",
    "idle: after patience > both.left.past",
    "both: done > over",
    "both.left.one: cross [a and not (a or b)] > both.right.two",
    "both.left.two: up [in both.right.one] > both.left",
  ]);
});

const overlap = (a: Rect, b: Rect) =>
  a.x + 1 < b.x + b.width && b.x + 1 < a.x + a.width && a.y + 1 < b.y + b.height && b.y + 1 < a.y + a.height;
const touches = (box: Rect, { x, y }: { x: number; y: number }) =>
  overlap(box, { x: x - 2, y: y - 2, width: 4, height: 4 }) &&
  Math.min(...[x - box.x, x - box.x - box.width, y - box.y, y - box.y - box.height].map(Math.abs)) < 1;

describe.each([...MACHINES, exotic].map((machine) => [machine.id, machine] as const))("%s", (_, machine) => {
  const chart = describeChart(machine);

  test("is drawn whole, with each arrow on its two boxes and no text over other text", async () => {
    const drawing = await layOut(chart, new ELK());
    const { boxes, arrows } = drawing;
    expect(boxes.flatMap(({ state }) => state?.id ?? [])).toEqual(chart.states.map(({ id }) => id));
    const lines = [...boxes, ...arrows.flatMap(({ label }) => label ?? [])].flatMap((holder) => holder.lines);
    for (const transition of chart.transitions) {
      expect(lines.some((line) => line.transition?.id === transition.id)).toBe(true);
      expect(subjectOf(drawing, transition)).toBeDefined();
    }
    for (const { id, points } of arrows) {
      const [source, target] = id.split(">").map((end) => boxes.find((box) => box.id === end)!);
      expect([id, touches(source!, points[0]!), touches(target!, points.at(-1)!)]).toEqual([id, true, true]);
    }
    for (const box of boxes) {
      expect(box.width, box.id).toBeGreaterThan(
        Math.max(0, ...box.lines.map(({ text }) => text.length * CHAR_WIDTH)),
      );
    }
    const solid = [...boxes.filter(({ leaf }) => leaf), ...arrows.flatMap(({ label }) => label ?? [])];
    expect(solid.filter((a) => solid.some((b) => a !== b && overlap(a, b)))).toEqual([]);
  });

  test("reaches Stately as a machine with the same states and arrows", () => {
    const rebuilt = describeChart(createMachine(JSON.parse(JSON.stringify(machineConfig(chart)))));
    expect(rebuilt.states.map(({ id, kind, initial }) => [id, kind, initial])).toEqual(
      chart.states.map(({ id, kind, initial }) => [id, kind, initial]),
    );
    const arrows = (of: typeof chart) => of.transitions.map((t) => `${t.sourceId} ${transitionLabel(t)}`);
    expect(arrows(rebuilt)).toEqual(arrows(chart));
  });
});

test("active states reach Stately in XState's own form", () => {
  const chart = describeChart(exotic);
  const actor = createActor(exotic).start();
  expect(stateValue(chart, ["idle"])).toEqual(actor.getSnapshot().value);
  actor.send({ type: "reset" });
  expect(stateValue(chart, ["both.left.one", "both.right.one"])).toEqual(actor.getSnapshot().value);
  actor.stop();
});
