import assert from "node:assert/strict";
import type { Bench } from "../bench.js";
import { figure } from "../figures.js";
import { timeCli } from "../processes.js";
import { interleave } from "../sampling.js";

export default async function* (bench: Bench) {
  const troupe = await bench.troupe();
  const id = await troupe.shell({ name: "listed" });
  const printing = (script: string, text: string) => async () => {
    const { ms, stdout } = await timeCli(troupe, script);
    assert(stdout.includes(text), `${script} printed: ${stdout}`);
    return ms;
  };
  let words = 0;
  const samples = await interleave(
    {
      "troupe ls": printing("troupe ls", "listed"),
      "troupe screen": printing(`troupe screen ${id}`, "$"),
      async "troupe send"() {
        const word = `w${++words}w`;
        const { ms } = await timeCli(troupe, `troupe send ${id} ${word}`);
        await troupe.waitText(id, word);
        return ms;
      },
      "`node -e 0`": printing("node -e 0", ""),
    },
    { warmUp: 1, rounds: bench.pick(15, 3) },
  );
  for (const of of ["troupe ls", "troupe send", "troupe screen"])
    yield figure(`\`${of}\``, samples, { of, target: { within: 2.5 } });
}
