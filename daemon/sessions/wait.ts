import { durationFromMs, durationMs } from "@bufbuild/protobuf/wkt";
import { refusal } from "../../proto/errors.js";
import { AgentState } from "../../proto/gen/troupe/v1/agent_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Event } from "../../proto/gen/troupe/v1/event_pb.js";
import { Profile, SessionState } from "../../proto/gen/troupe/v1/session_pb.js";
import type { WaitRequest } from "../../proto/gen/troupe/v1/session_service_pb.js";
import { KIB } from "../../proto/limits.js";
import { createPlainText } from "../terminal/plain-text.js";
import { MAX_TIMEOUT_MS, MIN_TIMEOUT_MS } from "../timeouts.js";
import type { Host } from "./host-link.js";
import { type Match, Pattern } from "./pattern.js";
import type { SessionRecord } from "./session-record.js";

/** How much earlier output a match may reach back into. */
const OVERLAP_CHARS: number = 64 * KIB;
/** A match that ends where an unfinished line does may be only a part of one, so it must stand this long. */
const SETTLE_MS: number = 10;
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
      return reachState(record, condition.value, signal);
    case "agentState":
      if (record.session.profile === Profile.TERMINAL)
        throw refusal(ErrorReason.NOT_AN_AGENT, `session ${sessionId} is a terminal, not an agent`);
      record.follow(await host.describe({ sessionId }, { signal }));
      while (record.session.agent?.state !== condition.value && !record.ended)
        await record.changes.next(signal);
      return record.ended ? undefined : {};
    default:
      throw refusal(
        ErrorReason.INVALID_REQUEST,
        "a wait needs one of text, output, idle, exit, state and agent_state",
      );
  }
}

/** A session passes through its states in the order of their numbers. */
async function reachState(
  record: SessionRecord,
  wanted: SessionState,
  signal: AbortSignal,
): Promise<Met | undefined> {
  const { session } = record;
  if (wanted === SessionState.UNSPECIFIED)
    throw refusal(ErrorReason.INVALID_REQUEST, "state must name a state");
  while (session.state < wanted && !record.ended) await record.changes.next(signal);
  if (session.state === wanted) return {};
  if (record.ended) return undefined;
  const [now, past] = [session.state, wanted].map((state) => SessionState[state]?.toLowerCase());
  throw refusal(ErrorReason.SESSION_LIVE, `session ${session.id} is ${now}, and will not be ${past} again`);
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
  /** A match that ends where an unfinished line does, and how far before that end it starts. */
  let tentative: { readonly met: Met; readonly length: number } | undefined;
  let offset = since;
  for (;;) {
    const next = events.next();
    if (tentative && (await staysQuiet(host, sessionId, offset, next))) return tentative.met;
    const step = await next;
    if (step.done) return tentative?.met;
    const { kind, nextOffset } = step.value.event as Event;
    const more = kind.case === "output" ? plain.push(kind.value) : "";
    offset = nextOffset;
    if (more === "") continue;
    if (text.length > OVERLAP_CHARS) {
      // The first character stays as context only, so that ^ does not match at the cut.
      text = text.slice(-OVERLAP_CHARS - 1);
      from = 1;
    }
    text += more;
    const match = await pattern.search(text, from);
    const length = match?.texts[0]?.length ?? 0;
    // One that has only grown would otherwise wait for as long as the line does.
    const grown = tentative !== undefined && length === tentative.length + more.length;
    if (match && (match.end < text.length || text.endsWith("\n") || grown)) return toMet(match, offset);
    tentative = match ? { met: toMet(match, offset), length } : undefined;
  }
}

/** Whether the output rests at `offset` for a moment, before `next` comes. */
async function staysQuiet(
  host: Host,
  sessionId: string,
  offset: bigint,
  next: Promise<unknown>,
): Promise<boolean> {
  const condition = { case: "idle", value: durationFromMs(SETTLE_MS) } as const;
  // `next` fails when the wait is given up, so the call ends then too.
  const over = new AbortController();
  const quiet = host.awaitIdle({ sessionId, condition }, over).then((end) => end.offset === offset);
  return Promise.race([next.then(() => false), quiet]).finally(() => over.abort(null));
}

function toMet({ texts: [match, ...groups] }: Match, offset: bigint): Met {
  return { match, groups, offset };
}

function describe({ condition }: WaitRequest): string {
  if (condition.case === "text") return `a screen that matches /${condition.value}/`;
  if (condition.case === "output") return `output that matches /${condition.value}/`;
  if (condition.case === "idle") return `${durationMs(condition.value)} ms without output`;
  if (condition.case === "agentState") return `the state ${AgentState[condition.value]?.toLowerCase()}`;
  return condition.case === "state" ? `the state ${SessionState[condition.value]?.toLowerCase()}` : "its end";
}
