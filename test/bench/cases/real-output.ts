import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { createQueryFilter } from "../../../daemon/terminal/query-filter.js";
import { program } from "../../support/programs.js";
import { type Bench, inEach } from "../bench.js";
import { figure } from "../figures.js";
import { execute, quote } from "../processes.js";
import { interleave } from "../sampling.js";
import { catInPage, MB, sizeName } from "../workloads.js";

const CAPTURES = new URL("../../fixtures/captures/", import.meta.url);

/** Undoes the modes that a capture cut short may leave on, and gives the checks some lines to find. */
const AFTER_CAPTURES = `\x1b[?2026;1049;1000;1002;1003;1004;1006;2004;2031l\x1b[?25h\x1b[<99u\x1b[>4;0m\x1b[r\x1b[m\x1b[H\x1b[J${"The captures have ended.\n".repeat(20)}`;

export default async function* (bench: Bench) {
  const views = await bench.views();
  const bytes = bench.pick(10, 1) * MB;
  const repeated = (text: string) => text.repeat(Math.max(1, Math.round(bytes / Buffer.byteLength(text))));
  const linesOf = async (command: string, limit: number) => {
    const cwd = fileURLToPath(new URL(".", import.meta.url));
    const { stdout } = await execute("sh", ["-c", `${command} | head -c ${limit}`], {
      cwd,
      maxBuffer: 2 * limit,
    });
    return stdout.slice(0, stdout.lastIndexOf("\n") + 1);
  };
  const gitLog = `${quote(program("git"))} log -p --color`;
  const save = (name: string, text: string) =>
    bench.workloads.save(`${sizeName(Number(Buffer.byteLength(text).toPrecision(2)))}, ${name}`, text);

  for (const workload of [
    await save("`git log -p --color`", await linesOf(gitLog, 100_000)),
    await save("`git log -p --color`", repeated(await linesOf(gitLog, bytes))),
    await save("`find /usr`", repeated(await linesOf("find /usr 2>/dev/null", bytes))),
    await bench.workloads.generated("very long lines", bytes),
    // They erase the scrollback as they go.
    { ...(await save("agents' captures", repeated(captures()) + AFTER_CAPTURES)), history: 0 },
  ]) {
    const trials = inEach(views, (view) => catInPage(view, workload));
    const rounds = bench.pick(workload.bytes < MB ? 21 : 3, 1);
    yield figure(`\`cat\` of ${workload.name}, page`, await interleave(trials, { rounds, rest: true }));
  }
}

/** Without their queries, whose answers would be typed into the shell. */
function captures() {
  const output = readdirSync(CAPTURES)
    .filter((file) => file.endsWith(".cast"))
    .flatMap((file) => readFileSync(new URL(file, CAPTURES), "utf8").trim().split("\n").slice(1))
    .map((line) => JSON.parse(line))
    .flatMap(([, kind, text]) => (kind === "o" ? [text] : []));
  return Buffer.from(createQueryFilter().push(Buffer.from(output.join("")))).toString();
}
