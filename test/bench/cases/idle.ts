import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Bench } from "../bench.js";
import { type Figure, figure } from "../figures.js";
import { cpuMs, pssMb, troupePids } from "../processes.js";
import { assertEndsWith } from "../workloads.js";

/** The shells are the same for everyone, and are not counted. */
export default async function* (bench: Bench) {
  const workload = await bench.workloads.scrollback();
  const count = bench.pick(100, 10);
  const troupe = await bench.troupe();
  const ids: string[] = [];
  while (ids.length < count) {
    ids.push(await troupe.script(`${workload.cat}; exec bash`));
    await troupe.waitText(ids.at(-1)!, "^\\$ ?$");
  }
  const tmux = await bench.tmux();
  for (let made = 0; tmux && made < count; made++) await tmux.shell(workload.cat);
  const view = await bench.troupeView({ sessionId: ids[0] });
  const pids = await troupePids(troupe);

  await sleep(bench.pick(30_000, 2000));
  const [cpuBefore, start] = [cpuMs(pids), performance.now()];
  await sleep(bench.pick(10_000, 2000));
  const load = (100 * (cpuMs(pids) - cpuBefore)) / (performance.now() - start);
  const memory = { troupe: [pssMb(pids)], ...(tmux && { tmux: [pssMb([await tmux.pid()])] }) };

  await view.run("true");
  for (const id of ids.slice(1)) {
    const lines = await troupe.screen(id, { history: {} });
    assert(lines.length >= workload.history, `a session holds only ${lines.length} lines`);
    assertEndsWith(lines.slice(-50), workload);
  }
  yield figure(`Memory of ${count} idle sessions with ${workload.name} each`, memory, {
    unit: "MB",
    target: { better: 2 },
  });
  yield {
    work: `CPU with ${count} idle sessions and an open page`,
    unit: "% of a core",
    troupe: load,
    peers: {},
    target: { under: 0.5 },
  } satisfies Figure;
}
