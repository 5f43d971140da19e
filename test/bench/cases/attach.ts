import assert from "node:assert/strict";
import type { Bench } from "../bench.js";
import { type Figure, figure } from "../figures.js";
import { interleave, median, type Trial } from "../sampling.js";
import { assertEndsWith, MB, sizeName } from "../workloads.js";

/** Timed from the opening of the page's socket, so that loading the page is left out. */
export default async function* (bench: Bench) {
  const troupe = await bench.troupe();
  const unit = bench.pick(10, 1) * MB;
  const workload = await bench.workloads.generated("coloured", unit);
  const [little, much] = [unit, bench.pick(100, 10) * unit];
  const trials: Record<string, Trial> = {};

  for (const bytes of [little, much]) {
    const sessionId = await troupe.script(
      `for _ in {1..${bytes / unit}}; do ${workload.cat}; done; exec bash`,
    );
    await troupe.client.sessions.wait({ sessionId, condition: { case: "text", value: "^\\$ ?$" } });
    assert(
      (await troupe.client.sessions.readScreen({ sessionId })).offset >= bytes,
      "the journal is too short",
    );
    const view = await bench.troupeView({ sessionId });
    trials[`troupe ${bytes}`] = async () => {
      const { attachMs } = await view.reload("^mark-\\d+-shown");
      assertEndsWith(await view.screen(), workload);
      await view.holdsHistory(workload.history);
      return attachMs;
    };
  }

  const samples = await interleave(trials, { warmUp: 1, rounds: bench.pick(7, 1), rest: true });
  const row = (bytes: number) =>
    figure(`Attach with 10,000 coloured lines, after ${sizeName(bytes)} of output`, samples, {
      of: `troupe ${bytes}`,
      target: { under: 100 },
    });
  yield row(little);
  yield {
    ...row(much),
    peers: { [`itself, after ${sizeName(little)}`]: median(samples[`troupe ${little}`]!) },
  } satisfies Figure;
}
