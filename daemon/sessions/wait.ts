import { setTimeout as delay } from "node:timers/promises";
import { durationMs } from "@bufbuild/protobuf/wkt";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { SessionState } from "../../proto/gen/troupe/v1/session_pb.js";
import type { WaitRequest } from "../../proto/gen/troupe/v1/session_service_pb.js";
import { KIB } from "../../proto/limits.js";
import { createPlainText } from "../terminal/plain-text.js";
import type { Host } from "./host-link.js";
import { type Match, Pattern } from "./pattern.js";
import type { SessionRecord } from "./session-record.js";

/** How much earlier output a match may reach back into. */
const OVERLAP_CHARS: number = 64 * KIB;
/** A match that ends where an unfinished line does may be only a part of one, so it must stand this long. */
const SETTLE_MS: number = 10;
/** Even a timeout of zero leaves time for one look. */
const MIN_TIMEOUT_MS: number = 50;
/** A longer timer overflows and fires at once. */
const MAX_TIMEOUT_MS: number = 2 ** 31 - 1;

export interface Met {
  readonly match?: string;
  readonly groups?: string[];
  readonly offset?: bigint;
}

/** Resolves once the request's condition holds. */
export async function waitFor(
  request: WaitRequest,
  record: SessionRecord,
  host: Host,
  call: AbortSignal,
): Promise<Met> {
  const controller = new AbortController();
  const { signal } = controller;
  call.throwIfAborted();
  call.addEventListener("abort", () => controller.abort(call.reason), { once: true });
  const ms = request.timeout ? durationMs(request.timeout) : Number.POSITIVE_INFINITY;
  const expire = (): void =>
    controller.abort(
      refusal(ErrorReason.WAIT_TIMED_OUT, `timed out after ${ms / 1000} s, waiting for ${describe(request)}`),
    );
  const timer = ms > MAX_TIMEOUT_MS ? undefined : setTimeout(expire, Math.max(ms, MIN_TIMEOUT_MS));
  try {
    const met = await meet({ ...request, sessionId: record.session.id }, record, host, signal);
    if (met) return met;
    throw refusal(
      ErrorReason.SESSION_ENDED,
      `session ${record.session.id} ended without ${describe(request)}`,
    );
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    clearTimeout(timer);
    controller.abort(null);
  }
}

/** Resolves with nothing if the condition no longer can hold. */
async function meet(
  request: WaitRequest,
  record: SessionRecord,
  host: Host,
  signal: AbortSignal,
): Promise<Met | undefined> {
  const { sessionId, condition } = request;
  switch (condition.case) {
    case "text": {
      const pattern = new Pattern(condition.value, signal);
      for await (const { lines, offset } of host.watchScreen({ sessionId, joinWrapped: true }, { signal })) {
        const match = await pattern.search(lines.join("\n"));
        if (match) return toMet(match, offset);
      }
      return undefined;
    }
    case "output":
      return searchOutput(new Pattern(condition.value, signal), request, host, signal);
    case "idle":
      return { offset: (await host.awaitIdle(request, { signal })).offset };
    case "exit":
      while (!record.ended) await record.changes.next(signal);
      return {};
    case "state":
      while (record.session.state !== condition.value && !record.ended) await record.changes.next(signal);
      return record.session.state === condition.value ? {} : undefined;
    default:
      throw refusal(ErrorReason.INVALID_REQUEST, "a wait needs one of text, output, idle, exit and state");
  }
}

async function searchOutput(
  pattern: Pattern,
  { sessionId, since }: WaitRequest,
  host: Host,
  signal: AbortSignal,
): Promise<Met | undefined> {
  const events = host.streamEvents({ sessionId, since }, { signal })[Symbol.asyncIterator]();
  const plain = createPlainText();
  let text = "";
  let from = 0;
  let tentative: Met | undefined;
  for (;;) {
    const next = events.next();
    const step = await (tentative ? Promise.race([next, delay(SETTLE_MS)]) : next);
    if (!step || step.done) return tentative;
    const { event } = step.value;
    const more = event?.kind.case === "output" ? plain.push(event.kind.value) : "";
    if (more === "") {
      if (tentative && event?.kind.case !== "output") return tentative;
      continue;
    }
    if (text.length > OVERLAP_CHARS) {
      // The first character stays as context only, so that ^ does not match at the cut.
      text = text.slice(-OVERLAP_CHARS - 1);
      from = 1;
    }
    text += more;
    const match = await pattern.search(text, from);
    const met = match ? toMet(match, event?.nextOffset) : undefined;
    if (match && (match.end < text.length || text.endsWith("\n") || tentative)) return met;
    tentative = met;
  }
}

function toMet({ texts: [match, ...groups] }: Match, offset: bigint | undefined): Met {
  return { match, groups, offset };
}

function describe({ condition }: WaitRequest): string {
  if (condition.case === "text") return `a screen that matches /${condition.value}/`;
  if (condition.case === "output") return `output that matches /${condition.value}/`;
  if (condition.case === "idle") return `${durationMs(condition.value)} ms without output`;
  return condition.case === "state" ? `the state ${SessionState[condition.value]?.toLowerCase()}` : "its end";
}
