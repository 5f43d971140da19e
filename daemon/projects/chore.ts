/** Lets a burst of events, such as a commit, pass before looking. */
const SETTLE_MS: number = 50;
/** After a run, a chore rests for this many times as long as it took, so constant changes cost a sixth of a core. */
const REST_FACTOR: number = 5;
const MIN_REST_MS: number = 250;
const MAX_REST_MS: number = 10_000;

/** Work that is done again after every request for it, but never twice at once, and never in a tight loop. */
export class Chore {
  private wanted: boolean = false;
  private busy: boolean = false;
  private timer: NodeJS.Timeout | undefined;
  private closed: boolean = false;

  /** `work` resolves to the milliseconds that it took, without the time that it waited for its turn. */
  constructor(private readonly work: () => Promise<number>) {}

  request(delayMs: number = SETTLE_MS): void {
    this.wanted = true;
    if (!this.busy) this.after(delayMs);
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.timer);
  }

  private after(delayMs: number): void {
    this.busy = true;
    if (!this.closed) this.timer = setTimeout(() => void this.run(), delayMs).unref();
  }

  private async run(): Promise<void> {
    this.busy = this.wanted;
    if (!this.wanted) return;
    this.wanted = false;
    const tookMs = await this.work().catch(() => 0);
    this.after(Math.min(Math.max(tookMs * REST_FACTOR, MIN_REST_MS), MAX_REST_MS));
  }
}
