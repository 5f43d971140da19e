import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

/** Whether a process runs. A zombie does not. */
export function isRunning(pid: number) {
  return /^[^Z]/.test(
    spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim(),
  );
}

export function residentMiB(pid: number) {
  return Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)], { encoding: "utf8" })) / 1024;
}

/** The processor time that a process has used, in clock ticks of 10 ms. Linux only. */
export function cpuTicks(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]!.split(" ");
  return Number(fields[11]) + Number(fields[12]);
}
