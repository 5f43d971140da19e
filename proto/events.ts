import type { Event } from "./gen/troupe/v1/event_pb.js";

/** An event at a Unix time in milliseconds, or at none if that is 0. Every echo makes one, so it spares `create`. */
export function eventOf(offset: number, next: number, time: number, kind: Event["kind"]): Event {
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
