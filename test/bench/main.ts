// The benchmark's command line. docs/performance.md gives the method, and says how to add a case.
import { readdirSync } from "node:fs";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { Argument, Command, Option } from "commander";
import { type Program, requirePrograms } from "../support/programs.js";
import { Bench, type Case } from "./bench.js";
import { sharedBrowser } from "./browser.js";
import { type Figure, judge } from "./figures.js";
import { describeMachine, markdown, writeIntoDocs } from "./report.js";
import { Scope } from "./scope.js";
import { Workloads } from "./workloads.js";

const CASES = new URL("cases/", import.meta.url);
const known = readdirSync(CASES)
  .filter((file) => file.endsWith(".ts"))
  .map((file) => file.slice(0, -".ts".length))
  .sort();

const command: Command = new Command("npm run bench --")
  .description("Times Troupe and its peers at the same work.")
  .addArgument(new Argument("[case...]", "the cases to run; all if none").choices(known))
  .option("--quick", "small sizes and few repeats, to see that it works")
  .addOption(new Option("--only <contender>", "skip the peers").choices(["troupe"]))
  .option("--json", "print JSON, with every sample")
  .addOption(new Option("--write", "put the table into docs/performance.md").conflicts(["quick", "only"]))
  .parse();
const { quick = false, only, json, write } = command.opts();
if (write && command.args.length > 0) command.error("error: --write takes a run of all cases");

const programs: Program[] = only ? ["chromium"] : ["chromium", "ttyd", "tmux", "zellij"];
requirePrograms([...programs, "git"]);
const machine = describeMachine(programs);

const run = new Scope();
const figures: (Figure & { case: string })[] = [];
const failed: string[] = [];
let interrupted = false;
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => void abandon(128 + constants.signals[signal], "Cleaning up."));
}
process.on("uncaughtException", (error) => void abandon(1, error));

async function abandon(code: number, reason: unknown) {
  if (interrupted) return;
  interrupted = true;
  console.error(reason);
  if (figures.length > 0) print();
  await run.close();
  process.exit(code);
}

/** Returns the table, whichever form was printed. */
function print() {
  const judged = figures.map((figure) => ({ ...figure, ...judge(figure) }));
  const table = markdown(figures, machine);
  console.log(json ? JSON.stringify({ ...machine, quick, interrupted, failed, figures: judged }) : table);
  return table;
}

const settings = {
  quick,
  withPeers: !only,
  browser: sharedBrowser(await run.child()),
  workloads: new Workloads(await run.folder()),
};

for (const name of command.args.length > 0 ? command.args : known) {
  if (interrupted) break;
  const start = performance.now();
  const scope = await run.child();
  try {
    const measure: Case = (await import(new URL(`${name}.ts`, CASES).href)).default;
    for await (const figure of measure(new Bench(scope, settings))) figures.push({ case: name, ...figure });
  } catch (error) {
    failed.push(name);
    // Ctrl+C reaches the contenders too, and what it breaks may be noticed before the signal is.
    await sleep(50);
    if (!interrupted) console.error(`${name} failed:`, error);
  }
  await scope.close();
  if (!interrupted) console.error(`${name}: ${((performance.now() - start) / 1000).toFixed(0)} s`);
}
await run.close();

if (!interrupted) {
  const table = print();
  if (failed.length > 0) {
    console.error(`Failed: ${failed.join(", ")}.${write ? " The docs were left as they were." : ""}`);
    process.exitCode = 1;
  } else if (write) writeIntoDocs(table);
}
