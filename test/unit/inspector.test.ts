import { toJsonString } from "@bufbuild/protobuf";
import fc from "fast-check";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { type AnyStateMachine, assign, createActor, raise, sendParent, setup, spawnChild } from "xstate";
import { createInspector, ENDED_CHILDREN_KEPT, LINGER_MS } from "../../daemon/inspect/inspector.js";
import { redact } from "../../daemon/inspect/redact.js";
import { STEPS_KEPT } from "../../daemon/inspect/trace.js";
import { watchActors } from "../../daemon/inspect/watch.js";
import { stepEffect, treeRows } from "../../proto/actor-view.js";
import { ActorStatus, StepOutcome, WatchActorsResponseSchema } from "../../proto/gen/troupe/v1/inspect_pb.js";
import {
  entryInto,
  extend,
  NO_HISTORY,
  STEPS_KEPT as PAGE_KEPT,
  timeline,
} from "../../web/inspector/history.js";

const errand = setup({}).createMachine({
  id: "errand",
  initial: "out",
  states: { out: { always: "back" }, back: { type: "final", entry: sendParent({ type: "returned" }) } },
});

const door = setup({
  actors: { errand },
  guards: { never: () => false },
  actions: {
    count: assign({ knocks: ({ context }: any) => context.knocks + 1 }),
    refuseEntry: () => {},
    explode: () => {
      throw new Error("MARKED error");
    },
  },
}).createMachine({
  id: "door",
  context: ({ input }: any) => ({ knocks: 0, ...input }),
  initial: "shut",
  on: {
    knock: { actions: "count" },
    send: { actions: spawnChild("errand", { id: ({ event }: any) => event.id } as any) },
    returned: { actions: "count" },
    kick: { actions: "explode" },
  },
  states: {
    shut: {
      on: { open: "ajar", enter: { actions: "refuseEntry" }, pick: { guard: "never", target: "wide" } },
    },
    ajar: { entry: raise({ type: "swing" }), on: { swing: { target: "wide", description: "It swings." } } },
    wide: { on: { close: "shut" } },
  },
});

function stage() {
  const inspector = createInspector();
  const start = (id: string, options: object = {}, machine: AnyStateMachine = door) => {
    const actor = createActor(machine, { id, inspect: inspector.observe, ...options });
    actor.subscribe({ error: () => {} });
    return actor.start();
  };
  /** Each call of the result reads all that has happened since the last, as one response. */
  const watch = (history = true) => {
    const controller = new AbortController();
    onTestFinished(() => controller.abort());
    const stream = watchActors(inspector, history, controller.signal);
    return async () => {
      const whole = (await stream.next()).value;
      while (whole.more) {
        const { steps, more } = (await stream.next()).value;
        Object.assign(whole, { steps: [...whole.steps, ...steps], more });
      }
      return whole as Parameters<typeof extend>[1];
    };
  };
  return { inspector, start, watch };
}

const repeat = (count: number, action: (index: number) => void) => {
  for (let index = 0; index < count; index++) action(index);
};

// An ended actor is released only when a test lets that time pass.
beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout"] }));
afterEach(() => void vi.useRealTimers());

