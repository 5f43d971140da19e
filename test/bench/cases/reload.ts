import { type Bench, inEach } from "../bench.js";
import { figure } from "../figures.js";
import { interleave } from "../sampling.js";
import { assertEndsWith, catInPage } from "../workloads.js";

/** ttyd alone takes no part: a reload ends its shell. */
export default async function* (bench: Bench) {
  const workload = await bench.workloads.scrollback();
  for (const slow of [false, true]) {
    const views = await bench.views({ slow, keepingSessions: true });
    for (const view of views) await catInPage(view, workload);
    const trials = inEach(views, async (view) => {
      const { ms } = await view.reload("^mark-\\d+-shown");
      assertEndsWith(await view.screen(), workload);
      await view.holdsHistory(workload.history);
      return ms;
    });
    const samples = await interleave(trials, { warmUp: 1, rounds: bench.pick(7, 1), rest: true });
    const work = `Reload, until the current screen shows${slow ? ", slow link" : ""}`;
    yield figure(work, samples, { target: { better: slow ? 2 : 1 } });
    for (const view of views) await view.close();
  }
}
