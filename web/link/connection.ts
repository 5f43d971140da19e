import type { DescService } from "@bufbuild/protobuf";
import type { Client } from "@connectrpc/connect";
import { Code, ConnectError, createClient, type Transport } from "@connectrpc/connect";
import type { Grant } from "../../proto/gen/troupe/v1/access_pb.js";
import { DaemonService } from "../../proto/gen/troupe/v1/daemon_pb.js";
import { createStore, type Store, whenStore } from "../store.js";
import { peeksShown } from "./peek.js";
import { isAccepted, redeem, TOKEN_KEY } from "./sign-in.js";
import { openSocket } from "./socket.js";

/** A restarted daemon is back within a second, and a refused connection costs next to nothing. */
const FIRST_RETRY_MS: number = 100;
const LAST_RETRY_MS: number = 1500;
/** For a call that breaks while the connection stands, as when the host is being restarted. */
const CALL_RETRY_MS: number = 500;

export interface ConnectionState {
  readonly status: "connecting" | "connected" | "disconnected" | "signedOut";
  /** The latest connection's. Its calls fail once that is lost. */
  readonly transport?: Transport;
  /** What the page's token may do. The daemon enforces it, and the page offers no more. */
  readonly grant?: Grant;
}

/** The page's one link to the daemon, which it keeps up. */
export class Connection {
  readonly state: Store<ConnectionState> = createStore<ConnectionState>({ status: "connecting" });
  private code: string = "";
  /** One at a time. */
  private attempts: Promise<void> = Promise.resolve();
  private closeSocket: (() => void) | undefined;
  private retry: number | undefined;
  private retryMs: number = FIRST_RETRY_MS;

  constructor() {
    const connect = (): void => void this.connect();
    addEventListener("online", connect);
    addEventListener("pageshow", connect);
    document.addEventListener("visibilitychange", () => document.hidden || connect());
    addEventListener("storage", ({ key }) => key === TOKEN_KEY && connect());
    // An open socket would leave a frozen page attached, and in charge of its sessions' size.
    addEventListener("pagehide", ({ persisted }) => persisted && this.closeSocket?.());
  }

  get readOnly(): boolean {
    return this.state.get().grant?.readOnly ?? false;
  }

  /** For calls that are not repeated after a break, since a change may have been made all the same. */
  client<S extends DescService>(service: S): Client<S> {
    const { status, transport } = this.state.get();
    if (status !== "connected" || !transport) throw new Error("the page is not connected to the daemon");
    return createClient(service, transport);
  }

  /** Connects now unless connected, after trading `code` for a token if one is given. */
  connect(code: string = ""): Promise<void> {
    this.code = code || this.code;
    this.attempts = this.attempts.then(() => this.attempt());
    return this.attempts;
  }

  /**
   * Makes a call once connected, and again whenever it breaks, until it returns or `signal` aborts.
   * `onBreak` ends that by throwing.
   */
  async persist<T>(
    signal: AbortSignal,
    call: (transport: Transport, signal: AbortSignal) => Promise<T>,
    onBreak?: (error: unknown) => void,
  ): Promise<T | undefined> {
    await peeksShown();
    while (!signal.aborted) {
      const transport = await whenStore(this.state, (now) => now.status === "connected" && now.transport);
      if (signal.aborted) break;
      const attempt = new AbortController();
      try {
        return await call(transport, AbortSignal.any([signal, attempt.signal]));
      } catch (error) {
        if (!signal.aborted) onBreak?.(error);
      } finally {
        attempt.abort();
      }
      if (this.state.get().status === "connected") {
        await new Promise((resolve) => setTimeout(resolve, CALL_RETRY_MS));
      }
    }
    return undefined;
  }

  private async attempt(): Promise<void> {
    clearTimeout(this.retry);
    try {
      const { code } = this;
      if (code && (await redeem(code))) {
        this.closeSocket?.();
        this.state.update({ grant: undefined });
      }
      if (this.code === code) this.code = "";
      if (this.closeSocket) return;
      const token = localStorage.getItem(TOKEN_KEY);
      // Browsers slow down WebSockets that keep failing, Firefox by up to a minute, so a retry asks first.
      const retrying = this.state.get().status !== "connecting";
      if (token && (!retrying || (await isAccepted(token)))) this.open(token);
      else this.state.update({ status: "signedOut" });
    } catch {
      if (!this.closeSocket) this.retryLater();
    }
  }

  private open(token: string): void {
    this.closeSocket = openSocket(token, {
      opened: (transport) => {
        this.retryMs = FIRST_RETRY_MS;
        this.state.update({ status: "connected", transport });
        createClient(DaemonService, transport)
          .getDaemon({})
          .then(
            ({ grant }) => this.state.update({ grant }),
            () => {},
          );
      },
      closed: () => {
        this.closeSocket = undefined;
        this.retryLater();
      },
    });
  }

  private retryLater(): void {
    this.state.update({ status: "disconnected" });
    clearTimeout(this.retry);
    this.retry = setTimeout(() => void this.connect(), this.retryMs);
    this.retryMs = Math.min(LAST_RETRY_MS, this.retryMs * 2);
  }
}

/** An `onBreak` that retries only while the daemon or its host is out of reach. */
export function throwIfRefused(error: unknown): void {
  if (ConnectError.from(error).code !== Code.Unavailable) throw error;
}

/** For streams that last as long as the page. */
export const FOREVER: AbortSignal = new AbortController().signal;
