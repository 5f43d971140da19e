// What recording costs the daemon while nobody inspects: node --expose-gc --import tsx test/bench/inspector-cost.ts
import { createActor } from "xstate";
import { tabMachine } from "../../daemon/actors/tab.js";
import type { TabEvent } from "../../daemon/actors/tab-schema.js";
import { createInspector, type Inspector } from "../../daemon/inspect/inspector.js";

const WORKLOADS: Record<string, TabEvent[]> = {
  "refused events": [{ type: "key.pressed" }],
  "selecting and typing": [
    { type: "pointer.pressed" },
    { type: "selection.made", selection: { id: 1, length: 9 } },
    { type: "pointer.released" },
    { type: "key.pressed" },
    { type: "key.pressed" },
  ],
};

function run(events: TabEvent[], count: number, inspector?: Inspector, id = "tab") {
  const input = { sessionId: "session", origin: "new" } as const;
  const actor = createActor(tabMachine, { id, input, inspect: inspector?.observe }).start();
  const before = process.cpuUsage();
  for (let index = 0; index < count; index++) actor.send({ ...events[index % events.length]! });
  const { user, system } = process.cpuUsage(before);
  return (user + system) / count;
}

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!.toFixed(1);

for (const [name, events] of Object.entries(WORKLOADS)) {
  const bare: number[] = [];
  const recorded: number[] = [];
  for (let round = 0; round < 21; round++) {
    bare.push(run(events, 5000));
    recorded.push(run(events, 5000, createInspector()));
  }
  console.log(`${name}: ${median(bare)} µs of CPU an event, and ${median(recorded)} µs when recorded`);
}

const TABS = 100;
const inspector = createInspector();
const heap = () => {
  gc!();
  return process.memoryUsage().heapUsed;
};
const empty = heap();
for (let tab = 0; tab < TABS; tab++) run(WORKLOADS["selecting and typing"]!, 1000, inspector, `tab${tab}`);
const kib = (heap() - empty) / inspector.read().traces.length / 1024;
console.log(`a tab with a full history holds ${kib.toFixed(0)} KiB`);
