import { setImmediate } from "node:timers/promises";
import { errorMessage } from "../../proto/errors.js";
import { KIB, MIB } from "../../proto/limits.js";
import type { Log } from "../log.js";
import { sqliteFault } from "./sqlite-fault.js";

const RETRY_MS: number = 2000;
/** What a waiting write is counted as, beside its text. */
const WRITE_CHARS: number = KIB;
/** About 16,000 writes of the usual size. */
const MAX_CHARS: number = 16 * MIB;

interface Write {
  readonly work: () => void;
  readonly chars: number;
}

/** Writes of what has already happened. While the database takes none, as on a full disk, they wait here in order. */
export class Backlog {
  /** Why writes are waiting. Empty if none is. */
  failure: string = "";
  private readonly waiting: Map<unknown, Write> = new Map();
  private chars: number = 0;
  private timer: NodeJS.Timeout | undefined;
  private closed: boolean = false;

  constructor(private readonly log: Log) {}

  /** It still takes writes then. Whoever could add them without end must wait or refuse. */
  get full(): boolean {
    return this.chars >= MAX_CHARS;
  }

  /** `work` is one transaction, and holds `chars` of text. It is dropped if one with the same `key` is waiting. */
  add(work: () => void, chars: number = 0, key: unknown = work): void {
    if (this.closed || this.waiting.has(key)) return;
    this.waiting.set(key, { work, chars: chars + WRITE_CHARS });
    this.chars += chars + WRITE_CHARS;
    if (this.waiting.size === 1) this.writeFirst();
  }

  /** Writes all that can be written now. */
  async flush(): Promise<void> {
    while (this.writeFirst()) await setImmediate();
  }

  /** What cannot be written even now is lost. */
  async close(): Promise<void> {
    await this.flush();
    this.closed = true;
    clearInterval(this.timer);
    if (this.failure) this.log.error({ writes: this.waiting.size }, "writes to the database were lost");
    this.waiting.clear();
  }

  /** Returns whether to go on. */
  private writeFirst(): boolean {
    const [first] = this.waiting;
    if (!first) return false;
    const [key, { work, chars }] = first;
    try {
      work();
    } catch (err) {
      if (sqliteFault(err)) {
        if (!this.failure) this.log.error({ err }, "the database cannot be written");
        this.failure = errorMessage(err);
        this.timer ??= setInterval(() => void this.flush(), RETRY_MS).unref();
        return false;
      }
      // It would fail for ever, and hold up all that follow it.
      this.log.error({ err }, "a write to the database was dropped");
    }
    this.waiting.delete(key);
    this.chars -= chars;
    if (this.waiting.size > 0) return true;
    clearInterval(this.timer);
    this.timer = undefined;
    this.failure = "";
    return false;
  }
}
