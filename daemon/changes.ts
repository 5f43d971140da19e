/** Tells whoever follows something that it has changed. It queues nothing: followers look for themselves. */
export class Changes<T = void> {
  private readonly listeners: Set<(value: T) => void> = new Set();

  notify(value: T): void {
    for (const listener of this.listeners) listener(value);
  }

  /** Calls `listener` at each change, until `signal` is aborted. */
  listen(listener: (value: T) => void, signal: AbortSignal): void {
    if (signal.aborted) return;
    this.listeners.add(listener);
    signal.addEventListener("abort", () => this.listeners.delete(listener), { once: true });
  }

  /** Resolves at the next change, or after `timeoutMs`. Rejects when `signal` is aborted. */
  next(signal?: AbortSignal, timeoutMs?: number): Promise<void> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const settle = (): void => {
        this.listeners.delete(settle);
        signal?.removeEventListener("abort", settle);
        clearTimeout(timer);
        if (signal?.aborted) reject(signal.reason);
        else resolve();
      };
      const timer = timeoutMs === undefined ? undefined : setTimeout(settle, timeoutMs);
      this.listeners.add(settle);
      signal?.addEventListener("abort", settle);
    });
  }

  /** Yields `initial`, and then the distinct values that were notified while the reader was busy. */
  async *batches(initial: Iterable<T>, signal: AbortSignal): AsyncGenerator<T[]> {
    const pending = new Set(initial);
    this.listen((value) => pending.add(value), signal);
    for (;;) {
      const batch = [...pending];
      pending.clear();
      yield batch;
      if (pending.size === 0) await this.next(signal);
    }
  }
}
