import fc from "fast-check";
import { expect, test } from "vitest";
import { type AnyStateNode, createActor } from "xstate";
import { clipboardAttemptMachine } from "../../daemon/actors/clipboard-attempt.js";
import { tabMachine } from "../../daemon/actors/tab.js";
import { type TabContext, type TabEvent, tabEvent } from "../../daemon/actors/tab-schema.js";
import { applyEvent, startMirror } from "../../daemon/tabs/mirror.js";
import { MAX_INPUT_BYTES } from "../../proto/limits.js";

/** A tab whose effects are only noted, and the states that it and its attempts have entered. */
function openTab(input: Pick<TabContext, "sessionId" | "origin"> = { sessionId: "s0", origin: "new" }) {
  const delivered: string[] = [];
  const started: string[] = [];
  const entered = new Set<string>();
  const clipboardAttempt = clipboardAttemptMachine.provide({
    actions: { deliverPaste: ({ context }) => void delivered.push(context.attemptId) },
  });
  const machine = tabMachine.provide({
    actors: { clipboardAttempt },
    actions: { startSession: ({ context }) => void started.push(context.sessionId) },
  });
  const actor = createActor(machine, {
    input,
    inspect: (event) => {
      if (event.type !== "@xstate.microstep" && event.type !== "@xstate.snapshot") return;
      const sources =
        event.type === "@xstate.microstep" ? event._transitions.map(({ source }) => source) : [];
      for (const node of [...(event.snapshot as any)._nodes, ...sources]) entered.add(node.id);
    },
  }).start();
  const send = (...events: (TabEvent | string)[]) => {
    for (const event of events) actor.send(typeof event === "string" ? ({ type: event } as TabEvent) : event);
    return actor.getSnapshot();
  };
  return { actor, send, delivered, started, entered };
}

const PLAIN = tabEvent.options.flatMap((option: any) =>
  option.shape && Object.keys(option.shape).length === 1 ? [...option.shape.type.values] : [],
) as string[];
const GESTURES = ["native", "command", "async"] as const;
const ANSWERS = [
  "clipboard.written",
  "clipboard.blocked",
  "recovery.dismissed",
  "paste.settled",
  "paste.refused",
];
const ended = (outcome = "clean", program = "shell") =>
  ({ type: "session.ended", outcome, program }) as TabEvent;
const selected = (id: number): TabEvent => ({ type: "selection.made", selection: { id, length: 5 } });

/** Every event that a page could send next. `fresh` makes new ids. */
function nextEvents({ attempts }: TabContext, fresh: number): TabEvent[] {
  const attemptId = `a${fresh}`;
  return [
    ...PLAIN.map((type) => ({ type })),
    { type: "session.started", sessionId: `s${fresh}` },
    { type: "session.replaced", sessionId: `s${fresh}` },
    ended(),
    ended("failure"),
    selected(fresh),
    { type: "program.copyRequested", attemptId },
    { type: "output.copyRequested", attemptId, gesture: "command" },
    ...GESTURES.flatMap((gesture) =>
      ["copy", "paste"].map((kind) => ({ type: `${kind}.requested`, attemptId, gesture })),
    ),
    ...attempts.flatMap(({ id }) => [
      ...ANSWERS.map((type) => ({ type, attemptId: id })),
      ...[0, 5, MAX_INPUT_BYTES].map((length) => ({ type: "clipboard.read", attemptId: id, length })),
    ]),
  ] as TabEvent[];
}

const statesOf = (node: AnyStateNode): string[] => [node.id, ...Object.values(node.states).flatMap(statesOf)];

