import type { AnyEmulator } from "../../daemon/terminal/emulator.js";
import { createReplica, type Replica } from "../../daemon/terminal/replica.js";
import { errorMessage } from "../../proto/errors.js";
import {
  type GetTimelineResponse,
  type Moment,
  type ReplayResponse,
  ReplayService,
} from "../../proto/gen/troupe/page/v1/replay_pb.js";
import { MIB } from "../../proto/limits.js";
import { advance, type Clock, MAX_PAUSE_MS, timeOf } from "../../proto/replay-clock.js";
import type { Connection } from "../link/connection.js";
import { createStore, type Store } from "../store.js";

/** Up to this far ahead, reading on is quicker than asking for a new screen. */
const READ_ON_BYTES: bigint = BigInt(MIB);
/** How long parsing may keep the page from drawing. */
const SLICE_MS: number = 12;
/** The most that one frame plays, so that a hidden page or a flood slows the replay and does not skip it. */
const MAX_FRAME_MS: number = 200;

export interface Playback {
  readonly playing: boolean;
  readonly speed: number;
  readonly skipIdle: boolean;
  /** Milliseconds from the start, without idle time if that is skipped. */
  readonly position: number;
  /** The screen is not yet that of the last seek. */
  readonly seeking: boolean;
  /** The Unix time of what is shown. */
  readonly timeMs: number;
  /** The last command that has started. */
  readonly command?: Moment;
  readonly error: string;
}

/** An open stream, which is read only as far as it has been played. */
interface Reel {
  readonly steps: AsyncIterator<ReplayResponse>;
  readonly closing: AbortController;
  /** As of the last event that was applied. */
  clock: Clock;
  offset: bigint;
  /** Read, and not yet due. */
  ahead?: IteratorResult<ReplayResponse>;
}

/** Plays a journal into an emulator. It holds one screen, and the daemon makes another for each seek. */
export class Player {
  readonly state: Store<Playback> = createStore<Playback>({
    playing: false,
    speed: 1,
    skipIdle: true,
    position: 0,
    seeking: true,
    timeMs: 0,
    error: "",
  });
  private readonly replica: Replica;
  private readonly start: Moment;
  private reel: Reel | undefined;
  /** While set, this is where the screen should be, and the position follows. */
  private goalOffset: bigint | undefined;
  private busy: boolean = false;
  private frame: number = 0;

  /** The timeline has at least one stop. */
  constructor(
    private readonly connection: Connection,
    private readonly sessionId: string,
    readonly timeline: GetTimelineResponse,
    emulator: AnyEmulator,
  ) {
    this.replica = createReplica(emulator);
    this.start = timeline.stops[0] as Moment;
  }

  get length(): number {
    return this.positionOf(this.timeline.end as Moment);
  }

  positionOf({ timeMs, activeMs }: Clock, skipIdle: boolean = this.state.get().skipIdle): number {
    return skipIdle ? activeMs : timeMs - this.start.timeMs;
  }

  play(): void {
    const { playing, position, seeking, error } = this.state.get();
    if (playing) return;
    if (position >= this.length && !seeking) this.seekOffset(0n);
    else if (error) this.seek(position);
    this.state.update({ playing: true });
    let last = performance.now();
    const tick = (): void => {
      const now = performance.now();
      const { position, speed } = this.state.get();
      this.frame = requestAnimationFrame(tick);
      if (this.busy) return;
      this.goalOffset = undefined;
      const played = Math.min(now - last, MAX_FRAME_MS) * speed;
      last = now;
      this.state.update({ position: Math.min(position + played, this.length) });
      if (position + played >= this.length) this.pause();
      void this.catchUp();
    };
    this.frame = requestAnimationFrame(tick);
  }

  pause(): void {
    cancelAnimationFrame(this.frame);
    this.state.update({ playing: false });
  }

  seek(wanted: number): void {
    const position = Math.min(Math.max(wanted, 0), this.length);
    this.goalOffset = undefined;
    this.state.update({ position });
    this.wind((place) => this.positionOf(place) <= position);
  }

