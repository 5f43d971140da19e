import type { Event } from "../../proto/gen/troupe/v1/event_pb.js";
import type { AnyEmulator } from "./emulator.js";

/** Gives an emulator an event other than output, which ends at `next`. Leave it untouched while this yields. */
export function* applyEvent(emulator: AnyEmulator, kind: Event["kind"], next: number): Generator<void, void> {
  if (kind.case === "resize") yield* emulator.resizeInSteps(kind.value.cols, kind.value.rows);
  else if (kind.case === "clear") emulator.clear(kind.value);
  else if (kind.case === "mark") emulator.mark(kind.value.kind, next);
}
