import assert from "node:assert/strict";
import type { Bench } from "../bench.js";
import type { Figure } from "../figures.js";
import { pssMb, troupePids } from "../processes.js";
import { assertEndsWith, MB, sizeName } from "../workloads.js";

const SAMPLE_MS = 50;
const LONGER = 10;

/** Memory is flat if a flood ten times as long needs no more, with a page watching and a reader that has stalled. */
export default async function* (bench: Bench) {
  const troupe = await bench.troupe();
  const bytes = bench.pick(50, 2) * MB;
  const workload = await bench.workloads.generated("coloured", bytes);
  const sessionId = await troupe.shell();
  const view = await bench.troupeView({ sessionId });
  await troupe.client.sessions.streamEvents({ sessionId })[Symbol.asyncIterator]().next();
  const pids = await troupePids(troupe);
  const recorded = async () => Number((await troupe.client.sessions.readScreen({ sessionId })).offset);

  async function peakDuring(times: number) {
    const before = await recorded();
    let peak = 0;
    const sample = () => {
      peak = Math.max(peak, pssMb(pids));
    };
    const sampler = setInterval(sample, SAMPLE_MS);
    // Working out the scrollback is part of any flood. A short one does it only at its end.
    await view
      .run(`for _ in {1..${times}}; do ${workload.cat}; done`)
      .then(() => view.holdsHistory(workload.history))
      .finally(() => clearInterval(sampler));
    sample();
    assertEndsWith(await view.screen(), workload);
    assert((await recorded()) - before >= times * bytes, "the journal is shorter than the flood");
    return peak;
  }

  const short = await peakDuring(1);
  yield {
    work: `Peak memory during a flood of ${sizeName(LONGER * bytes)}`,
    unit: "MB",
    troupe: await peakDuring(LONGER),
    peers: { [`itself, during ${sizeName(bytes)}`]: short },
    target: { within: 1.25 },
  } satisfies Figure;
}