  seekOffset(offset: bigint): void {
    this.goalOffset = offset;
    this.wind((place) => place.offset <= offset);
  }

  /** Goes to the start of the next command, or of the one before. Past the last is the end. */
  jump(step: 1 | -1): void {
    const { commands, end } = this.timeline;
    const { playing, command } = this.state.get();
    const here = this.goalOffset ?? (playing && step < 0 ? command : this.reel)?.offset ?? 0n;
    const next =
      step < 0
        ? commands.findLast(({ offset }) => offset < here)
        : commands.find(({ offset }) => offset > here);
    this.seekOffset((next ?? (step < 0 ? this.start : (end as Moment))).offset);
  }

  setSkipIdle(skipIdle: boolean): void {
    const clock = this.reel?.clock ?? this.start;
    const waited = Math.min(this.state.get().position - this.positionOf(clock), MAX_PAUSE_MS);
    this.state.update({ skipIdle, position: this.positionOf(clock, skipIdle) + Math.max(waited, 0) });
  }

  close(): void {
    this.pause();
    this.dropReel();
  }

  /** Makes sure that the reel is not past the goal, nor far before it. */
  private wind(isReached: (place: Clock & { offset: bigint }) => boolean): void {
    const stop = this.timeline.stops.findLast(isReached) ?? this.start;
    const { reel } = this;
    this.state.update({ seeking: true, error: "" });
    if (
      !reel ||
      !isReached({ ...reel.clock, offset: reel.offset }) ||
      stop.offset > reel.offset + READ_ON_BYTES
    ) {
      this.dropReel();
      try {
        this.reel = this.open(stop);
      } catch (error) {
        this.fail(error);
      }
    }
    void this.catchUp();
  }

  private open({ offset, timeMs, activeMs }: Moment): Reel {
    const closing = new AbortController();
    const request = { sessionId: this.sessionId, startOffset: offset, endOffset: this.timeline.end?.offset };
    const stream = this.connection.client(ReplayService).replay(request, closing);
    return { steps: stream[Symbol.asyncIterator](), closing, clock: { timeMs, activeMs }, offset };
  }

  /** Applies all that is due. The goal and the reel may change meanwhile. */
  private async catchUp(): Promise<void> {
    if (this.busy) return;
    this.busy = true;
    let since = performance.now();
    for (let reel = this.reel; reel; reel = this.reel) {
      try {
        reel.ahead ??= await reel.steps.next();
        if (reel !== this.reel) continue;
        if (reel.ahead.done || !this.apply(reel, reel.ahead.value)) break;
        reel.ahead = undefined;
      } catch (error) {
        if (reel === this.reel) this.fail(error);
      }
      if (performance.now() - since < SLICE_MS) continue;
      await new Promise((resolve) => setTimeout(resolve));
      since = performance.now();
    }
    this.busy = false;
    if (!this.reel) return;
    const { clock, offset } = this.reel;
    const command = this.timeline.commands.findLast((each) => each.offset <= offset);
    const position = this.goalOffset === undefined ? this.state.get().position : this.positionOf(clock);
    this.state.update({ seeking: false, timeMs: clock.timeMs, command, position });
  }

  /** Returns false for an event that is not yet due. */
  private apply(reel: Reel, { kind }: ReplayResponse): boolean {
    const { replica, goalOffset } = this;
    if (kind.case === "snapshot") replica.snapshot(kind.value);
    else if (kind.case === "history" && replica.history(kind.value)) replica.applyHistory();
    else if (kind.case === "event") {
      const clock = advance(reel.clock, timeOf(kind.value));
      const { position } = this.state.get();
      const due =
        goalOffset === undefined
          ? this.positionOf(clock) <= position || position >= this.length
          : kind.value.offset < goalOffset;
      if (!due) return false;
      replica.event(kind.value, true);
      reel.clock = clock;
    }
    reel.offset = replica.offset;
    return true;
  }

  private fail(error: unknown): void {
    this.close();
    this.state.update({ error: errorMessage(error), seeking: false });
  }

  private dropReel(): void {
    this.reel?.closing.abort();
    this.reel = undefined;
  }
}
