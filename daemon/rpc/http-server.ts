import { once } from "node:events";
import { createServer as createHttp1, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createHttp2, type Http2ServerRequest, type Http2ServerResponse } from "node:http2";
import { type AddressInfo, createServer, type ListenOptions, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { createServer as createTls } from "node:tls";
import { MIB } from "../../proto/limits.js";

export type HttpRequest = IncomingMessage | Http2ServerRequest;
export type HttpResponse = ServerResponse | Http2ServerResponse;

export interface HttpHandler {
  request(request: HttpRequest, response: HttpResponse): void;
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
}

export interface HttpServer {
  /** Zero on a Unix socket. */
  readonly port: number;
  /** Breaks every connection, so that no client takes the end of a stream for its completion. */
  close(): Promise<void>;
}

export interface Tls {
  readonly cert: Buffer;
  readonly key: Buffer;
}

const HTTP2_PREFACE: string = "PRI";
/** A connection that has said nothing by then is dropped. */
const FIRST_BYTES_MS: number = 30_000;
/** How much a caller may send ahead on HTTP/2. The default of 64 KiB slows large input. */
const WINDOW_BYTES: number = MIB;

/** Calls at once on one HTTP/2 connection: a few for each session that there can be. */
const MAX_STREAMS: number = 8192;

/** Serves HTTP/1.1 and HTTP/2 on one port or socket, told apart by a connection's first bytes. */
export async function serveHttp(where: ListenOptions, handler: HttpHandler, tls?: Tls): Promise<HttpServer> {
  const http1 = createHttp1({ requestTimeout: 0, headersTimeout: FIRST_BYTES_MS }, handler.request);
  http1.on("upgrade", handler.upgrade);
  // Its timeouts run only once it believes that it listens.
  http1.emit("listening");
  const http2 = createHttp2(
    {
      settings: { initialWindowSize: WINDOW_BYTES, maxConcurrentStreams: MAX_STREAMS },
      maxSessionMemory: 256,
    },
    handler.request,
  );
  http2.on("session", (session) =>
    session.once("connect", () => session.setLocalWindowSize(4 * WINDOW_BYTES)),
  );

  function route(socket: Socket): void {
    const timer = setTimeout(() => socket.destroy(), FIRST_BYTES_MS).unref();
    const peek = (): void => {
      const first: Buffer | null = socket.read(HTTP2_PREFACE.length);
      if (!first) return;
      clearTimeout(timer);
      socket.off("readable", peek);
      if (first.length < HTTP2_PREFACE.length) return void socket.destroy();
      socket.unshift(first);
      (first.toString("latin1") === HTTP2_PREFACE ? http2 : http1).emit("connection", socket);
    };
    socket.on("readable", peek).on("error", () => socket.destroy());
  }

  const options = { noDelay: true, keepAlive: true, keepAliveInitialDelay: FIRST_BYTES_MS };
  const server = tls
    ? createTls({ ...options, ...tls, ALPNProtocols: ["h2", "http/1.1"] }, route)
    : createServer(options, route);
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) =>
    sockets.add(socket.once("close", () => sockets.delete(socket))),
  );
  try {
    await once(server.listen(where), "listening");
  } catch (error) {
    http1.close();
    throw error;
  }
  // Running out of descriptors fails one accept, not the daemon.
  server.on("error", () => {});

  return {
    port: (server.address() as AddressInfo).port ?? 0,
    close: async () => {
      server.close();
      http1.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
