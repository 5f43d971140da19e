/** How long all background work together may keep the host from its terminals and sockets. */
const SLICE_MS: number = 0.5;

const queue: Iterator<void, void>[] = [];

/**
 * Runs `work` in the background, taking turns with all other such work at each
 * `yield`. It starts after the current I/O, so an echo is sent before it is parsed.
 * It must not throw.
 */
export function takeTurns(work: Iterator<void, void>): void {
  if (queue.push(work) === 1) setImmediate(runSlice);
}

function runSlice(): void {
  const deadline = performance.now() + SLICE_MS;
  do {
    // It stays in the queue while it runs, so that work which it starts schedules no second slice.
    const work = queue[0] as Iterator<void, void>;
    const { done } = work.next();
    queue.shift();
    if (!done) queue.push(work);
  } while (queue.length > 0 && performance.now() < deadline);
  if (queue.length > 0) setImmediate(runSlice);
}
