import { type Timestamp, timestampMs } from "@bufbuild/protobuf/wkt";
import { TurnOutcome } from "../../proto/gen/troupe/v1/agent_pb.js";
import { type Event, MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";
import { Outcome, RecordKind } from "../../proto/gen/troupe/v1/ledger_pb.js";
import type { Session } from "../../proto/gen/troupe/v1/session_pb.js";
import type { Log } from "../log.js";
import type { SessionRecord } from "../sessions/session-record.js";
import type { Sessions } from "../sessions/sessions.js";
import type { Ending, NewRow, Progress } from "../store/ledger.js";
import { type Deed, type Ledger, rowOf } from "./ledger.js";
import { StartingPoints } from "./starting-points.js";

const TURN_OUTCOMES: Partial<Record<TurnOutcome, Outcome>> = {
  [TurnOutcome.COMPLETED]: Outcome.SUCCEEDED,
  [TurnOutcome.FAILED]: Outcome.FAILED,
};
const START: Progress = { offset: 0, retained_from: 0, done: 0 };

/** A record starts, or the session's running one ends. */
type Step = NewRow | Ending;

/**
 * Takes commands and turns from the host into the ledger, each exactly once: the host
 * keeps them until they are read, and how far that is, is stored with the records.
 */
export class Scribe {
  private readonly progress: Map<string, Progress>;
  private readonly points: WeakMap<Session, StartingPoints> = new WeakMap();
  /** The latest reading of each session that is being read. */
  private readonly readings: Map<string, { readonly done: Promise<void>; begun: boolean }> = new Map();

  constructor(
    private readonly ledger: Ledger,
    private readonly sessions: Sessions,
    private readonly log: Log,
    lifetime: AbortSignal,
  ) {
    this.progress = ledger.store.allProgress();
    sessions.changes.listen((record) => this.notice(record), lifetime);
    sessions.submitting.listen(
      ({ session }) => this.pointsOf(session).look(session.currentDirectory),
      lifetime,
    );
    sessions.beforeRemoval = async (record) => {
      await this.read(record);
      if (!this.progress.get(record.session.id)?.done) ledger.requireRoom();
    };
    this.noticeEnded();
  }

  /** Whether any of a session's output from `offset` on is gone. */
  hasExpired(sessionId: string, offset: number): boolean {
    return offset < (this.progress.get(sessionId)?.retained_from ?? Number.POSITIVE_INFINITY);
  }

  /** Resolves once the ledger has all that happened before this call, or the database takes no more. */
  async catchUp(): Promise<void> {
    await this.ledger.backlog.flush();
    if (this.sessions.list().some(({ ended }) => !ended)) {
      const { ends } = await (await this.sessions.link.host()).listActivity({});
      for (const record of this.sessions.list()) {
        const { id } = record.session;
        // One that the host does not list has just ended, or is just starting.
        const end = ends[id] ?? (record.session.pid ? Number.POSITIVE_INFINITY : 0);
        if (!record.ended && end > (this.progress.get(id) ?? START).offset) void this.read(record);
      }
    }
    this.noticeEnded();
    await Promise.all([...this.readings.values()].map(({ done }) => done));
  }

  /** An ended session changes no more, so nothing else repeats a reading of it that failed. */
  private noticeEnded(): void {
    for (const record of this.sessions.list()) if (record.ended) this.notice(record);
  }

  private notice(record: SessionRecord): void {
    const { offset, retained_from, done } = this.progress.get(record.session.id) ?? START;
    const behind = record.ended ? !done : record.activityEnd > offset || record.retainedFrom > retained_from;
    if (record.removed) this.forget(record.session, behind);
    else if (behind) void this.read(record);
  }

  /** How a command ended can no longer be known, if its session's files went `unread`. */
  private forget({ id }: Session, unread: boolean): void {
    this.progress.delete(id);
    const ending = { outcome: Outcome.CUT_SHORT, exit_code: null, ended_at: Date.now(), end_offset: 0 };
    if (unread) this.ledger.write(() => this.ledger.store.endRunning(id, ending));
  }

  /** Reads what is new after any reading that is under way. A failed one is made up for by the next. */
  private read(record: SessionRecord): Promise<void> {
    const { id } = record.session;
    const latest = this.readings.get(id);
    if (latest && !latest.begun) return latest.done;
    const work = async (): Promise<void> => {
      await latest?.done;
      reading.begun = true;
      await this.readAll(record).catch((err) =>
        this.log.warn({ sessionId: id, err }, "its activity could not be read"),
      );
      if (this.readings.get(id) === reading) this.readings.delete(id);
    };
    const reading = { begun: false, done: work() };
    this.readings.set(id, reading);
    return reading.done;
  }

  private async readAll(record: SessionRecord): Promise<void> {
    const { session } = record;
    for (let more = true; more; ) {
      const { offset, done } = this.progress.get(session.id) ?? START;
      if (done || this.ledger.backlog.full) return;
      const { ended } = record;
      const host = await this.sessions.link.host();
      const activity = await host.readActivity({ sessionId: session.id, since: BigInt(offset) });
      if (record.removed) return;
      more = activity.more;
      const progress: Progress = {
        offset: Number(activity.nextOffset),
        retained_from: Number(activity.retainedFrom),
        done: Number(ended && !more),
      };
      const steps = activity.events.flatMap((event) => this.take(event, session));
      if (progress.done) steps.push(endingOf(session, Number(activity.journalEnd)));
      const { store } = this.ledger;
      this.ledger.write(() => {
        for (const step of steps) {
          if (isStart(step)) store.add(step);
          else store.endRunning(session.id, step);
        }
        if (!record.removed) store.setProgress(session.id, progress);
      }, steps.filter(isStart));
      this.progress.set(session.id, progress);
    }
  }

  private pointsOf(session: Session): StartingPoints {
    const points =
      this.points.get(session) ?? new StartingPoints(timestampMs(session.createTime as Timestamp));
    this.points.set(session, points);
    return points;
  }

  private take({ kind, offset, nextOffset, time: stamp }: Event, session: Session): Step[] {
    const { id: sessionId, projectId } = session;
    const time = timestampMs(stamp as Timestamp);
    const points = this.pointsOf(session);
    const steps: Step[] = [];
    const start = (deed: Pick<Deed, "kind" | "cause" | "text" | "directory">, at: bigint): unknown =>
      steps.push(
        rowOf({
          ...deed,
          sessionId,
          projectId,
          time,
          startOffset: Number(at),
          head: points.of(deed.directory, time),
        }),
      );
    const end = (outcome: Outcome, exit_code: number | null = null): unknown =>
      steps.push({ outcome, exit_code, ended_at: time, end_offset: Number(offset) });

    if (kind.case === "mark" && kind.value.kind === MarkKind.OUTPUT) {
      const { cause, command, directory } = kind.value;
      end(Outcome.CUT_SHORT);
      start(
        { kind: RecordKind.COMMAND, cause, text: command, directory: directory || session.cwd },
        nextOffset,
      );
    } else if (kind.case === "mark") {
      const { exitCode = 0 } = kind.value;
      end(exitCode === 0 ? Outcome.SUCCEEDED : Outcome.FAILED, exitCode);
    } else if (kind.case === "agent" && kind.value.startsTurn) {
      const { cause, prompt, status } = kind.value;
      start(
        { kind: RecordKind.TURN, cause, text: prompt, directory: session.cwd },
        status?.turn?.startOffset ?? nextOffset,
      );
    } else if (kind.case === "agent") {
      end(TURN_OUTCOMES[kind.value.status?.turn?.outcome ?? TurnOutcome.UNSPECIFIED] ?? Outcome.CUT_SHORT);
    }
    points.ended(time);
    return steps;
  }
}

function isStart(step: Step): step is NewRow {
  return "kind" in step;
}

/** A command that ends its shell, as `exit 3` does, ends as the shell did. */
function endingOf({ exit, endTime, provider }: Session, end_offset: number): Ending {
  const exit_code = exit?.status.case === "code" && !exit.stopped && !provider ? exit.status.value : null;
  const outcome =
    exit_code === null ? Outcome.CUT_SHORT : exit_code === 0 ? Outcome.SUCCEEDED : Outcome.FAILED;
  return { outcome, exit_code, end_offset, ended_at: endTime ? timestampMs(endTime) : Date.now() };
}
