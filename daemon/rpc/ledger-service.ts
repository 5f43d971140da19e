import { create } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import {
  type Record as LedgerRecord,
  LedgerService,
  type RecordFilter,
  RecordFilterSchema,
  RecordKind,
  RecordSchema,
} from "../../proto/gen/troupe/v1/ledger_pb.js";
import { MAX_REASON_CHARS, MIB } from "../../proto/limits.js";
import { type Call, type Route, routesOf } from "../../proto/tunnel/callee.js";
import { callerOf, grantedId, requireSession, seesSession } from "../access/caller.js";
import type { Ledger } from "../ledger/ledger.js";
import type { Scribe } from "../ledger/scribe.js";
import { bearers } from "../sessions/find-session.js";
import type { Sessions } from "../sessions/sessions.js";
import type { Row } from "../store/ledger.js";
import { findVisible } from "./guard.js";

const DEFAULT_PAGE: number = 100;
const MAX_PAGE: number = 1000;
/** With three bytes a character, a page stays under the 4 MB that gRPC clients take by default. */
const MAX_PAGE_CHARS: number = MIB;

export function ledgerRoutes(
  { store, changes, backlog }: Ledger,
  scribe: Scribe,
  sessions: Sessions,
): Route[] {
  function describe(row: Row): LedgerRecord {
    const hasOutput = row.kind === RecordKind.COMMAND || row.kind === RecordKind.TURN;
    return toRecord(row, hasOutput && scribe.hasExpired(row.session_id, row.start_offset));
  }

  /** A prefix that fits nothing yet is kept, and finds nothing. */
  function wholeId(column: "session_id" | "project_id", prefix: string, within: string): string {
    if (!prefix) return "";
    const [first = prefix, second] = store.idsStarting(column, prefix, within);
    if (second)
      throw refusal(ErrorReason.AMBIGUOUS_ID, `${JSON.stringify(prefix)} starts ${first} and ${second}`);
    return first;
  }

  /** The filter with whole ids, narrowed to what the caller may see. */
  function narrow(filter: RecordFilter | undefined, call: Call): RecordFilter {
    const asked = filter ?? create(RecordFilterSchema);
    const caller = callerOf(call);
    if (asked.text.length > MAX_REASON_CHARS || asked.text.includes("\0")) {
      throw refusal(
        ErrorReason.INVALID_REQUEST,
        `the text to find has at most ${MAX_REASON_CHARS} characters, and no NUL`,
      );
    }
    // The ledger outlasts sessions, so only a name is looked up among them.
    const visible = asked.sessionId
      ? sessions.list().filter(({ session }) => seesSession(caller, session))
      : [];
    const named = bearers(visible, asked.sessionId).length > 0;
    const sessionId = named ? findVisible(sessions, caller, asked.sessionId).session.id : asked.sessionId;
    return {
      ...asked,
      sessionId:
        grantedId(caller, "sessionId", sessionId) || wholeId("session_id", sessionId, caller.grant.projectId),
      projectId:
        grantedId(caller, "projectId", asked.projectId) || wholeId("project_id", asked.projectId, ""),
    };
  }

  return routesOf(LedgerService, {
    listRecords: async ({ filter, pageSize, pageToken }, call) => {
      if (!/^\d{0,16}$/.test(pageToken))
        throw refusal(ErrorReason.INVALID_REQUEST, "the page_token is malformed");
      if (!pageToken) await scribe.catchUp();
      const size = Math.min(pageSize || DEFAULT_PAGE, MAX_PAGE);
      const rows = store.select(narrow(filter, call), {
        beforeId: pageToken ? Number(pageToken) : undefined,
        limit: size + 1,
      });
      const page = fitting(rows.slice(0, size));
      const nextPageToken = rows.length > page.length ? String(page.at(-1)?.id) : "";
      return {
        records: page.map(describe),
        nextPageToken,
        revision: BigInt(store.revision),
        writeFailure: backlog.failure,
      };
    },

    getRecord: async ({ recordId }, call) => {
      await scribe.catchUp();
      const row = store.get(Number(recordId));
      if (!row) throw refusal(ErrorReason.RECORD_NOT_FOUND, `the ledger has no record ${recordId}`);
      requireSession(callerOf(call), { id: row.session_id, projectId: row.project_id });
      return { record: describe(row) };
    },

    watchRecords: async function* ({ filter, sinceRevision }, call) {
      const narrowed = narrow(filter, call);
      let revision = Math.min(Number(sinceRevision ?? store.revision), store.revision);
      for (let first = true; ; first = false) {
        const rows = store.select(narrowed, { afterRevision: revision, limit: DEFAULT_PAGE + 1 });
        const page = fitting(rows.slice(0, DEFAULT_PAGE));
        revision = rows.length > page.length ? (page.at(-1) as Row).revision : store.revision;
        if (first || page.length > 0) yield { records: page.map(describe), revision: BigInt(revision) };
        if (revision >= store.revision) await changes.next(call.signal);
      }
    },
  });
}

/** The rows that fit in one response, and always the first. */
function fitting(rows: Row[]): Row[] {
  let chars = 0;
  return rows.filter(({ text, reason, directory, worktree }, index) => {
    chars += text.length + reason.length + directory.length + worktree.length;
    return index === 0 || chars <= MAX_PAGE_CHARS;
  });
}

function toRecord(row: Row, outputExpired: boolean): LedgerRecord {
  const { kind, author, client, reason, text, directory, worktree, branch, outcome } = row;
  return create(RecordSchema, {
    kind,
    text,
    directory,
    worktree,
    branch,
    outcome,
    outputExpired,
    id: BigInt(row.id),
    cause: { author, client, reason, requestId: row.request_id },
    sessionId: row.session_id,
    projectId: row.project_id,
    commit: row.head,
    startTime: timestampFromMs(row.started_at),
    endTime: row.ended_at === null ? undefined : timestampFromMs(row.ended_at),
    exitCode: row.exit_code ?? undefined,
    startOffset: BigInt(row.start_offset),
    endOffset: BigInt(row.end_offset),
  });
}
