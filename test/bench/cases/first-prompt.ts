import type { Bench } from "../bench.js";
import { figure } from "../figures.js";
import { interleave, type Trial } from "../sampling.js";

/** The server runs already. The browser's cache is empty, and the page starts the shell. */
export default async function* (bench: Bench) {
  const trials: Record<string, Trial> = {};
  for (const contender of await bench.contenders()) {
    trials[contender.name] = async () => {
      const view = await bench.view(contender);
      await view.close();
      return view.firstPromptMs;
    };
  }
  const samples = await interleave(trials, { warmUp: 1, rounds: bench.pick(3, 1), rest: true });
  yield figure("Open the link, until the first prompt", samples, { target: { under: 500 } });
}
