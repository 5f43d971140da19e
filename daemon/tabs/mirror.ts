import { type Actor, createActor, type InspectionEvent, type Snapshot } from "xstate";
import type { z } from "zod";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { tabMachine } from "../actors/tab.js";
import { tabEvent, tabState } from "../actors/tab-schema.js";

/** The daemon's copy of one of a page's tab actors. */
export type Mirror = Actor<typeof tabMachine>;

/** Ten times the state of a tab with as many attempts as it can have. */
const MAX_JSON_LENGTH: number = 256 * 1024;

/** Starts an actor in the state that a page reported. */
export function startMirror(id: string, json: string, inspect: (event: InspectionEvent) => void): Mirror {
  const state = parse(tabState, json, "tab state");
  const snapshot = state as unknown as Snapshot<unknown>;
  const mirror = createActor(tabMachine, { id, snapshot, inspect, input: state.context });
  // Without an observer, an actor's error would be an uncaught exception.
  mirror.subscribe({ error: () => {} });
  if (mirror.getSnapshot().status === "active") mirror.start();
  assertActive(mirror);
  return mirror;
}

export function applyEvent(mirror: Mirror, json: string): void {
  mirror.send(parse(tabEvent, json, "tab event"));
  assertActive(mirror);
}

function assertActive(mirror: Mirror): void {
  if (mirror.getSnapshot().status === "active") return;
  throw refusal(ErrorReason.INVALID_REQUEST, `tab ${mirror.id} is in no state that a tab can have`);
}

/** The error quotes nothing, because it may be logged. */
function parse<T>(schema: z.ZodType<T>, json: string, what: string): T {
  if (json.length > MAX_JSON_LENGTH) throw refusal(ErrorReason.LIMIT_EXCEEDED, `the ${what} is too large`);
  try {
    return schema.parse(JSON.parse(json));
  } catch {
    throw refusal(ErrorReason.INVALID_REQUEST, `malformed ${what}`);
  }
}
