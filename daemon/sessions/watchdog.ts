const TICK_MS: number = 2000;
/** Ticks are counted, not time, so a daemon that was itself held up blames nobody. */
const SILENT_TICKS: number = 4;
/** A host answers in milliseconds even under a flood; one that is silent this long is suspended or hung. */
export const SILENCE_MS: number = SILENT_TICKS * TICK_MS;

export interface Watched {
  /** Grows with whatever the peer sends. */
  heard(): number;
  /** Asks the peer for a sign of life. */
  ping(): void;
  /** It has given none for SILENCE_MS. */
  silent(): void;
}

/** Notices a peer that has stopped answering. All calls share one timer, which runs only while any is open. */
export class Watchdog {
  private waiting: boolean = false;
  private timer: NodeJS.Timeout | undefined;
  private heard: number = 0;
  private misses: number = 0;

  constructor(private readonly peer: Watched) {}

  /** Says whether anyone waits for the peer. */
  expect(waiting: boolean): void {
    this.waiting = waiting;
    if (waiting) this.timer ??= setInterval(() => this.tick(), TICK_MS).unref();
  }

  private tick(): void {
    const heard = this.peer.heard();
    this.misses = this.waiting && heard === this.heard ? this.misses + 1 : 0;
    this.heard = heard;
    if (!this.waiting) {
      clearInterval(this.timer);
      this.timer = undefined;
    } else if (this.misses === 1) this.peer.ping();
    else if (this.misses === SILENT_TICKS) this.peer.silent();
  }
}
