// Runs and measures processes. Memory and CPU time are read from Linux's /proc.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { promisify } from "node:util";
import type { Troupe } from "../support/troupe.js";
import { CLI } from "../support/troupe.js";

export const execute = promisify(execFile);

export interface Place {
  env: Record<string, string>;
  cwd: string;
}

export function quote(word: string) {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** Times a bash script from inside bash, so that starting processes costs what it costs a user's script. */
export async function timeScript(script: string, place: Place) {
  const timedScript = `set -e; began=$EPOCHREALTIME\n${script}\necho "$began $EPOCHREALTIME" >&2`;
  const options = { ...place, maxBuffer: 2 ** 26, timeout: 120_000 };
  const { stdout, stderr } = await execute("bash", ["--norc", "-c", timedScript], options);
  const [, began, ended] = stderr.match(/([\d.]+) ([\d.]+)\n$/) ?? [];
  if (!began) throw new Error("timing a command needs bash 5");
  return { ms: (Number(ended) - Number(began)) * 1000, stdout };
}

/** Times a script in which `troupe` is the built CLI, and `node` the Node that runs it. */
export function timeCli(troupe: Troupe, script: string) {
  const node = quote(process.execPath);
  const functions = `node() { ${node} "$@"; }; troupe() { ${node} ${quote(CLI)} "$@"; }`;
  return timeScript(`${functions}\n${script}`, { env: troupe.env, cwd: troupe.project });
}

/** The daemon and its host. */
export async function troupePids(troupe: Troupe) {
  const { pid, hostPid } = await troupe.client.daemon.getDaemon({});
  if (!hostPid) throw new Error("the daemon has no host");
  return [pid, hostPid];
}

/** Proportional set size, in MB. */
export function pssMb(pids: number[]) {
  const kib = (pid: number) =>
    Number(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8").match(/^Pss: +(\d+)/m)![1]);
  return pids.reduce((sum, pid) => sum + (kib(pid) * 1024) / 1e6, 0);
}

/** The time for which the processes' threads have run. */
export function cpuMs(pids: number[]) {
  const threads = pids.flatMap((pid) =>
    readdirSync(`/proc/${pid}/task`).map((id) => `/proc/${pid}/task/${id}`),
  );
  return threads.reduce(
    (sum, path) => sum + Number.parseInt(readFileSync(`${path}/schedstat`, "utf8"), 10) / 1e6,
    0,
  );
}
