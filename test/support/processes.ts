import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import type { Troupe } from "./troupe.js";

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

/** Ends the daemon and the host as a power cut would, which leaves their sockets and the lock file. */
export async function powerCut(t: Troupe) {
  const { hostPid } = await t.client.daemon.getDaemon({});
  // Signalling pid 0 would reach this whole process group.
  expect(hostPid).toBeGreaterThan(0);
  await t.kill();
  process.kill(hostPid, "SIGKILL");
  await expect.poll(() => isRunning(hostPid)).toBe(false);
}
