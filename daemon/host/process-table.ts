import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { promisify } from "node:util";

/** A live process. Zombies are left out. */
export interface Process {
  readonly pid: number;
  readonly parent: number;
  /** The leader of its process session; on macOS, of its process group. */
  readonly leader: number;
  /** Tells it from a later process with the same pid. */
  readonly started: string;
  /** A bit for each signal that it has a handler for, from signal 1 up. Zero if unknown. */
  readonly handlers: number;
  /** The TROUPE_SESSION that it was started with. */
  session(): string | undefined;
}

/** About 2 ms of reading /proc, after which other sessions get their turn. */
const PIDS_PER_SLICE: number = 100;
const SESSION_VARIABLE: RegExp = /(?:^|[\0 ])TROUPE_SESSION=(\w+)/;

let current: Promise<unknown> = Promise.resolve();
let upcoming: Promise<Process[]> | undefined;

/** Lists processes as they are after this call. Callers that ask at the same time share one scan. */
export function listProcesses(): Promise<Process[]> {
  upcoming ??= current.then(() => {
    upcoming = undefined;
    const scan = process.platform === "linux" ? readProc() : readPs();
    current = scan.catch(() => {});
    return scan;
  });
  return upcoming;
}

async function readProc(): Promise<Process[]> {
  const found: Process[] = [];
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  for (const [index, pid] of pids.entries()) {
    if (index % PIDS_PER_SLICE === PIDS_PER_SLICE - 1) await setImmediate();
    const stat = readIfThere(`/proc/${pid}/stat`);
    // The fields of proc_pid_stat(5), from the third on. The name before them may hold anything.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (stat === "" || (fields[0] === "Z" && fields[17] === "1")) continue;
    let environment: string | undefined;
    found.push({
      pid,
      parent: Number(fields[1]),
      leader: Number(fields[3]),
      started: fields[19] ?? "",
      handlers: Number(fields[31]),
      session: () => {
        environment ??= readIfThere(`/proc/${pid}/environ`);
        return SESSION_VARIABLE.exec(environment)?.[1];
      },
    });
  }
  return found;
}

function readIfThere(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

/** For macOS, which has no /proc, and whose children inherit no terminal's descriptor. */
export async function readPs(): Promise<Process[]> {
  const { stdout } = await promisify(execFile)(
    "/bin/ps",
    ["axeww", "-o", "pid=,ppid=,pgid=,stat=,lstart=,command="],
    {
      env: { LC_ALL: "C" },
      maxBuffer: Number.POSITIVE_INFINITY,
    },
  );
  const rows = stdout.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* +(.{24}) (.*)$/gm);
  return Array.from(rows, ([, pid, parent, leader, started = "", command = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    leader: Number(leader),
    started,
    handlers: 0,
    session: () => SESSION_VARIABLE.exec(command)?.[1],
  }));
}
