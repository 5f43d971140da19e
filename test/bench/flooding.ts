import { setTimeout as sleep } from "node:timers/promises";
import type { View } from "./view.js";
import type { Workload } from "./workloads.js";

/** Long enough for every buffer on the way to fill. */
const RUN_UP_MS = 500;

/** Prints a file of numbered lines over and over. On Ctrl+C it runs `answer`, and ends. */
export async function startFlood(view: View, workload: Workload, answer: string) {
  await view.erase();
  await view.type(`(answer() { ${answer}; exit; }; trap answer INT; while ${workload.cat}; do :; done)`);
  await view.press("Enter", "^\\d+ \\S+ \\S+ \\S+ ");
  await sleep(RUN_UP_MS);
}
