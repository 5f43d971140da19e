import { setImmediate, setTimeout } from "node:timers/promises";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { MAX_INPUT_BYTES, MIB } from "../../proto/limits.js";

/** Past this backlog a sender is kept waiting until the program has read its input. */
const PACE_BYTES: number = 2 * MIB;
/** Past this one, input is refused. It holds the largest input behind another. */
const MAX_BACKLOG_BYTES: number = 2 * MAX_INPUT_BYTES + PACE_BYTES;
/** Counted for each operation, which bounds their number. */
const OPERATION_BYTES: number = 256;
/** A program that is reading makes room within this time, which is too short for a timer. */
const EAGER_MS: number = 1;
const MAX_BACK_OFF_MS: number = 50;
/** After a run of short operations, such as the answers to a storm of queries, other sessions get a turn. */
const RUN_MS: number = 0.5;

/** Writes bytes to the terminal, and resolves once it has taken them all. */
export type Write = (bytes: Uint8Array) => Promise<void>;

interface Operation {
  readonly size: number;
  readonly run: (write: Write) => Promise<void>;
  resolve?: () => void;
  reject?: (error: unknown) => void;
}

/** A session's one ordered, bounded queue. Each operation has the terminal to itself while it runs. */
export class InputQueue {
  private readonly operations: Operation[] = [];
  private backlog: number = 0;
  private closed: Error | undefined;

  /** `tryWrite` returns how many bytes the terminal took without blocking. */
  constructor(private readonly tryWrite: (bytes: Uint8Array) => number) {}

  get isClosed(): boolean {
    return this.closed !== undefined;
  }

  /** Whether the program is so far behind that senders are kept waiting. */
  get behind(): boolean {
    return this.backlog > PACE_BYTES;
  }

  /**
   * Queues an operation of about `bytes`, and starts it in this tick if it is the
   * only one. Throws if it is refused. Returns a promise if its sender should wait.
   */
  add(bytes: number, run: Operation["run"], awaited: boolean = false): Promise<void> | undefined {
    if (this.closed) throw this.closed;
    const operation: Operation = { size: bytes + OPERATION_BYTES, run };
    if (this.backlog + operation.size > MAX_BACKLOG_BYTES) {
      const waiting = `${Math.round(this.backlog / MIB)} MiB`;
      throw refusal(
        ErrorReason.INPUT_QUEUE_FULL,
        `the program is not reading its input, and ${waiting} already waits`,
      );
    }
    this.backlog += operation.size;
    const read =
      awaited || this.behind
        ? new Promise<void>((resolve, reject) => Object.assign(operation, { resolve, reject }))
        : undefined;
    // Not every sender waits for it.
    read?.catch(() => {});
    if (this.operations.push(operation) === 1) void this.drain();
    return read;
  }

  /** Queues an operation, and gives its result. */
  async result<T>(bytes: number, run: (write: Write) => Promise<T>): Promise<T> {
    let result: T | undefined;
    const keep = async (write: Write): Promise<void> => {
      result = await run(write);
    };
    await this.add(bytes, keep, true);
    return result as T;
  }

  /** Writes one byte without queuing it, if nothing waits and the terminal takes it. */
  writeIfIdle(byte: Uint8Array): boolean {
    return this.operations.length === 0 && !this.closed && this.tryWrite(byte) > 0;
  }

  /** Drops what is queued, and refuses more with `reason`. Idempotent. */
  close(reason: Error): void {
    this.closed ??= reason;
    for (const operation of this.operations.splice(0)) operation.reject?.(reason);
  }

  private async drain(): Promise<void> {
    let since = performance.now();
    for (let operation = this.operations[0]; operation; operation = this.operations[0]) {
      try {
        await operation.run(this.write);
        operation.resolve?.();
      } catch (error) {
        operation.reject?.(error);
      }
      if (this.operations.length > 1 && performance.now() - since > RUN_MS) {
        await setImmediate();
        since = performance.now();
      }
      this.backlog -= operation.size;
      this.operations.shift();
    }
  }

  private readonly write: Write = async (bytes) => {
    let stalledSince: number | undefined;
    for (let rest = bytes; rest.length > 0; ) {
      if (this.closed) throw this.closed;
      const written = this.tryWrite(rest);
      rest = rest.subarray(written);
      if (rest.length === 0) return;
      if (written > 0 || stalledSince === undefined) stalledSince = performance.now();
      const stalled = performance.now() - stalledSince;
      await (stalled < EAGER_MS ? setImmediate() : setTimeout(Math.min(stalled / 2, MAX_BACK_OFF_MS)));
    }
  };
}
