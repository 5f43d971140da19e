// The two clocks of a replay, which the daemon and the page must keep alike.
import { timestampMs } from "@bufbuild/protobuf/wkt";
import type { Event } from "./gen/troupe/v1/event_pb.js";

/** With idle time skipped, no pause is longer: enough to see that there was one. */
export const MAX_PAUSE_MS: number = 1000;

/** As Moment in troupe/page/v1/replay.proto. */
export interface Clock {
  readonly timeMs: number;
  readonly activeMs: number;
}

/** When an event was recorded. Zero for a gap. */
export function timeOf({ time }: Event): number {
  return time ? timestampMs(time) : 0;
}

/** The clocks at a later time. They stand still while the machine's own has been set back. */
export function advance(clock: Clock, timeMs: number): Clock {
  if (timeMs <= clock.timeMs) return clock;
  return { timeMs, activeMs: clock.activeMs + Math.min(timeMs - clock.timeMs, MAX_PAUSE_MS) };
}
