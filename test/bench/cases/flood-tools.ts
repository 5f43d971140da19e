import assert from "node:assert/strict";
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { followEvents } from "../../../clients/sdk/index.js";
import type { Bench } from "../bench.js";
import { figure } from "../figures.js";
import { quote, timeCli } from "../processes.js";
import { interleave, timed, until } from "../sampling.js";
import { MB } from "../workloads.js";

/** From starting `cat` in a new session until the reader has every byte. */
export default async function* (bench: Bench) {
  const troupe = await bench.troupe();
  const tmux = await bench.tmux();
  const copy = join(await bench.scope.folder(), "copy");

  for (const [bytes, warmUp, rounds] of [
    [100_000, 1, bench.pick(5, 1)],
    [bench.pick(50, 2) * MB, 0, bench.pick(3, 1)],
  ] as const) {
    const { name, path, cat } = await bench.workloads.generated("coloured", bytes);
    const written = Buffer.from((await readFile(path, "utf8")).replaceAll("\n", "\r\n"));
    const check = (read: Buffer) =>
      assert(read.equals(written), `${read.length} bytes differ from the ${written.length} written`);

    const samples = await interleave(
      {
        async "troupe sdk"() {
          const chunks: Uint8Array[] = [];
          const { ms } = await timed(async () => {
            const sessionId = await troupe.create({ command: ["cat", path] });
            for await (const { kind } of followEvents(troupe.client, { sessionId }))
              if (kind.case === "output") chunks.push(kind.value);
          });
          check(Buffer.concat(chunks));
          return ms;
        },
        async "troupe cli"() {
          const { ms } = await timeCli(
            troupe,
            `troupe output $(troupe new -- ${cat}) --follow > ${quote(copy)}`,
          );
          check(await readFile(copy));
          return ms;
        },
        tmux:
          tmux &&
          (async () => {
            // The pane stays open, because tmux drops what it has not yet piped when one closes.
            const pane = quote(`${cat}; tmux wait-for -S done; exec cat`);
            const pipe = quote(`cat > ${quote(copy)}`);
            const { ms } = await tmux.time(
              `tmux new-session -d -s flood ${pane} \\; pipe-pane ${pipe} \\; wait-for done`,
            );
            await until("tmux has piped it all", async () => (await stat(copy)).size >= written.length);
            await tmux.call("kill-session", "-t", "flood");
            check(await readFile(copy));
            return ms;
          }),
      },
      { warmUp, rounds, rest: true },
    );
    yield figure(`Every byte of ${name}, SDK`, samples, { of: "troupe sdk" });
    yield figure(`Every byte of ${name}, CLI`, samples, { of: "troupe cli" });
  }
}