test("a walk from a new tab reaches every state of both machines", () => {
  const wanted = [tabMachine.root, clipboardAttemptMachine.root].flatMap(statesOf);
  const reached = new Set<string>();
  // A path is followed further only if it ends in a pair of states that no earlier path did,
  // and first if it has reached a new state.
  const pairs = new Set<string>();
  const paths: TabEvent[][] = [[{ type: "session.started", sessionId: "s0" }], []];
  const walk = (path: TabEvent[]) => {
    const tab = openTab({ sessionId: "", origin: "new" });
    const snapshot = tab.send(...path);
    for (const id of tab.entered) reached.add(id);
    return snapshot;
  };
  for (let path = paths.shift(); path && reached.size < wanted.length; path = paths.shift()) {
    const here = walk(path);
    for (const event of nextEvents(here.context, path.length + 1).filter((next) => here.can(next))) {
      const known = reached.size;
      const snapshot = walk([...path, event]);
      const children = Object.values(snapshot.children).map((child) => child!.getSnapshot());
      const all = [snapshot, ...children].flatMap(({ _nodes }) => _nodes.map(({ id }) => id));
      const ids = all.filter((id) => !/^tab\.(page|scroll|view|launch.failed)/.test(id));
      ids.push(`session ${snapshot.context.sessionId !== ""}`, `ending ${snapshot.context.ending?.outcome}`);
      const before = pairs.size;
      for (const first of ids) for (const second of ids) pairs.add(`${first} ${second}`);
      if (pairs.size > before) paths[reached.size > known ? "unshift" : "push"]([...path, event]);
    }
  }
  expect([...reached].sort()).toEqual(wanted.sort());
});

/** Runs seeded random walks. Half of the steps are about the clipboard, so that attempts overlap. */
function forAnyWalk(check: () => (tab: ReturnType<typeof openTab>, event: TabEvent) => void) {
  const steps = fc.array(fc.tuple(fc.boolean(), fc.noBias(fc.nat(9999))), { minLength: 60, maxLength: 60 });
  const property = fc.property(steps, (choices) => {
    const tab = openTab();
    tab.send("link.opening", "link.opened", "tab.shown", "focus.entered");
    const step = check();
    for (const [index, [clipboard, choice]] of choices.entries()) {
      const all = nextEvents(tab.actor.getSnapshot().context, index + 1);
      const events = clipboard
        ? all.filter(({ type }) => /^(selection|copy|paste|clipboard)/.test(type))
        : all;
      step(tab, events[choice % events.length]!);
    }
  });
  fc.assert(property, { seed: 4, numRuns: 200 });
}

test("in any order of events, a paste is delivered once at most, and only where it was made", () => {
  let deliveries = 0;
  let stale = 0;
  forAnyWalk(() => {
    const current = new Set<string>();
    return (tab, event) => {
      if (event.type === "paste.requested") current.add(event.attemptId);
      if (/^(session.replaced|renderer.replaced|tab.hidden|page.hidden|focus.left)$/.test(event.type)) {
        stale += current.size;
        current.clear();
      }
      const { context, children } = tab.send(event);
      for (const id of tab.delivered.splice(0)) {
        expect(current.delete(id)).toBe(true);
        deliveries++;
      }
      for (const { id, kind } of context.attempts) {
        if (kind === "paste") expect(children[id]!.getSnapshot().context.sessionId).toBe(context.sessionId);
      }
    };
  });
  expect(Math.min(deliveries, stale)).toBeGreaterThan(50);
});

test("in any order of events, a selection ends only by a named invalidation or by its own copy", () => {
  let spared = 0;
  forAnyWalk(() => {
    let model: { id: number; visible: boolean; copied: boolean } | undefined;
    const captured = new Map<string, number>();
    return (tab, event) => {
      const writing =
        "attemptId" in event && tab.send().children[event.attemptId]?.getSnapshot().matches("writing");
      const { context } = tab.send(event);
      if (event.type === "selection.made") model = { id: event.selection.id, visible: true, copied: false };
      if (event.type === "copy.requested" && model) captured.set(event.attemptId, model.id);
      if (event.type === "selection.hidden" && model) model.visible = false;
      if (event.type === "clipboard.written" && writing && model) {
        if (captured.get(event.attemptId) === model.id) model.copied = true;
        else spared++;
      }
      const invalidates = /^(pointer.pressed|key.pressed|renderer.replaced|session.replaced)$/.test(
        event.type,
      );
      if (invalidates || tab.delivered.splice(0).length > 0 || (model?.copied && !model.visible))
        model = undefined;
      expect(context.selection?.id).toBe(model?.id);
    };
  });
  expect(spared).toBeGreaterThan(10);
});

