import { readFile } from "node:fs/promises";
import { type Bench, inEach } from "../bench.js";
import { figure } from "../figures.js";
import { execute, quote } from "../processes.js";
import { interleave } from "../sampling.js";
import { marker } from "../view.js";
import { MB } from "../workloads.js";

/** From the real clipboard, until the program has read it all and shown the right checksum. */
export default async function* (bench: Bench) {
  const { name, path, bytes } = await bench.workloads.generated("plain", bench.pick(MB, MB / 10));
  const text = await readFile(path, "utf8");
  const { stdout } = await execute("sh", ["-c", `tr '\\n' '\\r' < ${quote(path)} | cksum`]);

  const trials = inEach(await bench.views(), async (view) => {
    await view.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await view.page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
    const ready = marker();
    await view.type(`stty -icanon -icrnl -echo; ${ready.print}; head -c ${bytes} | cksum; stty sane`);
    await view.press("Enter", ready.pattern);
    const ms = await view.press("Control+Shift+V", `^${stdout.trim()}`);
    await view.shows("^\\$ *$");
    return ms;
  });
  const samples = await interleave(trials, { rounds: bench.pick(3, 1), rest: true });
  yield figure(`Paste ${name}`, samples, { target: { under: 1000 } });
}
