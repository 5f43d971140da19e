import { type Bench, inEach } from "../bench.js";
import { figure } from "../figures.js";
import { interleave } from "../sampling.js";
import { catInPage, MB } from "../workloads.js";

export default async function* (bench: Bench) {
  const views = await bench.views({ slow: true });
  const workload = await bench.workloads.generated("coloured", bench.pick(50, 2) * MB);
  const trials = inEach(views, (view) => catInPage(view, workload));
  const samples = await interleave(trials, { rounds: bench.pick(7, 1), rest: true });
  yield figure(`\`cat\` of ${workload.name}, slow link`, samples, { target: { better: 2 } });
}
