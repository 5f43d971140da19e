import type { MessageInitShape } from "@bufbuild/protobuf";
import { type Entry, eventOf } from "../../proto/events.js";
import type { AttachResponseSchema } from "../../proto/gen/troupe/v1/attach_pb.js";
import { MIB } from "../../proto/limits.js";
import { joinInSteps } from "../join-in-steps.js";
import type { Emulator } from "../terminal/emulator.js";
import { createQueryFilter, type QueryFilter } from "../terminal/query-filter.js";
import { repaint } from "../terminal/repaint.js";
import { captureState } from "../terminal/snapshot.js";
import { capture } from "./capture.js";
import type { Recording } from "./recording.js";

/** A viewer further behind than this gets a snapshot, which is quicker to send and to draw. */
const MAX_LAG_BYTES: number = MIB;
/** After skipping ahead, a viewer that keeps up for this long gets its history. */
const CALM_MS: number = 100;
/** Sent without a pause, history keeps the host, the daemon and the viewer busy, and an echo waits for a core. */
const PART_GAP_MS: number = 1;
/** About 4 MB. The rest of a larger history has no gaps, so that all of it arrives within a second. */
const PACED_PARTS: number = 200;
const ECHO_BYTES: number = 256;
const ERASE_SCROLLBACK: Buffer = Buffer.from("\x1b[3J");

export type Frame = Exclude<MessageInitShape<typeof AttachResponseSchema>, { $typeName: string }>;

interface PendingHistory {
  readonly offset: number;
  /** Set once it has been captured. */
  parts?: Iterator<Uint8Array, undefined>;
  sentParts: number;
  /** Whether a gap comes before the next part. */
  gap: boolean;
}

/** Decides what one viewer is sent next: the events while it keeps up, else the latest screen, then history. */
export class Feed {
  /** The offset up to which the viewer has the screen. Undefined if it needs a snapshot. */
  private position: number | undefined;
  /** Events before this offset are not news to the viewer. */
  private liveFrom: number = 0;
  private entries: Entry[] = [];
  private history: PendingHistory | undefined;
  /** When the viewer skipped ahead, if it has been without its history since. */
  private skippedAt: number | undefined;
  /** Set for a real terminal, which is sent ANSI and no history. */
  private filter: QueryFilter | undefined;
  private eraseScrollback: boolean = false;
  private epoch: number = 0;

  constructor(
    private readonly recording: Recording,
    ansi: boolean,
    /** There may be a new frame, for a reason other than a new event. */
    private readonly onReady: () => void,
  ) {
    this.filter = ansi ? createQueryFilter() : undefined;
  }

  /** Starts over from `since`, or else from a snapshot. */
  restart(since: bigint | undefined): void {
    const { end } = this.recording.journal;
    this.position = since === undefined || this.filter || since > end ? undefined : Number(since);
    this.liveFrom = end;
    this.entries = [];
    this.history = undefined;
    this.skippedAt = undefined;
    this.epoch++;
  }

  /** Whether the viewer has everything that there will ever be. */
  get finished(): boolean {
    const { ended, journal } = this.recording;
    return ended && this.position === journal.end && !this.history && this.skippedAt === undefined;
  }

  /** How soon to ask again though nothing has happened. */
  get retryMs(): number | undefined {
    if (this.history?.parts) return PART_GAP_MS;
    return this.skippedAt === undefined ? undefined : CALM_MS / 4;
  }

  /** The next frame, if there is one now. A snapshot has to be awaited, and is void after a restart. */
  next(): Frame | Promise<Frame | undefined> | undefined {
    const { journal, screen } = this.recording;
    if (this.position === undefined) return this.snapshot(!screen.meter.flooding);
    const lag = journal.end - this.position;
    // The screen stops short of a session's last events, so a snapshot would not pass them.
    const skippable = !this.recording.ended || this.position < screen.offset;
    if (skippable && (lag > MAX_LAG_BYTES || (lag > 0 && screen.meter.flooding))) return this.snapshot(false);
    if (this.skippedAt !== undefined && this.calmSince(this.skippedAt)) return this.snapshot(true);
    return lag > 0 ? this.nextEvent(this.position) : this.nextHistory();
  }

