import headless from "@xterm/headless";
import type { Entry } from "../../proto/events.js";
import { MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";
import type { Size } from "../../proto/gen/troupe/v1/session_pb.js";
import { KIB, MIB, SCROLLBACK_ROWS } from "../../proto/limits.js";
import { DEFLATE } from "../deflate.js";
import { joinInSteps } from "../join-in-steps.js";
import {
  createEmulator,
  type Emulator,
  type EmulatorOptions,
  terminalOptions,
} from "../terminal/emulator.js";
import { begin, takeTurns } from "../turns.js";
import { FloodMeter } from "./flood-meter.js";
import { FloodStore } from "./flood-store.js";
import { FoldSchedule, MIN_FOLD_ROWS } from "./fold-schedule.js";
import { Playback } from "./playback.js";

/** A flood is parsed in batches, since most of a large batch can be skipped. One ends at any of these. */
const BATCH_BYTES: number = 6 * MIB;
const BATCH_MS: number = 200;
const BATCH_QUIET_MS: number = 4;
/** While the scrollback is owed, a small batch costs no more per byte, and leaves less to do at the end. */
const OWING_BATCH_BYTES: number = 2 * MIB;
/** A backlog may pass a batch by this much. Then the program waits for the emulator, as for a real terminal. */
const SLACK_BYTES: number = MIB;
/** A batch of this size may add thousands of rows. */
const FILLING_BYTES: number = 128 * KIB;
/** A resize can take 50 ms of work, so a storm of them would leave the screen ever further behind. */
const MAX_WAITING_RESIZES: number = 8;

const SPACE: number = 0x20;

/** Reads the emulator at one offset. A long job yields now and then; the emulator stands still meanwhile. */
export type Job<T> = (emulator: Emulator, offset: number) => Generator<void, T>;
type Task = Entry | (() => Generator<void, void>);

export interface ScreenListener {
  /** The emulator has caught up with a batch. */
  parsed(): void;
  /** The backlog has passed its bound, or is back under it. */
  congested(congested: boolean): void;
  /** The emulator threw. It goes on with the next event. */
  failed(error: unknown): void;
}

/** A session's one true screen: an emulator that follows the journal, off the path of an echo. */
export class Screen {
  readonly emulator: Emulator;
  readonly meter: FloodMeter = new FloodMeter();
  /** Where the output that is pushed during a flood lies. */
  readonly store: FloodStore = new FloodStore();
  /** The emulator has applied every event before this offset. */
  offset: number = 0;
  private readonly playback: Playback;
  private waiting: Task[] = [];
  private waitingResizes: number = 0;
  private waitingBytes: number = 0;
  /** When the first event came since the patient jobs last ran. */
  private waitingSince: number | undefined;
  /** Jobs that run after whichever batch is next. */
  private patient: Task[] = [];
  /** All that waits is one printable byte. */
  private justEchoed: boolean = false;
  private urgent: boolean = false;
  private working: boolean = false;
  private congested: boolean = false;
  private timer: NodeJS.Timeout | undefined;
  private readonly folding: FoldSchedule = new FoldSchedule(() =>
    takeTurns(this.fold(), this.listener.failed),
  );
  private closed: boolean = false;

  constructor(
    size: Size,
    answers: EmulatorOptions["answers"],
    private readonly listener: ScreenListener,
  ) {
    this.emulator = createEmulator(new headless.Terminal(terminalOptions(size.cols, size.rows)), { answers });
    this.playback = new Playback(this.emulator);
  }

  /** Whether the emulator has applied every event, and may be read directly. */
  get current(): boolean {
    return !this.working && this.waiting.length === 0;
  }

  /** Whether another resize may be pushed. If not, a `read` waits for the earlier ones. */
  get takesResize(): boolean {
    return this.waitingResizes < MAX_WAITING_RESIZES;
  }

  push(entry: Entry): void {
    const { kind } = entry;
    this.justEchoed =
      this.current && kind.case === "output" && kind.value.length === 1 && (kind.value[0] as number) >= SPACE;
    this.waitingSince ??= performance.now();
    this.waiting.push(entry);
    if (entry.kind.case === "output") {
      this.meter.add(entry.kind.value.length);
      this.waitingBytes += entry.kind.value.length;
    }
    if (entry.kind.case === "resize") this.waitingResizes++;
    // A prompt means that the flood is over, as after Ctrl+C.
    this.urgent ||= entry.kind.case === "mark" && entry.kind.value.kind === MarkKind.COMMAND;
    this.advance();
  }

  /** Runs `job` once the events so far are applied. A patient job does not cut a flood's batch short. */
  run<T>(job: Job<T>, patient: boolean = false): Promise<T> {
    const { playback } = this;
    return this.enqueue(function* (emulator, offset) {
      yield* playback.settle();
      return yield* job(emulator, offset);
    }, patient);
  }

  /** The same for a job that leaves the scrollback alone, and so need not wait for one that is owed. */
  async scan<T>(job: Job<T>, patient: boolean = false): Promise<T> {
    if (!this.current) return this.enqueue(job, patient);
    const steps = job(this.emulator, this.offset);
    const begun = begin(steps);
    return begun.done ? begun.value : this.enqueue(() => steps, false);
  }

  /** Gives what `look` sees once the events so far are applied. It must be quick, and leave the scrollback alone. */
  async read<T>(look: (emulator: Emulator, offset: number) => T, patient: boolean = false): Promise<T> {
    if (this.current) return look(this.emulator, this.offset);
    return this.enqueue(function* (emulator, offset) {
      yield;
      return look(emulator, offset);
    }, patient);
  }

  /** Frees the emulator once the jobs so far have run. */
  async close(): Promise<void> {
    await this.read((emulator) => {
      // Each row has a buffer of its own, and the collector frees 10,000 of them in a pause of 7 ms.
      emulator.scrollback.retire();
      emulator.dispose();
    });
    this.closed = true;
    this.folding.cancel();
  }

  private enqueue<T>(job: Job<T>, patient: boolean): Promise<T> {
    return new Promise((resolve, reject) => {
      (patient ? this.patient : this.waiting).push(() => this.attempt(job, resolve, reject));
      this.urgent ||= !patient;
      this.advance();
    });
  }

  /** Starts the next batch if it is due, and keeps the backlog within its bound. */
  private advance(): void {
    if (!this.working && this.waiting.length + this.patient.length > 0) {
      if (this.echoing() || (this.gathering() && this.waitingBytes < this.batchBytes)) {
        this.timer ??= setTimeout(() => {
          this.timer = undefined;
          this.justEchoed = false;
          this.advance();
        }, BATCH_QUIET_MS / 2);
      } else {
        this.working = true;
        takeTurns(this.work(), (error) => {
          this.listener.failed(error);
          this.advance();
        });
      }
    }
    if (this.congested !== this.waitingBytes > this.batchBytes + SLACK_BYTES) {
      this.congested = !this.congested;
      this.listener.congested(this.congested);
    }
  }

  private get batchBytes(): number {
    return this.playback.owing ? OWING_BATCH_BYTES : BATCH_BYTES;
  }

  /** An echo asks the terminal nothing, so its parse leaves the processor to those who carry it to the screen. */
  private echoing(): boolean {
    return this.justEchoed && !this.urgent && this.patient.length === 0;
  }

  private gathering(): boolean {
    if (this.urgent || !this.meter.flooding) return false;
    const now = performance.now();
    return now - (this.waitingSince ?? now) < BATCH_MS && now - this.meter.lastOutput < BATCH_QUIET_MS;
  }

  private *work(): Generator<void, void> {
    const batch = this.waiting;
    if (!this.gathering()) {
      batch.push(...this.patient.splice(0));
      this.waitingSince = undefined;
    }
    // Another screen's rows are freed meanwhile, for this one to use.
    if (this.waitingBytes >= FILLING_BYTES) this.folding.note(SCROLLBACK_ROWS);
    this.waiting = [];
    this.waitingBytes = 0;
    this.urgent = false;
    this.store.expect(this.batchBytes + SLACK_BYTES);
    this.advance();
    const before = this.offset;
    let run: Uint8Array[] = [];
    for (const [index, task] of batch.entries()) {
      if (typeof task === "function") {
        yield* task();
        continue;
      }
      const following = batch[index + 1];
      if (task.kind.case === "output") run.push(task.kind.value);
      if (run.length > 0 && typeof following === "object" && following.kind.case === "output") continue;
      try {
        if (run.length > 0) yield* this.playback.output(yield* joinInSteps(run), this.offset);
        else yield* this.playback.event(task);
      } catch (error) {
        this.listener.failed(error);
      }
      if (task.kind.case === "resize") this.waitingResizes--;
      run = [];
      this.offset = task.next;
    }
    this.working = false;
    this.store.release(this.playback.keptFrom ?? this.offset);
    this.folding.note(this.playback.owing ? SCROLLBACK_ROWS : this.emulator.scrollback.unfolded);
    if (this.offset > before) this.listener.parsed();
    this.advance();
  }

  /** Gives way to any other work, which schedules it anew. A flood would push the folded rows out at once. */
  private *fold(): Generator<void, void> {
    const { scrollback } = this.emulator;
    while (this.current && !this.closed && (this.playback.owing || scrollback.unfolded >= MIN_FOLD_ROWS)) {
      if (this.meter.flooding) return this.folding.retry();
      if (this.playback.owing) {
        this.run(() => this.playback.settle()).then(() => this.folding.retry(), this.listener.failed);
        return;
      }
      scrollback.fold(DEFLATE);
      yield;
    }
  }

  private *attempt<T>(
    job: Job<T>,
    resolve: (value: T) => void,
    reject: (error: unknown) => void,
  ): Generator<void, void> {
    try {
      resolve(yield* job(this.emulator, this.offset));
    } catch (error) {
      reject(error);
    }
  }
}
