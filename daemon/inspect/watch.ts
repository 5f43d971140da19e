import { setImmediate, setTimeout } from "node:timers/promises";
import { create } from "@bufbuild/protobuf";
import { type WatchActorsResponse, WatchActorsResponseSchema } from "../../proto/gen/troupe/v1/inspect_pb.js";
import { describeActor, describeCharts, describeStep } from "./describe.js";
import type { Inspector } from "./inspector.js";

/** Describing this many takes a few milliseconds, after which keystrokes get their turn. */
const STEPS_PER_RESPONSE: number = 100;
/** Changes gather for this long, so that a watcher costs the daemon at most 20 reads a second. */
const GATHER_MS: number = 50;

/**
 * Follows the inspector until the signal is aborted. A watcher is a position among the retained steps
 * and has no queue, so one that stalls holds no more than it had read when it stalled.
 */
export async function* watchActors(
  inspector: Inspector,
  history: boolean,
  signal: AbortSignal,
): AsyncGenerator<WatchActorsResponse> {
  const charts = new Set<string>();
  let sent = new Set<string>();
  let position: number | undefined;
  for await (const _ of inspector.changes.batches([], signal)) {
    if (position !== undefined) await setTimeout(GATHER_MS);
    const { traces, sequence } = inspector.read();
    const since = position ?? (history ? 0 : sequence);
    const fresh = traces.filter((trace) => trace.sequence > since || !sent.has(trace.id));
    const steps = fresh
      .flatMap((trace) => trace.since(since).map((step) => ({ trace, step })))
      .sort((a, b) => a.step.sequence - b.step.sequence);
    const ids = new Set(traces.map((trace) => trace.id));
    const head = {
      charts: describeCharts(fresh, charts),
      actors: fresh.map(describeActor),
      releasedIds: [...sent].filter((id) => !ids.has(id)),
      missed: position === undefined ? 0 : sequence - position - steps.length,
    };
    if (sequence !== position || head.releasedIds.length > 0) {
      for (let start = 0; start === 0 || start < steps.length; start += STEPS_PER_RESPONSE) {
        const batch = steps.slice(start, start + STEPS_PER_RESPONSE);
        yield create(WatchActorsResponseSchema, {
          ...(start === 0 ? head : {}),
          steps: batch.map(({ trace, step }) => describeStep(trace, step)),
          more: start + STEPS_PER_RESPONSE < steps.length,
        });
        await setImmediate();
      }
    }
    sent = ids;
    position = sequence;
  }
}
