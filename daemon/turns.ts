/** How long all background work together may keep a process from its terminals and sockets. */
const SLICE_MS: number = 0.5;
/** A key's way to the program and back to the typist, on a busy machine. */
const ECHO_MS: number = 3;
/** The shortest timer. */
const PAUSE_MS: number = 1;

interface Turn {
  readonly work: Iterator<void, void>;
  readonly failed: (error: unknown) => void;
}

const queue: Turn[] = [];
let echoingUntil: number = 0;

/**
 * Runs `work` in the background, taking turns with all other such work at each
 * `yield`. It starts after the current I/O, so an echo is sent before it is parsed.
 * If it throws, `failed` is told, and the other work goes on.
 */
export function takeTurns(work: Iterator<void, void>, failed: Turn["failed"]): void {
  if (queue.push({ work, failed }) === 1) setImmediate(nextSlice);
}

/** Runs `work` at once for one slice, in which most work ends. */
export function begin<T>(work: Generator<void, T>): IteratorResult<void, T> {
  const deadline = performance.now() + SLICE_MS;
  for (;;) {
    const step = work.next();
    if (step.done || performance.now() >= deadline) return step;
  }
}

/** Begins `work`, and does the rest of it in turns. */
export function inTurns<T>(work: Generator<void, T>): Promise<T> {
  return new Promise((resolve, reject) => {
    function* rest(): Generator<void, void> {
      resolve(yield* work);
    }
    const begun = begin(work);
    if (begun.done) resolve(begun.value);
    else takeTurns(rest(), reject);
  });
}

/**
 * Has the work that is under way pause between its slices while a key is echoed. Each process
 * that the echo wakes could otherwise wait for this one's core until the kernel's next tick.
 */
export function giveWay(): void {
  if (queue.length > 0) echoingUntil = performance.now() + ECHO_MS;
}

function nextSlice(): void {
  if (performance.now() < echoingUntil) setTimeout(runSlice, PAUSE_MS);
  else runSlice();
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
  if (queue.length > 0) setImmediate(nextSlice);
}
