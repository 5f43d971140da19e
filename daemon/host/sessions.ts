import { rm } from "node:fs/promises";
import { join } from "node:path";
import { refusal } from "../../proto/errors.js";
import type { StartRequest, Status } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { Changes } from "../changes.js";
import type { Log } from "../log.js";
import { LiveSession } from "./live-session.js";
import type { Recording } from "./recording.js";
import { type Opened, reopenGuarded } from "./replay-guard.js";

/** An ended session's screen, up to 18 MB, stays in memory this long after its last reader. */
const LINGER_MS: number = 10_000;
const MAX_LINGERING: number = 4;

interface Slot {
  readonly opened: Promise<Opened>;
  /** Set until the session's files are complete. */
  live?: LiveSession;
  readers: number;
  timer?: NodeJS.Timeout;
}

/** The host's sessions: the live ones, and the ended ones that are being read. */
export class HostSessions {
  /** Notified with a session's status, which is updated in place, each time it changes. */
  readonly statuses: Changes<Readonly<Status>> = new Changes();
  /** Notified when a session stops being live. */
  readonly finished: Changes = new Changes();
  private readonly slots: Map<string, Slot> = new Map();
  private readonly lingering: Set<string> = new Set();

  constructor(
    private readonly folder: string,
    private readonly log: Log,
  ) {}

  allLive(): LiveSession[] {
    return [...this.slots.values()].flatMap(({ live }) => live ?? []);
  }

  live(id: string): LiveSession | undefined {
    return this.slots.get(id)?.live;
  }

  /** Returns once the program runs or has failed to start. */
  async start(request: StartRequest): Promise<Readonly<Status>> {
    const id = request.sessionId;
    let status: Readonly<Status> | undefined;
    const live = new LiveSession(
      request,
      this.folderOf(id),
      this.log,
      () => status && this.statuses.notify(status),
    );
    status = live.recording.status;
    const slot: Slot = { opened: Promise.resolve({ recording: live.recording }), live, readers: 1 };
    this.slots.set(id, slot);
    this.statuses.notify(status);
    void live.stored.then(() => {
      slot.live = undefined;
      this.release(id, slot);
      this.finished.notify();
    });
    if (status.pid === 0) await live.ended;
    return status;
  }

  /** A session's recording, from disk if need be. It stays open until `signal` is aborted. */
  async open(id: string, signal: AbortSignal): Promise<Recording> {
    return (await this.hold(id, signal)).recording;
  }

  /** The same, for a reader of its screen. */
  async openScreen(id: string, signal: AbortSignal): Promise<Recording> {
    const { recording, noScreen } = await this.hold(id, signal);
    if (noScreen) throw noScreen;
    return recording;
  }

  /** Deletes an ended session's files. Its readers get a gap for what they have not read. */
  async remove(id: string): Promise<void> {
    const live = this.live(id);
    if (live && !live.recording.ended) throw refusal(ErrorReason.SESSION_LIVE, `session ${id} still runs`);
    await live?.lastTry();
    await rm(this.folderOf(id), { recursive: true, force: true });
    if (this.lingering.has(id)) this.close(id);
  }

  private hold(id: string, signal: AbortSignal): Promise<Opened> {
    signal.throwIfAborted();
    const slot = this.slots.get(id) ?? { opened: reopenGuarded(id, this.folderOf(id), this.log), readers: 0 };
    this.slots.set(id, slot);
    slot.readers++;
    clearTimeout(slot.timer);
    this.lingering.delete(id);
    signal.addEventListener("abort", () => this.release(id, slot), { once: true });
    return slot.opened;
  }

  private release(id: string, slot: Slot): void {
    if (--slot.readers > 0) return;
    slot.timer = setTimeout(() => this.close(id), LINGER_MS);
    this.lingering.add(id);
    if (this.lingering.size > MAX_LINGERING) this.close(this.lingering.values().next().value as string);
  }

  private close(id: string): void {
    const slot = this.slots.get(id);
    clearTimeout(slot?.timer);
    this.slots.delete(id);
    this.lingering.delete(id);
    slot?.opened.then(({ recording }) => recording.screen.close()).catch(() => {});
  }

  private folderOf(id: string): string {
    if (!/^\w+$/.test(id)) throw refusal(ErrorReason.INVALID_REQUEST, "the session id is malformed");
    return join(this.folder, id);
  }
}
