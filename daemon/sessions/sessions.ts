import { setTimeout } from "node:timers/promises";
import { create } from "@bufbuild/protobuf";
import { durationFromMs, timestampNow } from "@bufbuild/protobuf/wkt";
import type { InspectionEvent } from "xstate";
import { errorMessage, errorReason, refusal } from "../../proto/errors.js";
import { type Status, StatusSchema } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { type Session, SessionState } from "../../proto/gen/troupe/v1/session_pb.js";
import { DEFAULT_GRACE_MS } from "../../proto/limits.js";
import { Changes } from "../changes.js";
import type { Log } from "../log.js";
import type { Backlog } from "../store/backlog.js";
import type { RequestKey, SessionStore } from "../store/sessions.js";
import { findSession } from "./find-session.js";
import type { Host, HostLink } from "./host-link.js";
import { type RecordEffects, SessionRecord } from "./session-record.js";

const RECONNECT_MS: number = 500;
/** Lets the last session's viewers see its end first. */
const REPLACE_AFTER_MS: number = 250;
/** An error's message may have to fit in a header. */
const MAX_NAMED: number = 10;

interface Stop {
  readonly graceMs: number;
  readonly survivors: Promise<number[]>;
}

/** Every session that has not been removed, kept in step with the store and with the host. */
export class Sessions {
  /** Notified with each session that is added, changed or removed. */
  readonly changes: Changes<SessionRecord> = new Changes();
  /** Notified just before a session is sent input that may start a command or a turn. */
  readonly submitting: Changes<SessionRecord> = new Changes();
  hostPid: number = 0;
  /** The host is from another build. */
  hostOutdated: boolean = false;
  /** Awaited before an ended session's files are deleted. */
  beforeRemoval: ((record: SessionRecord) => Promise<void>) | undefined;
  private readonly records: Map<string, SessionRecord> = new Map();
  /** Each session's latest Stop. */
  private readonly stops: WeakMap<SessionRecord, Stop> = new WeakMap();
  private readonly effects: RecordEffects;
  private reconciled: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly store: SessionStore,
    private readonly backlog: Backlog,
    readonly link: HostLink,
    inspect: (event: InspectionEvent) => void,
    private readonly log: Log,
    /** Aborted when the daemon ends. */
    private readonly lifetime: AbortSignal,
  ) {
    this.effects = {
      inspect,
      changed: (record, lasting) => this.changed(record, lasting),
      endProcesses: (record, graceMs) =>
        void this.stops.set(record, { graceMs, survivors: this.endProcesses(record, graceMs) }),
    };
    for (const session of store.all()) this.records.set(session.id, new SessionRecord(session, this.effects));
    link.connected.listen((host) => this.followHost(host), lifetime);
    link.broken.listen(() => void this.reconnect(), lifetime);
  }

  /** Resolves once what happened while there was no daemon is known. */
  async catchUp(): Promise<void> {
    const connected = this.reconnect();
    if (this.list().every((record) => record.ended)) return;
    await Promise.race([connected, setTimeout(10 * RECONNECT_MS, undefined, { ref: false })]);
    await this.reconciled;
  }

  /** Oldest first. */
  list(): SessionRecord[] {
    return [...this.records.values()];
  }

  /** By id, unique prefix or name. */
  find(key: string): SessionRecord {
    return findSession(this.records, key);
  }

  /** Puts input to a session's actor, and throws if it is refused. `submits` if it may hold an Enter. */
  admitInput(record: SessionRecord, submits: boolean): void {
    record.request({ type: "session.input" });
    if (submits) this.submitting.notify(record);
  }

  /** Brings a session's description up to date with all its output so far. */
  async refresh(record: SessionRecord): Promise<Session> {
    if (!record.ended)
      record.follow(await (await this.link.host()).describe({ sessionId: record.session.id }));
    return record.session;
  }

  /** Records a session that is about to be started. */
  add(session: Session, key: RequestKey | undefined): SessionRecord {
    this.store.insert(session, key);
    const record = new SessionRecord(session, this.effects);
    this.records.set(session.id, record);
    this.changes.notify(record);
    return record;
  }

  /** Resolves once the session has ended. Throws if its program survives, or with `all`, any of its processes. */
  async stop(record: SessionRecord, graceMs: number = DEFAULT_GRACE_MS, all: boolean = false): Promise<void> {
    if (record.ended) return;
    if (this.link.silence) throw this.link.silence;
    record.request({ type: "session.stop", graceMs });
    const pids = await (this.stops.get(record) as Stop).survivors;
    if (record.ended && !(all && pids.length > 0)) return;
    const which =
      pids.length === 1 ? `process ${pids[0]}` : `processes ${pids.slice(0, MAX_NAMED).join(" ")}`;
    const outcome = record.ended ? "The session itself has ended" : "The session ends when its program does";
    throw refusal(
      ErrorReason.PROCESS_SURVIVED,
      `${which} of session ${record.session.id} cannot be killed: another user's, as under sudo, or stuck in the kernel. ${outcome}`,
    );
  }

  async remove(record: SessionRecord, force: boolean): Promise<void> {
    if (force) await this.stop(record);
    // A client may have seen the exit in a stream a moment before the actor did.
    await this.refresh(record);
    const { id } = record.session;
    if (record.ended) {
      await this.beforeRemoval?.(record);
      // The files go first, so that a failure leaves a session that can be removed again.
      await (await this.link.host()).remove({ sessionId: id });
      this.store.remove(id);
    }
    record.request({ type: "session.remove" });
    this.records.delete(id);
    for (const each of this.records.values())
      if (each.session.replacedBy === id) each.send({ type: "replacement.gone" });
  }

  /** Ends every session and the host, and then throws if a process has survived. */
  async shutDown(): Promise<void> {
    const stops = await Promise.allSettled(this.list().map((record) => this.stop(record, undefined, true)));
    await this.link.quit();
    const failures = stops.flatMap((stop) => (stop.status === "rejected" ? [errorMessage(stop.reason)] : []));
    if (failures.length > 0)
      throw refusal(
        ErrorReason.PROCESS_SURVIVED,
        `all else has ended, but ${failures.slice(0, MAX_NAMED).join("; ")}`,
      );
  }

  private changed(record: SessionRecord, lasting: boolean): void {
    if (this.lifetime.aborted) return;
    this.changes.notify(record);
    if (!lasting || record.removed) return;
    this.backlog.add(() => this.store.update(record.session), 0, record);
    this.log.info(
      { sessionId: record.session.id, state: SessionState[record.session.state] },
      "session changed",
    );
  }

  /** Resolves with the processes that survive. */
  private async endProcesses(record: SessionRecord, graceMs: number): Promise<number[]> {
    const request = { sessionId: record.session.id, grace: durationFromMs(graceMs) };
    const ask = async (): Promise<Status> => (await this.link.host()).stop(request);
    // If the host has died, the next one finds the session lost.
    const status = await ask().catch((error: unknown) => {
      if (this.link.silence || errorReason(error) !== ErrorReason.HOST_UNAVAILABLE) throw error;
      return ask();
    });
    record.follow(status);
    return status.survivors;
  }

  private async reconnect(): Promise<void> {
    this.hostPid = 0;
    while (!this.lifetime.aborted) {
      try {
        await this.link.host();
        return;
      } catch {
        await setTimeout(RECONNECT_MS, undefined, { ref: false });
      }
    }
  }

  private followHost(host: Host): void {
    const watch = async (): Promise<void> => {
      for await (const { statuses, pid, build } of host.watch({})) {
        this.hostPid = this.link.pid = pid;
        // A host that this daemon started is as new as can be, whatever has been built since.
        this.hostOutdated = build !== this.link.build && !this.link.started(pid);
        for (const status of statuses) {
          try {
            this.records.get(status.sessionId)?.follow(status);
          } catch (err) {
            this.log.error({ sessionId: status.sessionId, err }, "the session's actor failed");
          }
        }
        if (this.hostOutdated) void this.replaceHostWhenIdle();
      }
    };
    // It ends when the link breaks, which is handled there.
    watch().catch(() => {});
    this.reconciled = this.reconcile(
      host,
      this.list().filter(({ ended }) => !ended),
    );
  }

  private async replaceHostWhenIdle(): Promise<void> {
    await Promise.all([this.reconciled, setTimeout(REPLACE_AFTER_MS, undefined, { ref: false })]);
    if (!this.hostOutdated || this.lifetime.aborted || this.list().some(({ ended }) => !ended)) return;
    this.log.info({ hostPid: this.hostPid }, "replacing the outdated host");
    this.hostOutdated = false;
    this.link.replace();
  }

  /** One at a time, since the host may have to rebuild each one's screen. */
  private async reconcile(host: Host, records: readonly SessionRecord[]): Promise<void> {
    for (const record of records) {
      const { id, state } = record.session;
      try {
        const status = await host.describe({ sessionId: id }).catch(asLost);
        record.follow(status);
        // A Stop that was accepted while the host was out of reach.
        if (record.session.state === SessionState.STOPPING && status.state === SessionState.RUNNING)
          this.stop(record, this.stops.get(record)?.graceMs).catch((err) =>
            this.log.warn({ sessionId: id, err }, "the stop did not complete"),
          );
        // The daemon died before the host heard of it. Forgetting it lets its request be retried.
        if (state === SessionState.STARTING && status.cols === 0 && status.revision > 0n)
          await this.remove(record, false);
      } catch (err) {
        this.log.error({ sessionId: id, err }, "the session could not be described");
        if (errorReason(err) === ErrorReason.HOST_UNAVAILABLE) return;
      }
    }
  }
}

/** The host describes a live session from memory, so if it cannot, unreadable files are all that is left of it. */
function asLost(error: unknown): Status {
  if (errorReason(error) === ErrorReason.HOST_UNAVAILABLE) throw error;
  return create(StatusSchema, {
    state: SessionState.LOST,
    failure: errorMessage(error),
    endTime: timestampNow(),
  });
}
