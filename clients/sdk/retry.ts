import { setTimeout as delay } from "node:timers/promises";
import { Code, ConnectError } from "@connectrpc/connect";

export interface RetryOptions {
  /** Cancels the call, and any wait for the daemon. */
  readonly signal?: AbortSignal;
  /** How long one outage may last, in milliseconds, before its error is thrown. */
  readonly patienceMs?: number;
  /** Told once at the start of each outage. */
  readonly onOutage?: (error: ConnectError) => void;
}

/** Ample for a daemon to restart, and short enough that one that is gone for good is reported. */
const DEFAULT_PATIENCE_MS: number = 30_000;
const FIRST_DELAY_MS: number = 20;
/** A daemon that is back is found within this time. */
const MAX_DELAY_MS: number = 500;

/** Paces the attempts to reach a daemon that is away. */
export class Backoff {
  private outageStart: number | undefined;
  private delayMs: number = FIRST_DELAY_MS;

  constructor(private readonly options: RetryOptions) {}

  /** Call when the daemon has answered: the next failure starts a new outage. */
  reset(): void {
    this.outageStart = undefined;
    this.delayMs = FIRST_DELAY_MS;
  }

  /** Resolves when it is time to try again. Throws the error if trying again cannot help. */
  async after(error: unknown): Promise<void> {
    if (!(error instanceof ConnectError) || error.code !== Code.Unavailable) throw error;
    const { signal, patienceMs = DEFAULT_PATIENCE_MS, onOutage } = this.options;
    if (this.outageStart === undefined) {
      this.outageStart = performance.now();
      onOutage?.(error);
    }
    if (performance.now() - this.outageStart >= patienceMs) throw error;
    await delay(this.delayMs, undefined, { signal }).catch(() => {
      throw ConnectError.from(signal?.reason, Code.Canceled);
    });
    this.delayMs = Math.min(this.delayMs * 2, MAX_DELAY_MS);
  }
}

/** Repeats a call for as long as it fails with UNAVAILABLE. The call must be safe to repeat. */
export async function retry<T>(call: () => Promise<T>, options: RetryOptions = {}): Promise<T> {
  const backoff = new Backoff(options);
  for (;;) {
    try {
      return await call();
    } catch (error) {
      await backoff.after(error);
    }
  }
}
