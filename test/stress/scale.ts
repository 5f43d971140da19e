// `npm test` runs each scenario small. `npm run stress` runs it at full size, and only then checks its figures.
import fc from "fast-check";
import { expect, vi } from "vitest";

export const FULL = process.env.TROUPE_STRESS === "full";
export const LINUX = process.platform === "linux";
const SEED = Number(process.env.TROUPE_SEED ?? 1);

if (FULL) vi.setConfig({ testTimeout: 20 * 60_000 });

export function scale(full: number, quick: number) {
  return FULL ? full : quick;
}

/** Seeded whole numbers from 0 to `max`. */
export function randoms(count: number, max: number) {
  return fc.sample(fc.noBias(fc.nat(max)), { seed: SEED, numRuns: count });
}

/** Prints a figure of the full run, which must stay under its bound if it has one. */
export function figure(name: string, value: number, bound?: number) {
  if (!FULL) return;
  process.stdout.write(
    `  ${name}: ${Number(value.toPrecision(3))}${bound === undefined ? "" : ` (bound ${bound})`}\n`,
  );
  if (bound !== undefined) expect.soft(value, name).toBeLessThan(bound);
}

export function percentile(values: number[], fraction: number) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * fraction))]!;
}
