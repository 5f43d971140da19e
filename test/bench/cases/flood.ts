import { type Bench, inEach } from "../bench.js";
import { type Figure, figure, judge } from "../figures.js";
import { geometricMean, interleave } from "../sampling.js";
import { catInPage, MB } from "../workloads.js";

export default async function* (bench: Bench) {
  const views = await bench.views();
  const small = await bench.workloads.generated("coloured", 100_000);
  const plan = { warmUp: 1, rounds: bench.pick(21, 1) };
  yield figure(
    `\`cat\` of ${small.name}, page`,
    await interleave(
      inEach(views, (view) => catInPage(view, small)),
      plan,
    ),
  );

  const floods: Figure[] = [];
  for (const kind of ["plain", "coloured", "mixed Unicode", "cursor-addressed"] as const) {
    const workload = await bench.workloads.generated(kind, bench.pick(50, 2) * MB);
    const trials = inEach(views, (view) => catInPage(view, workload));
    const samples = await interleave(trials, { rounds: bench.pick(3, 1), rest: true });
    floods.push(figure(`\`cat\` of ${workload.name}, page`, samples, { target: { better: 1.5 } }));
  }
  yield* floods;

  const best = floods.flatMap((flood) => flood.peers[judge(flood).best!] ?? []);
  yield {
    work: "Geometric mean of those four",
    unit: "ms",
    troupe: geometricMean(floods.map(({ troupe }) => troupe)),
    peers: best.length === floods.length ? { "the best at each": geometricMean(best) } : {},
    target: { better: 2 },
  } satisfies Figure;
}
