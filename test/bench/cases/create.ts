import type { Bench } from "../bench.js";
import { figure } from "../figures.js";
import { timeCli } from "../processes.js";
import { interleave, timed } from "../sampling.js";

/** From the request until bash's prompt has been read from the screen. */
export default async function* (bench: Bench) {
  const troupe = await bench.troupe();
  const tmux = await bench.tmux();
  const inTmux = `pane=$(tmux new-session -d -P); until [[ $(tmux capture-pane -p -t $pane) == '$'* ]]; do :; done`;
  const samples = await interleave(
    {
      "troupe sdk": async () => (await timed(() => troupe.shell())).ms,
      "troupe cli": async () =>
        (await timeCli(troupe, "troupe wait $(troupe new) --text '^\\$' --timeout 10")).ms,
      tmux: tmux && (async () => (await tmux.time(inTmux)).ms),
    },
    { warmUp: 1, rounds: bench.pick(11, 2) },
  );
  yield figure("Create a shell, until its prompt, SDK", samples, { of: "troupe sdk" });
  yield figure("Create a shell, until its prompt, CLI", samples, { of: "troupe cli" });
}