describe("steps", () => {
  test("those from before anyone watched say what came of each event", async () => {
    const { start, watch } = stage();
    const actor = start("front");
    for (const type of ["knock", "close", "enter", "pick", "open"]) actor.send({ type });
    const { steps, missed } = await watch()();
    expect(steps.map((step) => [step.event, StepOutcome[step.outcome], stepEffect(step)])).toEqual([
      ["xstate.init", "MOVED", "started in shut"],
      ["knock", "HANDLED", "handled: count"],
      ["close", "REFUSED", "refused: no transition"],
      ["enter", "REFUSED", "refused: refuseEntry"],
      ["pick", "REFUSED", "refused: no transition"],
      ["open", "MOVED", "shut → wide"],
    ]);
    expect(steps[1]).toMatchObject({ context: { knocks: 1 }, replaced: { knocks: 0 } });
    expect(steps[5]!.transitions.map(({ event, description }) => [event, description])).toEqual([
      ["open", ""],
      ["swing", "It swings."],
    ]);
    expect(missed).toBe(0);
  });

  test("a provided machine's transitions have the ids of its chart", async () => {
    const { start, watch } = stage();
    start("plain");
    start("provided", {}, door.provide({ actions: { refuseEntry: () => {} } })).send({ type: "open" });
    const { charts, steps } = await watch()();
    expect(charts).toHaveLength(1);
    expect(steps.at(-1)!.transitions).toHaveLength(2);
    expect(charts[0]!.transitions).toEqual(expect.arrayContaining(steps.at(-1)!.transitions));
  });

  test("a child that ends at once stays, after the step that spawned it", async () => {
    const { start, watch } = stage();
    start("front").send({ type: "send", id: "e1" });
    const { actors, steps } = await watch()();
    expect(actors[1]).toMatchObject({
      id: "door/front/e1",
      parentId: "door/front",
      status: ActorStatus.DONE,
    });
    expect(steps.slice(1, 4).map(({ actorId, event }) => `${actorId} ${event}`)).toEqual([
      "door/front send",
      "door/front/e1 xstate.init",
      "door/front returned",
    ]);
  });

  test("an actor that throws is shown with the event to blame, and not the error's text", async () => {
    const { start, watch } = stage();
    const actor = start("front");
    const read = watch();
    await read();
    actor.send({ type: "kick" });
    const response = await read();
    expect(response.actors[0]!.status).toBe(ActorStatus.FAILED);
    expect(response.steps).toMatchObject([{ event: "kick", outcome: StepOutcome.FAILED }]);
    expect(toJsonString(WatchActorsResponseSchema, response)).not.toContain("MARKED");
  });

  test("an actor hangs under the session that its context names", async () => {
    const { start, watch } = stage();
    start("early", { input: { sessionId: "s1" } });
    start(
      "s1",
      { input: { sessionId: "s1" } },
      setup({}).createMachine({ id: "session", context: ({ input }: any) => input }),
    );
    start("orphan", { input: { sessionId: "gone" } });
    const rows = treeRows((await watch()()).actors);
    expect(rows.map(({ actor, depth }) => `${depth} ${actor.name}`)).toEqual(["0 s1", "1 early", "0 orphan"]);
  });
});

describe("bounds", () => {
  test("noise pushes out neither another actor's steps nor its own actor's moves", async () => {
    const { start, watch } = stage();
    start("quiet").send({ type: "knock" });
    const noisy = start("noisy");
    noisy.send({ type: "open" });
    repeat(10_000, () => noisy.send({ type: "knock" }));
    const { steps } = await watch()();
    expect(steps.slice(0, 4).map(({ event }) => event)).toEqual([
      "xstate.init",
      "knock",
      "xstate.init",
      "open",
    ]);
    expect(steps).toHaveLength(4 + STEPS_KEPT);
    expect(steps.at(-1)!.context).toEqual({ knocks: 10_000 });
  });

  test("a watcher gets each step once and in order, or is told that it missed it", async () => {
    const bursts = fc.array(
      fc.tuple(fc.nat(1), fc.constantFrom("knock", "send", "open"), fc.integer({ min: 1, max: 250 })),
      {
        minLength: 1,
        maxLength: 4,
      },
    );
    await fc.assert(
      fc.asyncProperty(fc.array(bursts, { minLength: 1, maxLength: 2 }), async (rounds) => {
        const { inspector, start, watch } = stage();
        const actors = [start("a"), start("b")];
        const read = watch(false);
        expect((await read()).steps).toEqual([]);
        let last = 2;
        let spawned = 0;
        for (const round of rounds) {
          for (const [who, type, count] of round)
            repeat(count, () => actors[who]!.send({ type, id: `e${spawned++}` }));
          const { steps, missed } = await read();
          const sequences = steps.map(({ sequence }) => Number(sequence));
          expect(sequences).toEqual([...new Set(sequences)].sort((a, b) => a - b));
          expect(sequences[0]).toBeGreaterThan(last);
          expect(sequences.at(-1)).toBe(inspector.read().sequence);
          expect(steps.length + missed).toBe(sequences.at(-1)! - last);
          last = sequences.at(-1)!;
        }
      }),
      { seed: 4, numRuns: 10 },
    );
  });

  test("a watcher that did not read during a flood gets its end, and the count of the rest", async () => {
    const { start, watch } = stage();
    const actor = start("front");
    const read = watch();
    await read();
    repeat(5000, () => actor.send({ type: "knock" }));
    const { steps, missed } = await read();
    expect([steps.length, missed]).toEqual([STEPS_KEPT, 5000 - STEPS_KEPT]);
  });

  test("only the newest ended children are kept, and all go with their parent", async () => {
    const { inspector, start, watch } = stage();
    const actor = start("front");
    repeat(50, (index) => actor.send({ type: "send", id: `e${index}` }));
    const read = watch();
    const ids = (await read()).actors.map(({ id }) => id);
    expect(ids).toHaveLength(1 + ENDED_CHILDREN_KEPT);
    expect(ids.at(-1)).toBe("door/front/e49");
    actor.stop();
    expect((await read()).steps.map(stepEffect)).toEqual(["stopped"]);
    vi.advanceTimersByTime(LINGER_MS);
    expect((await read()).releasedIds).toEqual(ids);
    expect(inspector.read().traces).toEqual([]);
  });

  test("an actor that replaces one of the same id continues its history", async () => {
    const { start, watch } = stage();
    const first = start("front");
    first.send({ type: "open" });
    const snapshot = first.getPersistedSnapshot();
    first.stop();
    start("front", { snapshot });
    vi.advanceTimersByTime(LINGER_MS);
    const { actors, steps } = await watch()();
    expect(actors).toMatchObject([{ status: ActorStatus.ACTIVE }]);
    expect(steps.map(stepEffect)).toEqual(["started in shut", "shut → wide", "stopped", "resumed"]);
  });

  test("nothing is described while nobody reads, and a cancelled watcher ends", async () => {
    const { inspector, start } = stage();
    const controller = new AbortController();
    const stream = watchActors(inspector, true, controller.signal);
    await stream.next();
    const waiting = stream.next();
    controller.abort();
    await expect(waiting).rejects.toBe(controller.signal.reason);
    const read = vi.fn(() => 1);
    start("front").send(Object.defineProperty({ type: "knock" }, "force", { enumerable: true, get: read }));
    expect(read).not.toHaveBeenCalled();
    await watchActors(inspector, true, AbortSignal.timeout(1000)).next();
    expect(read).toHaveBeenCalled();
  });
});

