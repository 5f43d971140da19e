/** How long all background work together may keep the host from its terminals and sockets. */
const SLICE_MS: number = 0.5;

interface Turn {
  readonly work: Iterator<void, void>;
  readonly failed: (error: unknown) => void;
}

const queue: Turn[] = [];

/**
 * Runs `work` in the background, taking turns with all other such work at each
 * `yield`. It starts after the current I/O, so an echo is sent before it is parsed.
 * If it throws, `failed` is told, and the other work goes on.
 */
export function takeTurns(work: Iterator<void, void>, failed: Turn["failed"]): void {
  if (queue.push({ work, failed }) === 1) setImmediate(runSlice);
}

function runSlice(): void {
  const deadline = performance.now() + SLICE_MS;
  do {
    // It stays in the queue while it runs, so that work which it starts schedules no second slice.
    const turn = queue[0] as Turn;
    try {
      if (!turn.work.next().done) queue.push(turn);
    } catch (error) {
      queueMicrotask(() => turn.failed(error));
    }
    queue.shift();
  } while (queue.length > 0 && performance.now() < deadline);
  if (queue.length > 0) setImmediate(runSlice);
}
