import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

export const TROUPE = "troupe";

/** Does the work once, checks that it happened, and returns one or more measurements. */
export type Trial = () => Promise<number | number[]>;
/** By contender. A peer that could not do the work has none. */
export type Samples = Record<string, number[]>;

export interface Rounds {
  rounds: number;
  /** Rounds before those, which are thrown away. */
  warmUp?: number;
  /** Wait before each turn until the machine has finished with the last one. */
  rest?: boolean;
}

/** A peer that takes this long, and this many times the best peer's time, is not repeated: it cannot be the best. */
const HOPELESS_MS = 2000;
const HOPELESS_TIMES = 1.5;
const REST_STEP_MS = 60;
/** A machine that is busy with something else is not waited for any longer. */
const MAX_REST_MS = 1000;

/** Gives each contender one turn a round, and starts each round with the next of them. */
export async function interleave(trials: Record<string, Trial | undefined>, plan: Rounds): Promise<Samples> {
  let names = Object.keys(trials).filter((name) => trials[name]);
  const samples: Samples = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = -(plan.warmUp ?? 0); round < plan.rounds; round++) {
    for (const name of names) {
      if (plan.rest) await rest();
      try {
        const measured = await trials[name]!();
        if (round >= 0) samples[name]!.push(...[measured].flat());
      } catch (error) {
        if (name.startsWith(TROUPE)) throw error;
        console.error(`  ${name} failed: ${(error as Error).message}`);
        samples[name] = [];
        names = names.filter((other) => other !== name);
      }
    }
    names = [...names.slice(1), ...names.slice(0, 1)];
    if (round < 0) continue;
    const peers = names.filter((name) => !name.startsWith(TROUPE));
    const limit = Math.max(
      HOPELESS_MS,
      HOPELESS_TIMES * Math.min(...peers.map((name) => median(samples[name]!))),
    );
    names = names.filter((name) => !peers.includes(name) || median(samples[name]!) <= limit);
  }
  return samples;
}

async function rest() {
  const busyMs = () => cpus().reduce((sum, { times }) => sum + times.user + times.sys, 0);
  for (let waited = 0; waited < MAX_REST_MS; waited += REST_STEP_MS) {
    const before = busyMs();
    await sleep(REST_STEP_MS);
    if (busyMs() - before < REST_STEP_MS / 3) return;
  }
}

/** Interpolates between neighbours. NaN for no values. */
export function quantile(values: number[], share: number) {
  const sorted = values.toSorted((a, b) => a - b);
  const place = (sorted.length - 1) * share;
  const below = sorted[Math.floor(place)] ?? Number.NaN;
  return below + ((sorted[Math.ceil(place)] ?? Number.NaN) - below) * (place % 1);
}

export const median = (values: number[]) => quantile(values, 0.5);
export const p99 = (values: number[]) => quantile(values, 0.99);
export const longest = (values: number[]) => quantile(values, 1);

/** The mean of the middle half. A page's clock ticks in tenths of a millisecond, and a median would too. */
export function midmean(values: number[]) {
  const quarter = Math.floor(values.length / 4);
  const middle = values.toSorted((a, b) => a - b).slice(quarter, values.length - quarter);
  return middle.reduce((sum, value) => sum + value, 0) / middle.length;
}

export function geometricMean(values: number[]) {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

export async function timed<T>(work: () => Promise<T>) {
  const start = performance.now();
  const result = await work();
  return { ms: performance.now() - start, result };
}

/** Polls for what has no event of its own. Never part of a timing. */
export async function until(what: string, holds: () => unknown, patienceMs = 30_000) {
  const deadline = performance.now() + patienceMs;
  while (!(await holds())) {
    if (performance.now() > deadline) throw new Error(`timed out waiting until ${what}`);
    await sleep(25);
  }
}
