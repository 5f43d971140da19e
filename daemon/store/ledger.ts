import { create } from "@bufbuild/protobuf";
import { type Timestamp, timestampFromMs, timestampMs } from "@bufbuild/protobuf/wkt";
import type { Statement } from "libsql";
import {
  type Record as LedgerRecord,
  Outcome,
  type RecordFilter,
  RecordKind,
  RecordSchema,
} from "../../proto/gen/troupe/v1/ledger_pb.js";
import { type Database, write } from "./database.js";

/** An id is the start time in milliseconds times this, plus a count, so a range of time is a range of ids. */
const IDS_PER_MS: number = 1000;
/** The text index holds runs of three characters, and cannot find fewer. */
const MIN_INDEXED_CHARS: number = 3;

export interface Row {
  readonly id: number;
  readonly revision: number;
  readonly kind: RecordKind;
  readonly author: string;
  readonly client: string;
  readonly reason: string;
  readonly request_id: string;
  readonly text: string;
  readonly session_id: string;
  readonly project_id: string;
  readonly directory: string;
  readonly worktree: string;
  readonly branch: string;
  readonly head: string;
  readonly started_at: number;
  readonly start_offset: number;
  readonly outcome: Outcome;
  readonly ended_at: number | null;
  readonly exit_code: number | null;
  readonly end_offset: number;
}

export type Ending = Pick<Row, "outcome" | "ended_at" | "exit_code" | "end_offset">;
export type NewRow = Omit<Row, "id" | "revision">;

/** How far a session's journal has been taken into the ledger. */
export interface Progress {
  readonly offset: number;
  /** Output before this offset is gone. */
  readonly retained_from: number;
  /** 1 once the session's end has been taken in. */
  readonly done: number;
}

export interface Page {
  readonly beforeId?: number;
  readonly afterRevision?: number;
  readonly limit: number;
}

const COLUMNS: readonly (keyof Row)[] = [
  ...(["id", "revision", "kind", "author", "client", "reason", "request_id", "text", "session_id"] as const),
  ...(["project_id", "directory", "worktree", "branch", "head", "started_at", "start_offset"] as const),
  ...(["outcome", "ended_at", "exit_code", "end_offset"] as const),
];

/** The ledger's tables. Each write takes the next revision, by which watchers follow. */
export class LedgerStore {
  revision: number;
  private readonly statements: Map<string, Statement> = new Map();

  constructor(private readonly database: Database) {
    this.revision =
      this.rows<{ last: number | null }>("SELECT max(revision) AS last FROM records", [])[0]?.last ?? 0;
  }

  atomically(work: () => void): void {
    write(this.database, work);
  }

  add(fields: NewRow): void {
    const first = fields.started_at * IDS_PER_MS;
    const query = "SELECT max(id) AS last FROM records WHERE id >= ? AND id < ?";
    const last = this.rows<{ last: number | null }>(query, [first, first + IDS_PER_MS])[0]?.last;
    const row: Row = { ...fields, id: last ? last + 1 : first, revision: ++this.revision };
    const insert = `INSERT INTO records (${COLUMNS.join()}) VALUES (${COLUMNS.map(() => "?").join()})`;
    this.prepared(insert).run(COLUMNS.map((column) => row[column]));
  }

  /** Ends the session's running record, if it has one. */
  endRunning(sessionId: string, { outcome, ended_at, exit_code, end_offset }: Ending): void {
    const update = `UPDATE records INDEXED BY records_running
      SET revision = ?, outcome = ?, ended_at = ?, exit_code = ?, end_offset = ?
      WHERE session_id = ? AND outcome = ${Outcome.RUNNING}`;
    const values = [this.revision + 1, outcome, ended_at, exit_code, end_offset, sessionId];
    if (this.prepared(update).run(values).changes > 0) this.revision++;
  }

  has(sessionId: string, kind: RecordKind): boolean {
    const query =
      "SELECT 1 FROM records INDEXED BY records_changes WHERE session_id = ? AND kind = ? AND kind > 2";
    return this.rows(query, [sessionId, kind]).length > 0;
  }

  get(id: number): Row | undefined {
    return this.rows<Row>("SELECT * FROM records WHERE id = ?", [id])[0];
  }

  /** The session's command or turn whose output starts at this offset. */
  startingAt(sessionId: string, offset: number): Row | undefined {
    const query = `SELECT * FROM records INDEXED BY records_session
      WHERE session_id = ? AND start_offset = ? AND kind <= ${RecordKind.TURN} ORDER BY id DESC LIMIT 1`;
    return this.rows<Row>(query, [sessionId, offset])[0];
  }

  /** Newest first; or, after a revision, in the order of their changes. Ids in the filter are whole. */
  select(filter: RecordFilter, { beforeId, afterRevision, limit }: Page): Row[] {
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
            indexed
              ? match
              : `EXISTS (SELECT 1 FROM records_text WHERE ${match} AND records_text.rowid = id)`,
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
    return this.rows<Row>(query, [...given.map(([, value]) => value), limit]);
  }

  /** The first two ids of the sessions or projects in the ledger that start with `prefix`, in a project if one is given. */
  idsStarting(column: "session_id" | "project_id", prefix: string, projectId: string): string[] {
    const edge = (which: string): string =>
      `SELECT ${which}(${column}) AS id FROM records WHERE ${column} >= ?1 AND ${column} < ?1 || '~' AND ?2 IN ('', project_id)`;
    const found = this.rows<{ id: string | null }>(`${edge("min")} UNION ${edge("max")}`, [
      prefix,
      projectId,
    ]);
    return found.flatMap(({ id }) => id ?? []);
  }

  /** The id below which records started before `oldestMs`, or are not among the newest `keep`. */
  cutoff(oldestMs: number, keep: number): number {
    const query = "SELECT id FROM records ORDER BY id DESC LIMIT 1 OFFSET CAST(? AS INTEGER)";
    // There are no more records than revisions, which mostly spares the walk.
    const [oldestKept] = this.revision > keep ? this.rows<{ id: number }>(query, [keep - 1]) : [];
    return Math.max(oldestMs * IDS_PER_MS, oldestKept?.id ?? 0);
  }

  /** Deletes up to `limit` records below an id, and returns whether there were any. */
  deleteBelow(id: number, limit: number): boolean {
    const doomed = "SELECT id FROM records WHERE id < ? ORDER BY id LIMIT CAST(? AS INTEGER)";
    return this.prepared(`DELETE FROM records WHERE id IN (${doomed})`).run([id, limit]).changes > 0;
  }

  allProgress(): Map<string, Progress> {
    const rows = this.rows<Progress & { session_id: string }>("SELECT * FROM ledger_progress", []);
    return new Map(rows.map((row) => [row.session_id, row]));
  }

  /** The row goes when its session's does. */
  setProgress(sessionId: string, { offset, retained_from, done }: Progress): void {
    this.prepared("INSERT OR REPLACE INTO ledger_progress VALUES (?, ?, ?, ?)").run([
      sessionId,
      offset,
      retained_from,
      done,
    ]);
  }

  private rows<T>(query: string, values: unknown[]): T[] {
    return this.prepared(query).all(values) as T[];
  }

  /** The queries have a bounded number of shapes. */
  private prepared(query: string): Statement {
    const statement = this.statements.get(query) ?? this.database.prepare(query);
    this.statements.set(query, statement);
    return statement;
  }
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

export function toRecord(row: Row, outputExpired: boolean): LedgerRecord {
  const { kind, author, client, reason, text, directory, worktree, branch, outcome } = row;
  return create(RecordSchema, {
    ...{ kind, text, directory, worktree, branch, outcome, outputExpired },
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
