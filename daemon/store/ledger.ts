import type { Statement } from "libsql";
import { Outcome, type RecordFilter, RecordKind } from "../../proto/gen/troupe/v1/ledger_pb.js";
import { type Database, write } from "./database.js";
import { IDS_PER_MS, type Page, queryFor } from "./ledger-query.js";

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

const COLUMNS: readonly (keyof Row)[] = [
  "id",
  "revision",
  "kind",
  "author",
  "client",
  "reason",
  "request_id",
  "text",
  "session_id",
  "project_id",
  "directory",
  "worktree",
  "branch",
  "head",
  "started_at",
  "start_offset",
  "outcome",
  "ended_at",
  "exit_code",
  "end_offset",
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
    const row: Row = { ...fields, id: this.freeId(fields.started_at), revision: ++this.revision };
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

  /** Whether this change to a worktree has its record. */
  hasLike({ kind, started_at, directory, text }: NewRow): boolean {
    const query = `SELECT 1 FROM records INDEXED BY records_kind
      WHERE kind = ? AND id >= ? AND started_at = ? AND directory = ? AND text = ?`;
    return this.rows(query, [kind, started_at * IDS_PER_MS, started_at, directory, text]).length > 0;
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
  select(filter: RecordFilter, page: Page): Row[] {
    return this.rows<Row>(...queryFor(filter, page));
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

  /** A millisecond's ids can run out, as when a shutdown stops every session at once. Then the next one's are taken. */
  private freeId(timeMs: number): number {
    const query = "SELECT max(id) AS last FROM records WHERE id >= ? AND id < ?";
    for (let first = timeMs * IDS_PER_MS; ; first += IDS_PER_MS) {
      const last = this.rows<{ last: number | null }>(query, [first, first + IDS_PER_MS])[0]?.last;
      const id = last ? last + 1 : first;
      if (id < first + IDS_PER_MS) return id;
    }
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
