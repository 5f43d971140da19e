import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { availableParallelism } from "node:os";
import { type Client, type ConnectError, createClient } from "@connectrpc/connect";
import { WebSocket } from "ws";
import { errorMessage, refusal } from "../../proto/errors.js";
import { HostService } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Home } from "../../proto/home.js";
import { MIB } from "../../proto/limits.js";
import { createTunnelCaller, type TunnelCaller } from "../../proto/tunnel/caller.js";
import { runTunnel } from "../../proto/tunnel/socket.js";
import { Changes } from "../changes.js";
import { fingerprint } from "../fingerprint.js";
import type { Log } from "../log.js";
import { noteEncoded } from "../young-garbage.js";
import { SILENCE_MS, Watchdog } from "./watchdog.js";

/** The transport gives a call's stream or answer as it is, which a client wraps in generators or decodes. */
export type Host = Client<typeof HostService> & { readonly transport: TunnelCaller };

interface Link {
  readonly socket: WebSocket;
  readonly wire: Socket;
}

/** Watch is always open, and nobody waits for it. */
const STANDING_CALLS: number = 1;
const HOST_FLAGS: readonly string[] = [
  // A small young generation frees buffers early, and saves 30 MB.
  "--max-semi-space-size=2",
  // With no core to spare, V8's helper threads take them all, to collect or to compile, and every session waits.
  ...(availableParallelism() <= 2 ? ["--single-threaded-gc", "--v8-pool-size=1"] : []),
];
/** For glibc's allocator, which otherwise keeps some 20 MB more in a host with 100 sessions. */
const HOST_ENV: NodeJS.ProcessEnv = {
  // node-pty has a thread for each terminal.
  MALLOC_ARENA_MAX: "1",
  // By themselves both rise to the largest block that was freed, and large buffers then leave holes in the heap.
  MALLOC_MMAP_THRESHOLD_: String(MIB / 2),
  MALLOC_TRIM_THRESHOLD_: String(8 * MIB),
};
const GONE: ConnectError = refusal(
  ErrorReason.HOST_UNAVAILABLE,
  "the process that owns the terminals has gone",
);

/** The daemon's connection to the host, which it finds again or else starts. */
export class HostLink {
  /** Notified with each new connection, before any other caller gets it. */
  readonly connected: Changes<Host> = new Changes();
  /** Notified when a connection breaks by itself. */
  readonly broken: Changes = new Changes();
  /** The fingerprint of the host that this daemon would start. */
  readonly build: string;
  /** The process id of the host that was last connected, once it has said. */
  pid: number = 0;
  /** Set while the host does not answer. Its sessions are as they were. */
  silence: ConnectError | undefined;
  private connection: Promise<Host> | undefined;
  private link: Link | undefined;
  private dialling: WebSocket | undefined;
  private child: number | undefined;
  private closed: boolean = false;

  constructor(
    private readonly home: Home,
    /** The host's script. */
    private readonly script: string,
    private readonly log: Log,
  ) {
    this.build = fingerprint(script);
  }

  host(): Promise<Host> {
    if (this.closed)
      return Promise.reject(refusal(ErrorReason.HOST_UNAVAILABLE, "the daemon is shutting down"));
    return this.connection ?? this.offer(this.connect());
  }

  /** Whether this daemon started the host with that process id. */
  started(pid: number): boolean {
    return pid === this.child;
  }

  /** Ends the host with all its sessions, and resolves once its process has gone. */
  async quit(): Promise<void> {
    const host = await this.host();
    this.closed = true;
    const gone = once((this.link as Link).socket, "close");
    // The host may exit before its answer is read.
    await Promise.all([host.quit({}).catch(() => {}), gone]);
  }

  /** Ends the host and starts another, for which callers wait. Only for a host with no live session. */
  replace(): void {
    const [old, link] = [this.connection, this.link as Link];
    const gone = once(link.socket, "close");
    this.link = undefined;
    void this.offer(
      Promise.all([old?.then((host) => host.quit({}).catch(() => {})), gone]).then(() => this.connect()),
    );
  }

