import { type ChildProcess, fork } from "node:child_process";
import { Code, ConnectError } from "@connectrpc/connect";
import { errorFromJson } from "@connectrpc/connect/protocol-connect";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Deed } from "../ledger/ledger.js";
import type { JobReply, JobRequest, Jobs } from "./jobs/catalog.js";
import type { Asker } from "./jobs/deeds.js";

/** It holds about as much memory as the daemon, and starts again in a tenth of a second. */
const IDLE_MS: number = 10_000;

interface Pending {
  resolve(value: never): void;
  reject(error: Error): void;
}

/** The daemon's end of jobs/main.ts, which is started when needed and let go when idle. */
export class GitProcess {
  private child: ChildProcess | undefined;
  private readonly pending: Map<number, Pending> = new Map();
  private lastId: number = 0;
  private idleTimer: NodeJS.Timeout | undefined;
  private closed: boolean = false;

  constructor(
    private readonly script: string,
    private readonly state: string,
    private readonly record: (deed: Deed) => void,
  ) {}

  run<Name extends keyof Jobs>(name: Name, ...args: Parameters<Jobs[Name]>): ReturnType<Jobs[Name]> {
    return this.runFor(undefined, name, ...args);
  }

  /** With an asker, what the job changes is recorded, even if the daemon does not live to see it. */
  runFor<Name extends keyof Jobs>(
    asker: Asker | undefined,
    name: Name,
    ...args: Parameters<Jobs[Name]>
  ): ReturnType<Jobs[Name]> {
    return new Promise((resolve, reject) => {
      if (this.closed) throw new ConnectError("the daemon is ending", Code.Unavailable);
      clearTimeout(this.idleTimer);
      this.child ??= this.start();
      const request: JobRequest = { id: ++this.lastId, name, args, asker };
      this.pending.set(request.id, { resolve, reject });
      this.child.send(request);
    }) as ReturnType<Jobs[Name]>;
  }

  /** Jobs that have begun are still finished. */
  close(): void {
    this.closed = true;
    this.letGo(new ConnectError("the daemon is ending", Code.Unavailable));
  }

  private start(): ChildProcess {
    // In a session of its own, where Ctrl+C on the daemon does not reach and no hook finds a terminal to ask on.
    const child = fork(this.script, [this.state], {
      cwd: "/",
      detached: true,
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      execArgv: ["--max-semi-space-size=2"],
      serialization: "advanced",
    });
    const gone = (): void => {
      if (this.child === child)
        this.letGo(refusal(ErrorReason.GIT_FAILED, "the process that runs git has died"));
    };
    child.on("message", (reply: JobReply) => this.settle(reply));
    child.on("error", gone).on("disconnect", gone).unref();
    return child;
  }

  private settle({ id, value, deed, refusal, fault }: JobReply): void {
    if (deed) this.record(deed);
    const pending = this.pending.get(id);
    this.pending.delete(id);
    if (fault) pending?.reject(new Error(fault));
    else if (refusal)
      pending?.reject(errorFromJson(refusal, undefined, new ConnectError("unreadable refusal")));
    else pending?.resolve(value as never);
    if (this.pending.size === 0) this.idleTimer = setTimeout(() => this.letGo(), IDLE_MS).unref();
  }

  private letGo(error?: Error): void {
    const { child } = this;
    this.child = undefined;
    clearTimeout(this.idleTimer);
    if (child?.connected) child.disconnect();
    for (const { reject } of this.pending.values()) reject(error as Error);
    this.pending.clear();
  }
}
