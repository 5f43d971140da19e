import { type Bench, inEach } from "../bench.js";
import { figure } from "../figures.js";
import { startFlood } from "../flooding.js";
import { interleave } from "../sampling.js";
import { marker } from "../view.js";
import { MB } from "../workloads.js";

/** The flood is plain: Ctrl+C discards pending output, and what is left of a cut sequence could do anything. */
export default async function* (bench: Bench) {
  const workload = await bench.workloads.generated("plain", bench.pick(50, 2) * MB);
  const trials = inEach(await bench.views(), async (view) => {
    const answer = marker();
    await startFlood(view, workload, answer.print);
    const ms = await view.press("Control+c", answer.pattern);
    await view.shows("^\\$ *$");
    return ms;
  });
  const samples = await interleave(trials, { rounds: bench.pick(9, 1), rest: true });
  yield figure("Ctrl+C in a flood, until the program's answer shows", samples, { target: { better: 2 } });
}
