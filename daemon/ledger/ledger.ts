import { setImmediate } from "node:timers/promises";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Cause } from "../../proto/gen/troupe/v1/event_pb.js";
import { Outcome, type RecordKind } from "../../proto/gen/troupe/v1/ledger_pb.js";
import type { Session } from "../../proto/gen/troupe/v1/session_pb.js";
import { KIB } from "../../proto/limits.js";
import { startOf } from "../../proto/text.js";
import { Changes } from "../changes.js";
import { type Head, headAround } from "../projects/heads.js";
import type { Backlog } from "../store/backlog.js";
import type { LedgerStore, NewRow } from "../store/ledger.js";

const DAY_MS: number = 24 * 3_600_000;
/** About 1 GB with their indexes. */
const MAX_RECORDS: number = 2_000_000;
const PRUNE_EVERY_MS: number = 3_600_000;
const PRUNE_BATCH: number = 100;
const MAX_TEXT_CHARS: number = 128 * KIB;

/** Something that started. */
export interface Deed {
  readonly kind: RecordKind;
  readonly cause: Cause | undefined;
  readonly text: string;
  readonly sessionId: string;
  readonly projectId: string;
  readonly directory: string;
  readonly time: number;
  /** Set for a command or a turn, which runs until it is ended. Anything else has succeeded by now. */
  readonly startOffset?: number;
  /** Absent means what `directory` has checked out now. */
  readonly head?: Head;
}

/** A change to a session. */
export function ofSession(
  kind: RecordKind,
  { id, projectId, currentDirectory, command, provider, program }: Session,
): Omit<Deed, "cause" | "time"> {
  return {
    kind,
    text: command.join(" ") || provider || program,
    sessionId: id,
    projectId,
    directory: currentDirectory,
  };
}

/** Writes the audit trail, and keeps it within its retention. */
export class Ledger {
  readonly changes: Changes = new Changes();

  constructor(
    readonly store: LedgerStore,
    readonly backlog: Backlog,
    private readonly retentionDays: number,
    private readonly lifetime: AbortSignal,
  ) {
    const timer = setInterval(() => void this.prune(), PRUNE_EVERY_MS).unref();
    lifetime.addEventListener("abort", () => clearInterval(timer));
    void this.prune();
  }

  /** Makes `work`'s writes together, now or once the database takes them, and tells watchers. See `Backlog.add`. */
  write(work: () => void, rows: readonly NewRow[] = [], key?: string): void {
    if (this.lifetime.aborted) return;
    const chars = rows.reduce((sum, { text, reason }) => sum + text.length + reason.length, 0);
    const commit = (): void => {
      this.store.atomically(work);
      this.changes.notify();
    };
    this.backlog.add(commit, chars, key);
  }

  /** Records a change, once however often it is told. Each kind happens to a session once. */
  add(deed: Deed): void {
    const { sessionId, kind, time, text } = deed;
    const row = rowOf(deed);
    const work = (): void => {
      if (!(sessionId ? this.store.has(sessionId, kind) : this.store.hasLike(row))) this.store.add(row);
    };
    this.write(work, [row], `${kind}/${sessionId || `${time}/${deed.directory}/${text}`}`);
  }

  /** Throws if no more records can wait for the database. */
  requireRoom(): void {
    if (!this.backlog.full) return;
    throw refusal(
      ErrorReason.LIMIT_EXCEEDED,
      `the ledger cannot be written (${this.backlog.failure}), and no more records can wait. Make room on the state folder's disk`,
    );
  }

  private async prune(): Promise<void> {
    let cutoff: number | undefined;
    for (let more = true; more && !this.backlog.failure; await setImmediate()) {
      more = false;
      this.write(() => {
        cutoff ??= this.store.cutoff(Date.now() - this.retentionDays * DAY_MS, MAX_RECORDS);
        more = this.store.deleteBelow(cutoff, PRUNE_BATCH);
      });
    }
  }
}

/** A deed as it stands now, however much later it is written. */
export function rowOf({
  kind,
  cause,
  text,
  sessionId,
  projectId,
  directory,
  time,
  startOffset,
  head,
}: Deed): NewRow {
  const runs = startOffset !== undefined;
  return {
    ...(head ?? headAround(directory)),
    kind,
    author: cause?.author ?? "",
    client: cause?.client ?? "",
    reason: cause?.reason ?? "",
    request_id: cause?.requestId ?? "",
    // The store would cut it at a NUL.
    text: startOf(text, MAX_TEXT_CHARS).replaceAll("\0", "␀"),
    session_id: sessionId,
    project_id: projectId,
    directory,
    started_at: time,
    start_offset: startOffset ?? 0,
    outcome: runs ? Outcome.RUNNING : Outcome.SUCCEEDED,
    ended_at: runs ? null : Date.now(),
    exit_code: null,
    end_offset: 0,
  };
}