test("in any order of events, success is reported only for a write that happened", () => {
  let successes = 0;
  forAnyWalk(() => (tab, event) => {
    const { children } = tab.send("notice.dismissed");
    const writing = "attemptId" in event && children[event.attemptId]?.getSnapshot().matches("writing");
    const reported = /^(copied|programCopied)$/.test(tab.send(event).context.notice ?? "");
    expect(reported).toBe(event.type === "clipboard.written" && writing === true);
    if (reported) successes++;
  });
  expect(successes).toBeGreaterThan(50);
});

test("in any order of events, the daemon's actor equals the page's, from whichever state it starts", () => {
  const json = (actor: { getPersistedSnapshot(): unknown }) => JSON.stringify(actor.getPersistedSnapshot());
  forAnyWalk(() => {
    let mirror: ReturnType<typeof startMirror> | undefined;
    return (tab, event) => {
      if (!mirror || event.type.startsWith("link.")) mirror = startMirror("tab", json(tab.actor), () => {});
      tab.send(event);
      applyEvent(mirror, JSON.stringify(event));
      expect(JSON.parse(json(mirror))).toEqual(JSON.parse(json(tab.actor)));
    };
  });
});

test.each([
  ["new", "clean", "shell", true],
  ["new", "clean", "agent", true],
  ["new", "clean", "task", false],
  ["new", "failure", "shell", false],
  ["new", "stopped", "agent", false],
  ["new", "lost", "shell", false],
  ["reload", "clean", "shell", false],
  ["link", "clean", "shell", false],
  ["list", "clean", "agent", false],
] as const)(
  "a return to a %s tab after a %s end of a %s starts anew: %s",
  (origin, outcome, program, starts) => {
    const tab = openTab({ sessionId: "s0", origin });
    tab.send(ended(outcome, program), "tab.shown");
    expect(tab.started).toEqual([]);
    tab.send("tab.hidden", "tab.shown");
    expect(tab.started).toEqual(starts ? ["s0"] : []);
  },
);

test("a session that was removed cannot be restarted, even after a start that failed", () => {
  const tab = openTab();
  tab.send(ended("removed", "task"), "restart.requested");
  expect(tab.started).toEqual([]);
  const failed = openTab();
  failed.send("restart.requested", "start.failed", ended("removed", "task"), "restart.requested");
  expect(failed.started).toEqual(["s0"]);
});

test("an exit is not seen while the browser's own tab is hidden", () => {
  const tab = openTab();
  tab.send("tab.shown", "page.hidden", ended(), "tab.hidden", "page.shown", "tab.shown");
  expect(tab.started).toEqual([]);
});

test("an automatic start waits for a selection, a pending copy, recovery and the pointer", () => {
  const tab = openTab();
  tab.send("tab.shown", ended(), selected(1), { type: "copy.requested", attemptId: "a", gesture: "async" });
  tab.send("tab.hidden", "tab.shown", "pointer.pressed", "pointer.released");
  tab.send({ type: "clipboard.blocked", attemptId: "a" }, "pointer.pressed");
  tab.send({ type: "recovery.dismissed", attemptId: "a" });
  expect(tab.started).toEqual([]);
  tab.send("pointer.released");
  expect(tab.started).toEqual(["s0"]);
});

test("a key costs no event unless there is a selection to drop", () => {
  const tab = openTab();
  expect(tab.send().can({ type: "key.pressed" })).toBe(false);
  expect(tab.send(selected(1)).can({ type: "key.pressed" })).toBe(true);
});