  /** The next frame, if it is the only one due and is a little output, as an echo is. */
  nextEcho(): Frame | undefined {
    const { journal } = this.recording;
    const entry = journal.last;
    const echo =
      entry?.kind.case === "output" &&
      entry.offset === this.position &&
      entry.next - entry.offset <= ECHO_BYTES;
    if (!echo || this.filter || this.entries.length > 0 || this.recording.screen.meter.flooding)
      return undefined;
    this.position = entry.next;
    return { kind: { case: "event", value: eventOf(entry) }, replay: entry.offset < this.liveFrom };
  }

  private calmSince(time: number): boolean {
    return (
      this.recording.ended || (!this.recording.screen.meter.flooding && performance.now() - time >= CALM_MS)
    );
  }

  private nextEvent(position: number): Frame | Promise<Frame | undefined> | undefined {
    if (this.entries.length === 0)
      this.entries = this.recording.journal.read(position, Number.POSITIVE_INFINITY);
    const entry = this.entries.shift();
    if (!entry) return new Promise((resolve) => setImmediate(resolve, undefined));
    const { kind } = entry;
    if (kind.case === "gap" && position >= this.recording.screen.offset && this.recording.ended) {
      this.position = entry.next;
      return Promise.resolve(undefined);
    }
    this.eraseScrollback ||= kind.case === "clear";
    if (kind.case === "gap" || (this.filter && (kind.case === "clear" || kind.case === "resize"))) {
      return this.snapshot(true);
    }
    this.position = entry.next;
    const event = eventOf(entry);
    if (this.filter && kind.case === "output")
      event.kind = { case: "output", value: this.filter.push(kind.value) };
    return { kind: { case: "event", value: event }, replay: entry.offset < this.liveFrom };
  }

  private nextHistory(): Frame | undefined {
    const { history } = this;
    if (!history?.parts) return undefined;
    if (history.gap) {
      history.gap = false;
      return undefined;
    }
    history.gap = ++history.sentParts <= PACED_PARTS;
    const { value: data, done: last } = history.parts.next();
    if (last) this.history = undefined;
    return { kind: { case: "history", value: { offset: BigInt(history.offset), data, last } } };
  }

  private async snapshot(wantHistory: boolean): Promise<Frame | undefined> {
    const { epoch } = this;
    const historyFollows = wantHistory && !this.filter;
    this.history = undefined;
    const taken = await (historyFollows
      ? this.captureWhole()
      : this.recording.screen.scan((emulator, offset) => this.draw(emulator, offset), true));
    if (epoch !== this.epoch) return undefined;
    this.position = taken.offset;
    this.entries = [];
    this.history = taken.history;
    this.skippedAt = historyFollows || this.filter ? undefined : performance.now();
    const { size, data } = taken;
    return {
      kind: { case: "snapshot", value: { offset: BigInt(taken.offset), size, data, historyFollows } },
    };
  }

  private *draw(emulator: Emulator, offset: number): Generator<void, Taken> {
    if (!this.filter) return describe(emulator, offset, yield* captureState(emulator));
    this.filter = createQueryFilter();
    const filtered: Uint8Array[] = this.eraseScrollback ? [ERASE_SCROLLBACK] : [];
    this.eraseScrollback = false;
    for (const piece of yield* repaint(emulator)) {
      filtered.push(this.filter.push(piece));
      yield;
    }
    return describe(emulator, offset, yield* joinInSteps(filtered));
  }

  /** Resolves with the screen, while its history is still being captured. */
  private captureWhole(): Promise<Taken> {
    return new Promise((resolve, reject) => {
      let history: PendingHistory | undefined;
      const captured = this.recording.screen.run((emulator, offset) =>
        capture(emulator, offset, (state) => {
          history = { offset, sentParts: 0, gap: false };
          resolve({ ...describe(emulator, offset, state), history });
        }),
      );
      void captured.catch(reject).then((screen) => {
        if (history) history.parts = (screen?.history ?? [])[Symbol.iterator]();
        this.onReady();
      });
    });
  }
}

interface Taken {
  readonly offset: number;
  readonly size: { readonly cols: number; readonly rows: number };
  readonly data: Uint8Array;
  readonly history?: PendingHistory;
}

function describe({ terminal }: Emulator, offset: number, data: Uint8Array): Taken {
  return { offset, size: { cols: terminal.cols, rows: terminal.rows }, data };
}
