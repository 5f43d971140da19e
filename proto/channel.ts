import type { Express, Take } from "./express.js";

/**
 * Hands pushed values to one `for await` reader, in order. It has no bound of
 * its own: whoever pushes keeps one.
 */
export class Channel<T> implements AsyncIterableIterator<T>, Express<T> {
  private readonly values: T[] = [];
  private outcome: { error?: unknown } | undefined;
  /** Set while the reader waits. */
  private wake: (() => void) | undefined;
  private take: Take<T> | undefined;

  /** `onTake` is told of each value as the reader takes it. */
  constructor(private readonly onTake?: (value: T) => void) {}

  push(value: T): void {
    if (this.outcome) return;
    if (this.wake && this.values.length === 0 && this.take?.(value)) {
      this.onTake?.(value);
      return;
    }
    this.values.push(value);
    this.wake?.();
  }

  express(take: Take<T>): void {
    this.take = take;
  }

  /** Ends the channel after the values that it holds, with an error if one is given. Idempotent. */
  end(error?: unknown): void {
    this.outcome ??= { error };
    this.wake?.();
  }

  /** Ends the channel now, and drops the values that it holds. */
  abort(error: unknown): void {
    this.values.length = 0;
    this.end(error);
  }

  async next(): Promise<IteratorResult<T, undefined>> {
    while (this.values.length === 0) {
      if (this.outcome?.error !== undefined) throw this.outcome.error;
      if (this.outcome) return { done: true, value: undefined };
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
      this.wake = undefined;
    }
    const value = this.values.shift() as T;
    this.onTake?.(value);
    return { done: false, value };
  }

  /** The reader has lost interest, so what is pushed from now on is dropped. */
  async return(): Promise<IteratorResult<T, undefined>> {
    this.abort(undefined);
    return { done: true, value: undefined };
  }

  /** Connect calls this on a request stream whose call has failed. */
  throw(): Promise<IteratorResult<T, undefined>> {
    return this.return();
  }

  [Symbol.asyncIterator](): this {
    return this;
  }
}
