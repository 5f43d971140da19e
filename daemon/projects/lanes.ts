import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";

/** Ten times the statuses of the largest project that anyone lists. */
const MAX_WAITING: number = 10_000;

/** Runs tasks in the order given, at most `width` at a time. */
export class Lanes {
  private running: number = 0;
  private readonly waiting: (() => void)[] = [];

  constructor(private readonly width: number) {}

  get idle(): boolean {
    return this.running === 0;
  }

  async run<T>(task: () => Promise<T>): Promise<T> {
    if (this.waiting.length >= MAX_WAITING)
      throw refusal(ErrorReason.LIMIT_EXCEEDED, `${MAX_WAITING} requests are waiting for git already`);
    if (this.running < this.width) this.running++;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    try {
      return await task();
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.running--;
    }
  }
}
