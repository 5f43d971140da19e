import type { DescMethod, DescMethodUnary, MessageShape } from "@bufbuild/protobuf";
import { type Timestamp, timestampMs } from "@bufbuild/protobuf/wkt";
import { DaemonService } from "../../proto/gen/troupe/v1/daemon_pb.js";
import { RecordKind } from "../../proto/gen/troupe/v1/ledger_pb.js";
import { type Session, SessionState } from "../../proto/gen/troupe/v1/session_pb.js";
import { SessionService } from "../../proto/gen/troupe/v1/session_service_pb.js";
import type { Call, Route } from "../../proto/tunnel/callee.js";
import { callerOf, causeOf } from "../access/caller.js";
import { type Deed, type Ledger, ofSession } from "../ledger/ledger.js";
import type { Sessions } from "../sessions/sessions.js";

type Change = Omit<Deed, "cause" | "time"> & { readonly time?: number };

/** Runs a handler, and passes `record` each change that it makes. */
type Auditor<M extends DescMethodUnary> = (
  request: MessageShape<M["input"]>,
  run: () => Promise<MessageShape<M["output"]>>,
  record: (change: Change) => void,
) => Promise<MessageShape<M["output"]>>;

/** Records in the ledger what the methods that change sessions did. A refusal changes nothing. */
export function auditRoutes(routes: readonly Route[], ledger: Ledger, sessions: Sessions): Route[] {
  const auditors = new Map<DescMethod, Auditor<DescMethodUnary>>();
  const audit = <M extends DescMethodUnary>(method: M, auditor: Auditor<M>): unknown =>
    auditors.set(method, auditor as unknown as Auditor<DescMethodUnary>);

  audit(SessionService.method.createSession, async (_request, run, record) => {
    const response = await run();
    record(ofStart(RecordKind.CREATE, response.session as Session));
    return response;
  });
  audit(SessionService.method.restartSession, async ({ sessionId }, run, record) => {
    const { ended, session } = sessions.find(sessionId);
    const response = await run().finally(() => {
      if (!ended && (session.exit?.stopped || session.state === SessionState.STOPPING))
        record(ofSession(RecordKind.STOP, session));
    });
    record(ofStart(RecordKind.RESTART, response.session as Session));
    return response;
  });
  audit(SessionService.method.stopSession, ({ sessionId }, run, record) => {
    const found = sessions.find(sessionId);
    const before = found.session.state;
    const stopped = run();
    // Now, since the host completes a Stop even if the daemon dies during the grace period.
    if (found.session.state !== before) record(ofSession(RecordKind.STOP, found.session));
    return stopped;
  });
  audit(SessionService.method.removeSession, async ({ sessionId }, run, record) => {
    const { session } = sessions.find(sessionId);
    const response = await run();
    record(ofSession(RecordKind.REMOVE, session));
    return response;
  });
  audit(DaemonService.method.shutdown, async ({ keepSessions }, run, record) => {
    for (const { ended, session } of keepSessions ? [] : sessions.list())
      if (!ended) record(ofSession(RecordKind.STOP, session));
    await ledger.backlog.flush();
    return { ...(await run()), ledgerFailure: ledger.backlog.failure };
  });

  return routes.map(({ method, handler }) => {
    const auditor = auditors.get(method);
    if (!auditor) return { method, handler };
    const audited = (request: never, call: Call): unknown => {
      const cause = causeOf(callerOf(call), request);
      const time = Date.now();
      const record = (change: Change): void => ledger.add({ time, ...change, cause });
      return auditor(request, async () => handler(request, call) as never, record);
    };
    return { method, handler: audited };
  });
}

function ofStart(kind: RecordKind, session: Session): Change {
  const change = ofSession(kind, session);
  const text = session.replaces ? `${change.text}, in place of ${session.replaces}` : change.text;
  return { ...change, text, directory: session.cwd, time: timestampMs(session.createTime as Timestamp) };
}
