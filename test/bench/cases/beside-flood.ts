import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Bench } from "../bench.js";
import { figure } from "../figures.js";
import { startFlood } from "../flooding.js";
import { quote } from "../processes.js";
import { interleave, longest, p99, type Trial, until } from "../sampling.js";
import { echoInPage } from "../typing.js";
import { MB } from "../workloads.js";

/** The flood has a page of its own, on the same server. */
export default async function* (bench: Bench) {
  const workload = await bench.workloads.generated("coloured", bench.pick(50, 2) * MB);
  const folder = await bench.scope.folder();
  const trials: Record<string, Trial> = {};
  for (const contender of await bench.contenders()) {
    const typed = await bench.view(contender);
    await echoInPage(typed);
    trials[contender.name] = async () => {
      const flooded = await bench.view(contender);
      // The answer proves that the flood lasted. It is a file, because a page that is far behind may drop output.
      const answer = join(folder, randomUUID());
      await startFlood(flooded, workload, `: > ${quote(answer)}`);
      const times: number[] = [];
      try {
        for (let left = bench.pick(8, 1); left > 0; left--) times.push(...(await echoInPage(typed)));
      } finally {
        await flooded.page.keyboard.press("Control+c");
        await until("the flood has ended", () => existsSync(answer));
        await flooded.close();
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
