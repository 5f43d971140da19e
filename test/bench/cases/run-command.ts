import assert from "node:assert/strict";
import type { TroupeClient } from "../../../clients/sdk/index.js";
import type { Bench } from "../bench.js";
import { figure } from "../figures.js";
import { timeCli } from "../processes.js";
import { interleave, timed } from "../sampling.js";

export default async function* (bench: Bench) {
  const troupe = await bench.troupe();
  const sessionId = await troupe.shell();
  const tunnel = await bench.tunnel();
  const tmux = await bench.tmux();
  const pane = await tmux?.shell();

  const often = (run: () => Promise<number>) => async () => {
    const times: number[] = [];
    while (times.length < bench.pick(50, 5)) times.push(await run());
    return times;
  };
  const through = ({ commands }: TroupeClient) =>
    often(async () => {
      const { ms, result } = await timed(() => commands.runCommand({ sessionId, command: "true" }));
      assert.deepEqual([result.exitCode, result.output], [0, ""]);
      return ms;
    });
  // The quickest way to learn from tmux that a command has ended. It gives neither output nor exit code.
  const signal = `${tmux?.command.join(" ")} wait-for -S ended`;
  const samples = await interleave(
    {
      "troupe sdk": through(troupe.client),
      "troupe tunnel": through(tunnel),
      "troupe cli": async () => (await timeCli(troupe, `troupe run ${sessionId} -- true`)).ms,
      tmux:
        tmux &&
        often(
          async () =>
            (await tmux.time(`tmux send-keys -t ${pane} 'true; ${signal}' Enter \\; wait-for ended`)).ms,
        ),
    },
    { warmUp: 2, rounds: bench.pick(9, 1) },
  );
  yield figure("Run `true`, SDK", samples, { of: "troupe sdk", target: { under: 3 } });
  yield figure("Run `true`, SDK's tunnel client", samples, { of: "troupe tunnel", target: { better: 2 } });
  yield figure("Run `true`, CLI", samples, { of: "troupe cli" });
}
