import { type Bench, inEach } from "../bench.js";
import { figure } from "../figures.js";
import { interleave, midmean } from "../sampling.js";
import { echoInPage } from "../typing.js";

const OPTIONS = { statistic: midmean, target: { within: 1.25 } };

export default async function* (bench: Bench) {
  const views = await bench.views();
  const pages = await interleave(inEach(views, echoInPage), { warmUp: 1, rounds: bench.pick(12, 1) });
  yield figure("Echo of a key, page", pages, OPTIONS);

  // V8 optimizes a function only after thousands of calls, which a daemon in use has had.
  const keys = bench.pick(10_000, 200);
  // zellij's echo takes ten times as long, so those keys would take it minutes.
  const quick = views.filter(({ contender }) => contender.name !== "zellij");
  for (const view of quick) await view.typeQuickly(keys);
  const later = await interleave(inEach(quick, echoInPage), { warmUp: 1, rounds: bench.pick(12, 1) });
  yield figure(`Echo of a key, page, after ${keys.toLocaleString("en")} keys`, later, OPTIONS);
}
