import { setTimeout as sleep } from "node:timers/promises";
import { marker, type View } from "./view.js";
import type { Workload } from "./workloads.js";

/** Long enough for every buffer on the way to fill. */
const RUN_UP_MS = 500;

/** Prints a file of numbered lines over and over. Returns what presses Ctrl+C, and times the program's answer. */
export async function startFlood(view: View, workload: Workload) {
  const answer = marker();
  await view.type(
    `(answer() { ${answer.print}; exit; }; trap answer INT; while ${workload.cat}; do :; done)`,
  );
  await view.press("Enter", "^\\d+ \\S+ \\S+ \\S+ ");
  await sleep(RUN_UP_MS);
  return async () => {
    const ms = await view.press("Control+c", answer.pattern);
    await view.shows("^\\$ *$");
    return ms;
  };
}
