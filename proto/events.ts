import type { Event } from "./gen/troupe/v1/event_pb.js";

/** An event in the form that is cheap to keep and compare. */
export interface Entry {
  readonly offset: number;
  readonly next: number;
  /** Unix time in milliseconds. Zero on a gap. */
  readonly time: number;
  readonly kind: Event["kind"];
}

/** Every echo makes one, so it spares `create`. */
export function eventOf({ offset, next, time, kind }: Entry): Event {
  const event: Event = {
    $typeName: "troupe.v1.Event",
    offset: BigInt(offset),
    nextOffset: BigInt(next),
    kind,
  };
  if (time === 0) return event;
  event.time = {
    $typeName: "google.protobuf.Timestamp",
    seconds: BigInt(Math.floor(time / 1000)),
    nanos: (time % 1000) * 1e6,
  };
  return event;
}
