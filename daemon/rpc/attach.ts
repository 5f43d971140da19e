import type { MessageInitShape } from "@bufbuild/protobuf";
import { errorMessage, errorReason, refusal } from "../../proto/errors.js";
import type { AttachRequestSchema as RelayedSchema } from "../../proto/gen/troupe/host/v1/host_pb.js";
import type {
  AttachRequest,
  AttachResponse,
  AttachStart,
  Viewport,
} from "../../proto/gen/troupe/v1/attach_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { MAX_COLS, MAX_ROWS, MIN_COLS } from "../../proto/limits.js";
import type { Call } from "../../proto/tunnel/callee.js";
import { type Caller, callerOf, causeOf, requireWriting } from "../access/caller.js";
import type { SessionRecord } from "../sessions/session-record.js";
import type { Sessions } from "../sessions/sessions.js";
import type { Tabs } from "../tabs/tabs.js";
import { holdsEnter } from "../terminal/submitters.js";
import { findVisible } from "./guard.js";
import { checkSequence } from "./validate.js";

type Relayed = MessageInitShape<typeof RelayedSchema>;

/** Joins a viewer to the host. Its input passes the session's actor, and its pastes their tab's. */
export async function* attach(
  requests: AsyncIterable<AttachRequest>,
  sessions: Sessions,
  tabs: Tabs,
  call: Call,
): AsyncGenerator<AttachResponse> {
  const caller = callerOf(call);
  const rest = requests[Symbol.asyncIterator]();
  const first = await rest.next();
  if (first.done || first.value.kind.case !== "start") {
    throw refusal(ErrorReason.INVALID_REQUEST, "the first message of Attach is a start");
  }
  const start = first.value.kind.value;
  const record = findVisible(sessions, caller, start.sessionId);
  checkSequence(start.clientId, 0n);
  start.sessionId = record.session.id;
  fit(start.viewport, caller);
  const host = await sessions.link.host();
  yield* host.attach(relay(start, rest, record, sessions, tabs, caller), { signal: call.signal });
}

async function* relay(
  start: AttachStart,
  requests: AsyncIterator<AttachRequest>,
  record: SessionRecord,
  sessions: Sessions,
  tabs: Tabs,
  caller: Caller,
): AsyncGenerator<Relayed> {
  // A refused input uses its number up, which a watcher must not do to whoever else has that client id.
  const value = caller.grant.readOnly ? { ...start, clientId: "" } : start;
  yield { request: { kind: { case: "start", value } }, cause: causeOf(caller) };
  for (let next = await requests.next(); !next.done; next = await requests.next()) {
    const request = next.value;
    let relayed: Relayed = { request };
    if (request.kind.case === "viewport") fit(request.kind.value, caller);
    if (request.kind.case === "input") {
      const { sequence, attemptId, data } = request.kind.value;
      checkSequence(start.clientId, sequence);
      try {
        requireWriting(caller);
        if (attemptId) await tabs.admitPaste({ tabId: start.tabId, attemptId, sessionId: start.sessionId });
        sessions.admitInput(record, holdsEnter(data));
      } catch (error) {
        relayed = { refusal: { sequence, reason: errorReason(error), message: errorMessage(error) } };
      }
    }
    yield relayed;
  }
}

/** A viewer's room is a fact, not a request: a watcher or one with no room never resizes, and a vast one gets the limit. */
function fit(viewport: Viewport | undefined, caller: Caller): void {
  const size = viewport?.size;
  if (!viewport || !size) return;
  if (size.cols === 0 || size.rows === 0 || caller.grant.readOnly) viewport.size = undefined;
  size.cols = Math.max(MIN_COLS, Math.min(size.cols, MAX_COLS));
  size.rows = Math.min(size.rows, MAX_ROWS);
}
