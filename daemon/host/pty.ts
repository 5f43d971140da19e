// The one place that touches node-pty. It uses the native binding rather than
// `spawn`, whose wrapper loses the end of the output and queues input without
// limit, even past the descriptor's life.
import { closeSync, constants, openSync, readSync, writeSync } from "node:fs";
import { createRequire } from "node:module";
import type { SocketConstructorOpts } from "node:net";
import { constants as os } from "node:os";
import { dirname, join } from "node:path";
import { ReadStream } from "node:tty";
import type { Launch } from "../../proto/gen/troupe/host/v1/host_pb.js";
import type { Exit, Size } from "../../proto/gen/troupe/v1/session_pb.js";
import { KIB, MIB } from "../../proto/limits.js";

interface Binding {
  fork(
    file: string,
    args: string[],
    env: string[],
    cwd: string,
    cols: number,
    rows: number,
    uid: number,
    gid: number,
    utf8: boolean,
    helper: string,
    onExit: (code: number, signal: number) => void,
  ): { fd: number; pid: number; pty: string };
  resize(fd: number, cols: number, rows: number, pixelWidth: number, pixelHeight: number): void;
}

const load: NodeJS.Require = createRequire(import.meta.url);
const native: { module: Binding; dir: string } = load("node-pty/lib/utils.js").loadNativeModule("pty");
const SPAWN_HELPER: string = join(dirname(load.resolve("node-pty")), native.dir, "spawn-helper");

/** A read this large suggests that more is waiting; after a smaller one, asking again is wasted time. */
const BUSY_READ_BYTES: number = 2 * KIB;
/** A terminal gives 4 KiB a read, each of which can wait for the kernel. Other sessions wait for all of them. */
const FILL_MS: number = 0.5;
/** Far more than the kernel buffers, and a bound if a background job is still writing. */
const MAX_FINAL_BYTES: number = MIB;
/** Shared by all terminals: each read is delivered before the next. */
const scratch: Buffer = Buffer.allocUnsafeSlow(128 * KIB);

export interface PtyListener {
  /** The bytes are good only until this returns. */
  output(bytes: Buffer): void;
  /** Comes after the last output. */
  exit(status: Exit["status"]): void;
}

/** A program in a pseudo-terminal. After its exit every method does nothing. */
export class Pty {
  readonly pid: number;
  private readonly reader: ReadStream;
  private master: number | undefined;

  constructor(
    launch: Launch,
    size: Size,
    private readonly listener: PtyListener,
  ) {
    const env = Object.entries(launch.env).map(([name, value]) => `${name}=${value}`);
    const { file, args, cwd } = launch;
    let slave: number | undefined;
    const onExit = (code: number, signal: number): void => {
      this.reader.destroy();
      if (slave !== undefined) closeSync(slave);
      listener.exit(signal ? { case: "signal", value: signalName(signal) } : { case: "code", value: code });
    };
    const child = native.module.fork(
      file,
      args,
      env,
      cwd,
      size.cols,
      size.rows,
      -1,
      -1,
      true,
      SPAWN_HELPER,
      onExit,
    );
    this.pid = child.pid;
    this.master = child.fd;
    this.reader = this.read(child.fd);
    try {
      // While the other side is held open, the reader sees no hang-up, which it would take for the end.
      slave = openSync(child.pty, constants.O_RDWR | constants.O_NOCTTY);
    } catch {
      // Out of descriptors. The output is still read dry before the master closes.
    }
  }

  /** Writes what the terminal takes without blocking, and returns how much that was. */
  write(bytes: Uint8Array): number {
    try {
      return this.master === undefined ? 0 : writeSync(this.master, bytes);
    } catch {
      // Full, or hung up, in which case the exit follows.
      return 0;
    }
  }

  resize(size: Size): void {
    if (this.master !== undefined) native.module.resize(this.master, size.cols, size.rows, 0, 0);
  }

  /** Kills the program's own process group. */
  kill(): void {
    try {
      if (this.master !== undefined) process.kill(-this.pid, "SIGKILL");
    } catch {
      // It has gone, or is another user's.
    }
  }

  /**
   * Reads the terminal dry and closes it, at which the kernel sends SIGHUP, even to another
   * user's program. Returns whether it was open.
   */
  hangUp(): boolean {
    const open = this.master !== undefined;
    this.reader.destroy();
    return open;
  }

  pause(): void {
    this.reader.pause();
  }

  resume(): void {
    if (this.master !== undefined) this.reader.resume();
  }

  private read(fd: number): ReadStream {
    const callback = (length: number): boolean => {
      this.deliver(length < BUSY_READ_BYTES ? length : fill(fd, length));
      return true;
    };
    const reader = new ReadStream(fd, { onread: { buffer: scratch, callback } } as SocketConstructorOpts);
    const destroy = reader._destroy;
    reader._destroy = (error: Error | null, done: (error?: Error | null) => void): void => {
      for (let total = 0, length = 1; length > 0 && total < MAX_FINAL_BYTES; total += length) {
        length = fill(fd, 0);
        this.deliver(length);
      }
      this.master = undefined;
      destroy.call(reader, error, done);
    };
    // A hang-up arrives as EIO. The exit is reported separately.
    reader.on("error", () => {});
    return reader.resume();
  }

  private deliver(length: number): void {
    if (length > 0) this.listener.output(scratch.subarray(0, length));
  }
}

/**
 * Reads into `scratch` from `start` until it is full, nothing is waiting or time is up, and returns the end.
 * It always reads once, so no progress means that the terminal is dry.
 */
function fill(fd: number, start: number): number {
  let end = start;
  const { stackTraceLimit } = Error;
  // Every call ends in EAGAIN, whose stack trace would cost as much as the reads.
  Error.stackTraceLimit = 0;
  try {
    const deadline = performance.now() + FILL_MS;
    let length: number;
    do {
      length = readSync(fd, scratch, end, scratch.length - end, null);
      end += length;
    } while (length > 0 && end < scratch.length && performance.now() < deadline);
  } catch {
    // EAGAIN or EIO: there is no more.
  }
  Error.stackTraceLimit = stackTraceLimit;
  return end;
}

function signalName(signal: number): string {
  return Object.entries(os.signals).find(([, number]) => number === signal)?.[0] ?? `SIG${signal}`;
}
