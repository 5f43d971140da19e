// Plans the search of the ledger: which index to walk, and with which conditions.

import { type Timestamp, timestampMs } from "@bufbuild/protobuf/wkt";
import { Outcome, type RecordFilter, RecordKind } from "../../proto/gen/troupe/v1/ledger_pb.js";

/** An id is the start time in milliseconds times this, plus a count, so a range of time is a range of ids. */
export const IDS_PER_MS: number = 1000;
/** The text index holds runs of three characters, and cannot find fewer. */
const MIN_INDEXED_CHARS: number = 3;

export interface Page {
  readonly beforeId?: number;
  readonly afterRevision?: number;
  readonly limit: number;
}

export function queryFor(
  filter: RecordFilter,
  { beforeId, afterRevision, limit }: Page,
): [sql: string, values: unknown[]] {
  // Few records are of one session, fail or are of a rare kind, and reading those is quicker than walking a common word's.
  const few =
    (filter.sessionId || filter.failed || filter.kind > RecordKind.COMMAND) && /^[ -~]*$/.test(filter.text);
  const matched = [...filter.text].length >= MIN_INDEXED_CHARS && !few;
  const indexed = matched && afterRevision === undefined;
  const match = "records_text MATCH ?";
  const id = indexed ? "records_text.rowid" : "id";
  const span = (edge: string): [string, unknown] => [
    `${id} ${edge === "min" ? ">=" : "<="} (SELECT ${edge}(id) FROM records WHERE session_id = ?)`,
    (indexed && filter.sessionId) || undefined,
  ];
  const idAt = (time: Timestamp | undefined): number | undefined => time && timestampMs(time) * IDS_PER_MS;
  const conditions: [string, unknown][] = [
    ["session_id = ?", filter.sessionId || undefined],
    ["project_id = ?", filter.projectId || undefined],
    ["author = ?", filter.author || undefined],
    ["kind = ?", filter.kind || undefined],
    [`${id} >= CAST(? AS INTEGER)`, idAt(filter.since)],
    [`${id} < CAST(? AS INTEGER)`, Math.min(idAt(filter.until) ?? 2 ** 53, beforeId ?? 2 ** 53)],
    span("min"),
    span("max"),
    ["revision > ?", afterRevision],
    matched
      ? [
          indexed ? match : `EXISTS (SELECT 1 FROM records_text WHERE ${match} AND records_text.rowid = id)`,
          `"${filter.text.replaceAll('"', '""')}"`,
        ]
      : ["instr(lower(records.text || char(10) || records.reason), lower(?))", filter.text || undefined],
  ];
  const given = conditions.filter(([, value]) => value !== undefined);
  const where = [...given.map(([sql]) => sql), ...(filter.failed ? [`outcome >= ${Outcome.FAILED}`] : [])];
  const from = indexed
    ? "records_text CROSS JOIN records ON id = records_text.rowid"
    : `records ${indexFor(filter, afterRevision)}`;
  const order = afterRevision === undefined ? `${id} DESC` : "revision";
  const query = `SELECT records.* FROM ${from} WHERE ${where.join(" AND ")} ORDER BY ${order} LIMIT CAST(? AS INTEGER)`;
  return [query, [...given.map(([, value]) => value), limit]];
}

/** The index that is likely to be the most selective. SQLite has no statistics to choose by. */
function indexFor(filter: RecordFilter, afterRevision: number | undefined): string {
  const choices: [unknown, string][] = [
    [afterRevision !== undefined, "revision"],
    [filter.sessionId, "session"],
    [filter.kind > RecordKind.COMMAND, "kind"],
    [filter.failed, "failed"],
    [filter.author, "author"],
    [filter.projectId, "project"],
  ];
  const name = choices.find(([applies]) => applies)?.[1];
  return name ? `INDEXED BY records_${name}` : "NOT INDEXED";
}
