import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { type Client, type ConnectError, createClient, type Transport } from "@connectrpc/connect";
import { WebSocket } from "ws";
import { errorMessage, refusal } from "../../proto/errors.js";
import { HostService } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Home } from "../../proto/home.js";
import { createTunnelCaller } from "../../proto/tunnel/caller.js";
import { runTunnel } from "../../proto/tunnel/socket.js";
import { Changes } from "../changes.js";
import { fingerprint } from "../fingerprint.js";
import type { Log } from "../log.js";

/** The transport gives a call's stream as it is, which a client wraps in generators. */
export type Host = Client<typeof HostService> & { readonly transport: Transport };

/** A host answers in milliseconds even under a flood; one that is silent this long is suspended or hung. */
const HANDSHAKE_MS: number = 10_000;
/** On a busy machine a collection waits for each of its helper threads, and so does every session. */
const HOST_FLAGS: readonly string[] = ["--single-threaded-gc"];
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
  private connection: Promise<Host> | undefined;
  private socket: WebSocket | undefined;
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
    this.connection ??= this.guarded(this.connect());
    return this.connection;
  }

  /** Whether this daemon started the host with that process id. */
  started(pid: number): boolean {
    return pid === this.child;
  }

  /** Ends the host with all its sessions, and resolves once its process has gone. */
  async quit(): Promise<void> {
    const host = await this.host();
    this.closed = true;
    const gone = once(this.socket as WebSocket, "close");
    // The host may exit before its answer is read.
    await Promise.all([host.quit({}).catch(() => {}), gone]);
  }

  /** Ends the host and starts another, for which callers wait. Only for a host with no live session. */
  replace(): void {
    const [old, socket] = [this.connection, this.socket as WebSocket];
    const gone = once(socket, "close");
    this.socket = undefined;
    this.connection = this.guarded(
      Promise.all([old?.then((host) => host.quit({}).catch(() => {})), gone]).then(() => this.connect()),
    );
  }

  /** Leaves the host to its sessions. Idempotent. */
  async close(): Promise<void> {
    this.closed = true;
    await this.connection?.catch(() => {});
    this.socket?.terminate();
  }

  /** After a failure, the next caller tries again. */
  private guarded(connecting: Promise<Host>): Promise<Host> {
    return connecting.catch((err: unknown) => {
      this.connection = undefined;
      this.log.error({ err }, "the host is out of reach");
      throw refusal(
        ErrorReason.HOST_UNAVAILABLE,
        `the process that owns the terminals is out of reach: ${errorMessage(err)}`,
      );
    });
  }

  private async connect(): Promise<Host> {
    const socket = await this.dial().catch(async (error: NodeJS.ErrnoException) => {
      if (!["ENOENT", "ECONNREFUSED", "ECONNRESET", "EPIPE"].includes(error.code ?? "")) throw error;
      await this.startHost();
      return this.dial();
    });
    this.socket = socket;
    const transport = runTunnel(socket, createTunnelCaller, GONE);
    const host = { ...createClient(HostService, transport), transport };
    socket.on("close", () => {
      if (this.socket !== socket) return;
      this.connection = undefined;
      if (!this.closed) this.broken.notify();
    });
    this.connected.notify(host);
    return host;
  }

  private async dial(): Promise<WebSocket> {
    const socket = new WebSocket("ws://host", {
      createConnection: () => connect(this.home.hostSocket),
      handshakeTimeout: HANDSHAKE_MS,
      perMessageDeflate: false,
      maxPayload: 0,
      // No proxy lies on a private socket, so there is nothing to mask against.
      generateMask: (mask) => void mask.fill(0),
    });
    await once(socket, "open");
    return socket;
  }

  /** Only the daemon that holds the state folder's lock gets here, so two never race. */
  private async startHost(): Promise<void> {
    const { state, hostSocket } = this.home;
    rmSync(hostSocket, { force: true });
    // It gets none of this process's variables, which came from some project.
    const child = spawn(process.execPath, [...HOST_FLAGS, this.script, state, hostSocket], {
      cwd: "/",
      env: {},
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
