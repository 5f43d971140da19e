import type { MessageInitShape } from "@bufbuild/protobuf";
import { errorMessage, errorReason, refusal } from "../../proto/errors.js";
import { type Express, expressly, type Take } from "../../proto/express.js";
import {
  HostService,
  type AttachRequestSchema as RelayedSchema,
} from "../../proto/gen/troupe/host/v1/host_pb.js";
import type {
  AttachInput,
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
export function attach(
  requests: Express<AttachRequest>,
  sessions: Sessions,
  tabs: Tabs,
  call: Call,
): Express<AttachResponse> {
  const caller = callerOf(call);
  const rest = requests[Symbol.asyncIterator]();

  async function* relay(
    start: AttachStart,
    record: SessionRecord,
    offer: Take<Relayed>,
  ): AsyncGenerator<Relayed> {
    /** Throws unless the input may be typed. */
    const admit = ({ data }: AttachInput): void => {
      requireWriting(caller);
      sessions.admitInput(record, holdsEnter(data));
    };
    // A refused input uses its number up, which a watcher must not do to whoever else has that client id.
    const value = caller.grant.readOnly ? { ...start, clientId: "" } : start;
    yield { request: { kind: { case: "start", value } }, cause: causeOf(caller) };
    requests.express?.((request) => {
      const { kind } = request;
      if (kind.case !== "input" || kind.value.attemptId || !value.clientId || !record.takesInput)
        return false;
      admit(kind.value);
      return offer({ request });
    });
    for (let next = await rest.next(); !next.done; next = await rest.next()) {
      const request = next.value;
      let relayed: Relayed = { request };
      if (request.kind.case === "viewport") fit(request.kind.value, caller);
      if (request.kind.case === "input") {
        const { sequence, attemptId } = request.kind.value;
        checkSequence(start.clientId, sequence);
        try {
          if (attemptId) await tabs.admitPaste({ tabId: start.tabId, attemptId, sessionId: start.sessionId });
          admit(request.kind.value);
        } catch (error) {
          relayed = { refusal: { sequence, reason: errorReason(error), message: errorMessage(error) } };
        }
      }
      yield relayed;
    }
  }

  return expressly(async function* (offer) {
    const first = await rest.next();
    if (first.done || first.value.kind.case !== "start") {
      throw refusal(ErrorReason.INVALID_REQUEST, "the first message of Attach is a start");
    }
    const start = first.value.kind.value;
    const record = findVisible(sessions, caller, start.sessionId);
    checkSequence(start.clientId, 0n);
    start.sessionId = record.session.id;
    fit(start.viewport, caller);
    const { transport } = await sessions.link.host();
    const relayed = expressly<Relayed>((pass) => relay(start, record, pass));
    const opened = await transport.stream(
      HostService.method.attach,
      call.signal,
      undefined,
      undefined,
      relayed,
    );
    const responses: Express<AttachResponse> = opened.message;
    responses.express?.(offer);
    yield* responses;
  });
}

/** A viewer's room is a fact, not a request: a watcher or one with no room never resizes, and a vast one gets the limit. */
function fit(viewport: Viewport | undefined, caller: Caller): void {
  const size = viewport?.size;
  if (!viewport || !size) return;
  if (size.cols === 0 || size.rows === 0 || caller.grant.readOnly) viewport.size = undefined;
  size.cols = Math.max(MIN_COLS, Math.min(size.cols, MAX_COLS));
  size.rows = Math.min(size.rows, MAX_ROWS);
}
