import { type Bench, inEach } from "../bench.js";
import { figure } from "../figures.js";
import { interleave } from "../sampling.js";
import { echoInPage } from "../typing.js";

export default async function* (bench: Bench) {
  const views = await bench.views();
  const pages = await interleave(inEach(views, echoInPage), { warmUp: 1, rounds: bench.pick(12, 1) });
  yield figure("Echo of a key, page", pages, { target: { within: 1.25 } });
}