describe("redaction", () => {
  test("keeps numbers, flags, ids and names", () => {
    const fields = {
      sessionId: "3f2a-77",
      kind: "copy",
      selection: { id: 3, length: 12 },
      attempts: [{ id: "a1" }],
      on: true,
      ending: null,
    };
    expect(redact(fields)).toEqual(fields);
  });

  test("hides text, bytes, environments and tokens, however a machine holds them", () => {
    const cyclic: any = { line: "MARKED" };
    cyclic.self = cyclic;
    const shown = redact({
      text: "MARKED",
      command: "MARKED",
      reason: "cannot open /home/MARKED",
      bytes: Buffer.from("MARKED"),
      lines: ["MARKED", ["MARKED"]],
      nested: [["MARKED"]],
      codes: [...Buffer.from("MARKED")],
      env: { kind: "MARKED" },
      variables: { MARKED_KEY: "MARKED" },
      tokenId: "MARKED",
      map: new Map([["id", "MARKED"]]),
      error: new Error("MARKED"),
      reply: () => "MARKED",
      cyclic,
    });
    expect(JSON.stringify(shown)).not.toMatch(/MARKED|77,65/);
    expect(shown).toMatchObject({ command: "‹6 characters›", bytes: "‹6 bytes›", env: "‹hidden›" });
  });
});

describe("the panel's history", () => {
  const all = { actorId: "", text: "", hidden: [] };

  test("filters by actor, outcome and words, and folds repeats", async () => {
    const { start, watch } = stage();
    const front = start("front");
    start("back").send({ type: "knock" });
    for (const type of ["close", "close", "close", "open", "send"]) front.send({ type, id: "e1" });
    const history = extend(NO_HISTORY, await watch()());
    const shown = (filter: object) =>
      timeline(history, { ...all, ...filter }).map(({ step, repeats }) => `${step.event}×${repeats}`);
    expect(shown({ actorId: "door/back" })).toEqual(["knock×1", "xstate.init×1"]);
    expect(shown({ actorId: "door/front", text: "init" })).toEqual(["xstate.init×1", "xstate.init×1"]);
    expect(shown({ text: "CLOSE refused" })).toEqual(["close×3"]);
    expect(shown({ text: "swings" })).toEqual(["open×1"]);
    expect(shown({ text: "close", hidden: [StepOutcome.REFUSED] })).toEqual([]);
  });

  test("is bounded, and still finds the step that entered a state", async () => {
    const { start, watch } = stage();
    const actor = start("front");
    actor.send({ type: "open" });
    const read = watch();
    let history = extend(NO_HISTORY, await read());
    for (let round = 0; round < 4; round++) {
      repeat(STEPS_KEPT, () => actor.send({ type: "knock" }));
      history = extend(history, await read());
    }
    expect(history.steps.get("door/front")).toHaveLength(2 + PAGE_KEPT);
    expect(entryInto(history, "door/front", "wide")!.event).toBe("open");
  });
});