  /** Leaves the host to its sessions. Idempotent. */
  async close(): Promise<void> {
    this.closed = true;
    this.dialling?.terminate();
    await this.connection?.catch(() => {});
    this.link?.socket.terminate();
  }

  /** Callers wait for `connecting` only so long, though it goes on. After a failure, the next caller tries again. */
  private offer(connecting: Promise<Host>): Promise<Host> {
    this.connection = new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(this.noteSilence()), this.silence ? 0 : SILENCE_MS);
      const settle = (connection: Promise<Host> | undefined): void => {
        clearTimeout(timer);
        this.connection = connection;
        this.silence = undefined;
      };
      connecting.then(
        (host) => {
          settle(connecting);
          resolve(host);
        },
        (err: unknown) => {
          settle(undefined);
          if (!this.closed) this.log.error({ err }, "the host is out of reach");
          const message = `the process that owns the terminals is out of reach: ${errorMessage(err)}`;
          reject(refusal(ErrorReason.HOST_UNAVAILABLE, message));
        },
      );
    });
    this.connection.catch(() => {});
    return this.connection;
  }

  private noteSilence(): ConnectError {
    if (this.silence) return this.silence;
    this.log.error({ hostPid: this.pid }, "the host does not answer");
    const advice = `If it was suspended, resume it: kill -CONT ${this.pid || "with the pid of troupe-host"}`;
    this.silence = refusal(
      ErrorReason.HOST_UNAVAILABLE,
      `the process that owns the terminals does not answer. ${advice}`,
    );
    return this.silence;
  }

  private async connect(): Promise<Host> {
    const link = await this.dial().catch(async (error: NodeJS.ErrnoException) => {
      if (!["ENOENT", "ECONNREFUSED", "ECONNRESET", "EPIPE"].includes(error.code ?? "")) throw error;
      await this.startHost();
      return this.dial();
    });
    this.link = link;
    const { socket, wire } = link;
    const watchdog = new Watchdog({
      heard: () => wire.bytesRead,
      ping: () => socket.ping(),
      silent: () => {
        transport.close(this.noteSilence());
        socket.terminate();
      },
    });
    const transport = runTunnel(
      socket,
      (send) => createTunnelCaller(send, (open) => watchdog.expect(open > STANDING_CALLS)),
      GONE,
      wire,
    );
    // What comes is passed on as a message in a frame.
    socket.on("message", (bytes: Buffer) => noteEncoded(bytes, 2));
    const host = { ...createClient(HostService, transport), transport };
    socket.on("close", () => {
      if (this.link !== link) return;
      this.connection = undefined;
      if (!this.closed) this.broken.notify();
    });
    this.connected.notify(host);
    return host;
  }

  /**
   * Waits for a suspended host to resume, however long. Repeated attempts would fill its socket's
   * backlog, which macOS reports as if nobody listened, and a second host would take its place.
   */
  private async dial(): Promise<Link> {
    if (this.closed) throw new Error("the daemon is shutting down");
    const wire = connect(this.home.hostSocket);
    const socket = new WebSocket("ws://host", {
      createConnection: () => wire,
      perMessageDeflate: false,
      maxPayload: 0,
      // No proxy lies on a private socket, so there is nothing to mask against.
      generateMask: (mask) => void mask.fill(0),
    });
    this.dialling = socket;
    await once(socket, "open").finally(() => {
      this.dialling = undefined;
    });
    return { socket, wire };
  }

  /** Only the daemon that holds the state folder's lock gets here, so two never race. */
  private async startHost(): Promise<void> {
    const { state, hostSocket } = this.home;
    rmSync(hostSocket, { force: true });
    // It gets none of this process's variables, which came from some project.
    const child = spawn(process.execPath, [...HOST_FLAGS, this.script, state, hostSocket], {
      cwd: "/",
      env: HOST_ENV,
      detached: true,
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    child.unref();
    this.child = child.pid;
    await new Promise((resolve, reject) => {
      child.once("message", resolve).once("error", reject);
      child.once("disconnect", () =>
        reject(new Error(`it did not start. To see why, run: node ${this.script} ${state} ${hostSocket}`)),
      );
    });
    chmodSync(hostSocket, 0o600);
  }
}
