import { type Timestamp, timestampMs } from "@bufbuild/protobuf/wkt";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { RecordKind } from "../../proto/gen/troupe/v1/ledger_pb.js";
import { MAX_LIVE_SESSIONS, MIB } from "../../proto/limits.js";
import { causeOf, OWNER } from "../access/caller.js";
import type { Config } from "../config.js";
import { type Ledger, ofSession } from "../ledger/ledger.js";
import type { Log } from "../log.js";
import type { SessionRecord } from "./session-record.js";
import type { Sessions } from "./sessions.js";

const DAY_MS: number = 24 * 3_600_000;
const SWEEP_EVERY_MS: number = 3_600_000;

/** Removes the ended sessions that are too old, and the oldest ones while all journals together are too large. */
export class Retention {
  /** Each session's size when it was last looked at. */
  private readonly sizes: WeakMap<SessionRecord, bigint> = new WeakMap();
  private sweeping: Promise<void> = Promise.resolve();
  private queued: boolean = false;

  constructor(
    private readonly sessions: Sessions,
    private readonly limits: Config["journal"],
    private readonly ledger: Ledger,
    private readonly log: Log,
    lifetime: AbortSignal,
  ) {
    sessions.changes.listen((record) => this.notice(record), lifetime);
    const timer = setInterval(() => this.schedule(), SWEEP_EVERY_MS).unref();
    lifetime.addEventListener("abort", () => clearInterval(timer));
    this.schedule();
  }

  /** Throws if the live sessions leave no room for another, not counting one that it replaces. */
  requireRoom(replaced?: SessionRecord): void {
    const live = this.sessions.list().filter((record) => !record.ended && record !== replaced);
    if (live.length >= MAX_LIVE_SESSIONS) {
      throw refusal(
        ErrorReason.LIMIT_EXCEEDED,
        `at most ${MAX_LIVE_SESSIONS} sessions run at once. Stop one first`,
      );
    }
    if (!this.exceeds(live)) return;
    const advice = "Remove one, or raise total_mb under [journal] in config.toml and restart the daemon";
    throw refusal(
      ErrorReason.LIMIT_EXCEEDED,
      `the live sessions' journals take over ${this.limits.totalMb} MiB. ${advice}`,
    );
  }

  private exceeds(records: readonly SessionRecord[]): boolean {
    return (
      records.reduce((sum, { session }) => sum + Number(session.storedBytes), 0) > this.limits.totalMb * MIB
    );
  }

  private notice(record: SessionRecord): void {
    if (record.session.storedBytes > (this.sizes.get(record) ?? 0n)) this.schedule();
    this.sizes.set(record, record.session.storedBytes);
  }

  private schedule(): void {
    if (this.queued) return;
    this.queued = true;
    this.sweeping = this.sweeping.then(() => this.sweep());
  }

  private async sweep(): Promise<void> {
    this.queued = false;
    const { endedDays, totalMb } = this.limits;
    const endOf = ({ session }: SessionRecord): number =>
      timestampMs((session.endTime ?? session.createTime) as Timestamp);
    const ended = this.sessions.list().filter((record) => record.ended);
    for (const record of ended.sort((a, b) => endOf(a) - endOf(b))) {
      const old = Date.now() - endOf(record) > endedDays * DAY_MS;
      if (!old && !this.exceeds(this.sessions.list())) return;
      if (record.removed) continue;
      try {
        await this.sessions.remove(record, false);
      } catch (err) {
        this.log.warn({ sessionId: record.session.id, err }, "an old session could not be removed");
        continue;
      }
      const reason = old ? `it ended over ${endedDays} days ago` : `the journals took over ${totalMb} MiB`;
      const cause = causeOf({ ...OWNER, client: "retention" }, { reason });
      this.ledger.add({ ...ofSession(RecordKind.REMOVE, record.session), cause, time: Date.now() });
    }
  }
}
