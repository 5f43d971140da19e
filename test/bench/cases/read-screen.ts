import assert from "node:assert/strict";
import type { TroupeClient } from "../../../clients/sdk/index.js";
import type { Bench } from "../bench.js";
import { ROWS } from "../contenders/contender.js";
import { figure } from "../figures.js";
import { timeCli } from "../processes.js";
import { interleave, timed } from "../sampling.js";
import { assertEndsWith } from "../workloads.js";

export default async function* (bench: Bench) {
  const workload = await bench.workloads.scrollback();
  const troupe = await bench.troupe();
  const sessionId = await troupe.script(`${workload.cat}; exec bash`);
  await troupe.waitText(sessionId, "^\\$ ?$");
  const tunnel = await bench.tunnel();
  const tmux = await bench.tmux();
  const pane = await tmux?.shell(workload.cat);

  for (const history of [false, true]) {
    const checked = (ms: number, lines: string[]) => {
      // tmux drops a tenth of its history whenever that is full.
      assert(
        lines.length >= (history ? 0.9 * workload.history : ROWS),
        `only ${lines.length} lines were read`,
      );
      assertEndsWith(lines.slice(-ROWS), workload);
      return ms;
    };
    const printed = ({ ms, stdout }: { ms: number; stdout: string }) => checked(ms, stdout.split("\n"));
    const often = (read: () => Promise<number>) => async () => {
      const times: number[] = [];
      while (times.length < (history ? 2 : 20)) times.push(await read());
      return times;
    };
    const through = ({ sessions }: TroupeClient) =>
      often(async () => {
        const request = { sessionId, history: history ? {} : undefined };
        const { ms, result } = await timed(() => sessions.readScreen(request));
        return checked(ms, result.lines);
      });
    const samples = await interleave(
      {
        "troupe sdk": through(troupe.client),
        "troupe tunnel": through(tunnel),
        "troupe cli": async () =>
          printed(await timeCli(troupe, `troupe screen ${sessionId} ${history ? "--history" : ""}`)),
        tmux:
          tmux &&
          often(async () =>
            printed(await tmux.time(`tmux capture-pane -p -t ${pane} ${history ? "-S -" : ""}`)),
          ),
      },
      { warmUp: 1, rounds: bench.pick(9, 1) },
    );
    const work = history ? "Read the screen and 10,000 lines" : "Read the screen";
    const target = history ? undefined : { better: 2 };
    yield figure(`${work}, SDK`, samples, { of: "troupe sdk", target });
    yield figure(`${work}, SDK's tunnel client`, samples, { of: "troupe tunnel", target });
    yield figure(`${work}, CLI`, samples, { of: "troupe cli" });
  }
}
