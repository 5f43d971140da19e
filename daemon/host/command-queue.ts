import { createHash } from "node:crypto";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Cause } from "../../proto/gen/troupe/v1/event_pb.js";
import { MIB } from "../../proto/limits.js";
import type { CommandHandover } from "./command-handover.js";
import { RecentMap } from "./recent-map.js";
import { requestKey } from "./request-key.js";

const MAX_WAITING: number = 1000;
const MAX_WAITING_CHARS: number = 16 * MIB;
/** About 2 MB for a session. A retry comes within seconds. */
const MAX_REQUEST_IDS: number = 10_000;

/** A call that waits for its command to start. */
interface Caller {
  resolve(offset: number): void;
  reject(error: unknown): void;
}

interface Job {
  readonly command: string;
  readonly cause: Cause | undefined;
  /** The first call and its retries. When the last has left, the job is withdrawn. */
  readonly callers: Set<Caller>;
  readonly withdrawal: AbortController;
  /** Once it is offered to the shell, it cannot be withdrawn. */
  offered: boolean;
}

/** A session's commands from tools. They run in order, and each request id at most once. */
export class CommandQueue {
  private readonly jobs: Job[] = [];
  private working: boolean = false;
  /** By author and request id: the job while it waits, and then where its output starts. */
  private readonly requests: Map<string, { readonly digest: string; progress: Job | number }> = new RecentMap(
    MAX_REQUEST_IDS,
  );

  constructor(
    readonly handover: CommandHandover,
    private readonly lifetime: AbortSignal,
  ) {
    lifetime.addEventListener("abort", () => {
      for (const job of this.jobs.filter(({ offered }) => !offered)) this.drop(job, lifetime.reason);
    });
  }

  /** Resolves with the offset of the command's output once it has started. A `timeoutMs` of 0 is none. */
  async run(
    command: string,
    cause: Cause | undefined,
    timeoutMs: number,
    signal: AbortSignal,
  ): Promise<number> {
    signal.throwIfAborted();
    const job = this.admit(command, cause);
    if (typeof job === "number") return job;
    let timer: NodeJS.Timeout | undefined;
    return new Promise<number>((resolve, reject) => {
      const caller: Caller = { resolve, reject };
      const leave = (reason: unknown): void => {
        if (job.offered || !job.callers.delete(caller)) return;
        reject(reason);
        if (job.callers.size === 0) this.drop(job, reason);
      };
      const late = "the command was withdrawn, since the shell was not free in time";
      if (timeoutMs > 0) {
        timer = setTimeout(() => leave(refusal(ErrorReason.COMMAND_NOT_STARTED, late)), timeoutMs);
      }
      signal.addEventListener("abort", () => leave(signal.reason), { once: true });
      job.callers.add(caller);
      if (!this.working) void this.work();
    }).finally(() => clearTimeout(timer));
  }

  private admit(command: string, cause: Cause | undefined): Job | number {
    const key = requestKey(cause);
    const digest = key && createHash("sha256").update(command).digest("base64");
    const known = this.requests.get(key);
    if (known?.digest === digest) return known.progress;
    if (known) throw refusal(ErrorReason.REQUEST_ID_REUSED, "that request id was used for another command");
    this.lifetime.throwIfAborted();
    const chars = this.jobs.reduce((sum, job) => sum + job.command.length, command.length);
    if (this.jobs.length >= MAX_WAITING || chars > MAX_WAITING_CHARS) {
      const limit = `${MAX_WAITING} commands, of ${MAX_WAITING_CHARS / MIB} MiB together`;
      throw refusal(ErrorReason.LIMIT_EXCEEDED, `at most ${limit}, may wait for one shell`);
    }
    const job: Job = {
      command,
      cause,
      callers: new Set(),
      withdrawal: new AbortController(),
      offered: false,
    };
    this.jobs.push(job);
    if (key) this.requests.set(key, { digest, progress: job });
    return job;
  }

  private async work(): Promise<void> {
    this.working = true;
    for (let job = this.jobs[0]; job; job = this.jobs[0]) {
      try {
        await this.handover.ready(job.withdrawal.signal);
        job.withdrawal.signal.throwIfAborted();
        job.offered = true;
        const offset = await this.handover.start(job.command, job.cause);
        this.jobs.shift();
        const request = this.requests.get(requestKey(job.cause));
        if (request) request.progress = offset;
        for (const caller of job.callers) caller.resolve(offset);
      } catch (error) {
        this.drop(job, error);
      }
    }
    this.working = false;
  }

  /** Forgets a job that did not run, so that its request id may be tried again. Idempotent. */
  private drop(job: Job, reason: unknown): void {
    if (job.withdrawal.signal.aborted) return;
    this.jobs.splice(this.jobs.indexOf(job), 1);
    this.requests.delete(requestKey(job.cause));
    job.withdrawal.abort(reason);
    for (const caller of job.callers) caller.reject(reason);
  }
}
