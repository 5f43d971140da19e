import { median, type Samples, TROUPE } from "./sampling.js";

/** Less is better in every unit. */
export type Unit = "ms" | "MB" | "kB" | "% of a core";

export type Target =
  /** The best peer's figure is at least this many times Troupe's. */
  | { better: number }
  /** Troupe's figure is at most this many times the best peer's. */
  | { within: number }
  /** Troupe's figure is under this. */
  | { under: number };

/** One row of the table. */
export interface Figure {
  work: string;
  unit: Unit;
  troupe: number;
  /** What it is compared with. NaN for a peer that could not do the work. */
  peers: Record<string, number>;
  target?: Target;
  samples?: Samples;
}

export interface FigureOptions {
  target?: Target;
  unit?: Unit;
  statistic?: (values: number[]) => number;
  /** Which of several ways through Troupe, all named "troupe …", this row is about. */
  of?: string;
}

export function figure(work: string, all: Samples, options: FigureOptions = {}): Figure {
  const { target, unit = "ms", statistic = median, of = TROUPE } = options;
  const peers = Object.entries(all).filter(([name]) => !name.startsWith(TROUPE));
  if (!all[of]?.length) throw new Error(`nothing was measured for "${work}"`);
  return {
    work,
    unit,
    troupe: statistic(all[of]),
    peers: Object.fromEntries(peers.map(([name, values]) => [name, statistic(values)])),
    target,
    samples: { [TROUPE]: all[of], ...Object.fromEntries(peers) },
  };
}

/** The best peer, how many times better Troupe is, and whether that meets the target, where each is known. */
export function judge({ troupe, peers, target }: Figure): { best?: string; ratio?: number; met?: boolean } {
  const best = Object.keys(peers)
    .filter((name) => Number.isFinite(peers[name]))
    .sort((a, b) => peers[a]! - peers[b]!)[0];
  const ratio = best === undefined ? undefined : peers[best]! / troupe;
  if (target && "under" in target) return { best, ratio, met: troupe < target.under };
  if (!target || ratio === undefined) return { best, ratio };
  return { best, ratio, met: ratio >= ("better" in target ? target.better : 1 / target.within) };
}
