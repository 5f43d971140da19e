import type { Bench } from "../bench.js";
import { figure } from "../figures.js";
import { startFlood } from "../flooding.js";
import { interleave, longest, p99, type Trial } from "../sampling.js";
import { echoInPage } from "../typing.js";
import { MB } from "../workloads.js";

/** The flood has a page of its own, on the same server. */
export default async function* (bench: Bench) {
  const workload = await bench.workloads.generated("coloured", bench.pick(50, 2) * MB);
  const trials: Record<string, Trial> = {};
  for (const contender of await bench.contenders()) {
    const [typed, flooded] = [await bench.view(contender), await bench.view(contender)];
    // Otherwise Ctrl+C discards pending output, and what is left of a cut sequence could do anything.
    await flooded.run("stty noflsh");
    await echoInPage(typed);
    trials[contender.name] = async () => {
      const interrupt = await startFlood(flooded, workload);
      const times: number[] = [];
      try {
        for (let left = bench.pick(3, 1); left > 0; left--) times.push(...(await echoInPage(typed)));
      } finally {
        // The program's answer proves that the flood lasted.
        await interrupt();
      }
      return times;
    };
  }
  const samples = await interleave(trials, { rounds: bench.pick(2, 1), rest: true });
  yield figure("Echo while another session floods, 99th percentile", samples, {
    statistic: p99,
    target: { under: 15 },
  });
  yield figure("Echo while another session floods, longest", samples, { statistic: longest });
}
