import { constants } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import { listProcesses, type Process } from "./process-table.js";

const POLITE_SIGNALS: readonly NodeJS.Signals[] = ["SIGTERM", "SIGHUP"];
/** The first look comes soon, since most programs end at once; later ones back off to this. */
const MAX_POLL_MS: number = 50;
/** A process that outlasts SIGKILL by this long is stuck in the kernel or is another user's. */
const GIVE_UP_MS: number = 2000;

/**
 * Ends every process that a session started, and resolves with the ids of those that it could not.
 * Those that remain at `deadline()`, on the `performance.now()` clock, are killed.
 */
export async function endProcesses(
  sessionId: string,
  leader: number,
  deadline: () => number,
): Promise<number[]> {
  const known = new Set<string>();
  let members = select(await listProcesses(), sessionId, leader, known);
  // Once only: what they start from now on is part of their clean-up.
  for (const member of members) askToEnd(member);
  let killedAt: number | undefined;
  for (let pause = 1; members.length > 0; pause = Math.min(pause * 2, MAX_POLL_MS)) {
    await delay(pause);
    members = select(await listProcesses(), sessionId, leader, known);
    const now = performance.now();
    if (now < deadline()) continue;
    for (const member of members) signal(member, "SIGKILL");
    killedAt ??= now;
    if (now - killedAt >= GIVE_UP_MS) break;
  }
  return members.map(({ pid }) => pid);
}

/**
 * A session's processes are those in its process session, those that left it but
 * carry its id, those that were seen before, and all their descendants.
 */
function select(table: Process[], sessionId: string, leader: number, known: Set<string>): Process[] {
  const key = ({ pid, started }: Process): string => `${pid}/${started}`;
  const children = new Map<number, Process[]>();
  for (const entry of table) {
    const siblings = children.get(entry.parent);
    if (siblings) siblings.push(entry);
    else children.set(entry.parent, [entry]);
  }
  const leaders = new Set(children.get(process.pid)?.map(({ pid }) => pid));
  const members = new Set(
    table.filter(
      (entry) =>
        entry.leader === leader ||
        entry.pid === leader ||
        known.has(key(entry)) ||
        (!leaders.has(entry.leader) && entry.session() === sessionId),
    ),
  );
  for (const member of members) {
    known.add(key(member));
    for (const child of children.get(member.pid) ?? []) members.add(child);
  }
  return [...members];
}

/** Sends only the signals that it handles, if any, so that the other does not cut its clean-up short. */
function askToEnd(member: Process): void {
  const handled = POLITE_SIGNALS.filter((name) => member.handlers & (1 << (constants.signals[name] - 1)));
  for (const name of handled.length > 0 ? handled : POLITE_SIGNALS) signal(member, name);
  signal(member, "SIGCONT");
}

function signal({ pid }: Process, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has gone, or is another user's.
  }
}
