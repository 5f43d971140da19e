import { chmodSync, readFileSync, rmSync } from "node:fs";
import { isIPv6 } from "node:net";
import type { DaemonOptions } from "../../proto/launch.js";
import type { Credentials } from "../access/credentials.js";
import { isLoopback } from "../access/origins.js";
import type { ServerConfig } from "../config.js";
import { type Gate, socketGate, tcpGate } from "./gate.js";
import { type HttpHandler, type HttpServer, serveHttp, type Tls } from "./http-server.js";

/** Tried on a first start. If another program has it, any free port is taken. */
export const FIRST_PORT: number = 7687;
export const DEFAULT_HOST: string = "127.0.0.1";

export type Front = (gate: Gate) => HttpHandler;

export interface TcpListener extends HttpServer {
  /** HOST:PORT, as bound. */
  readonly address: string;
  /** Where a browser finds the page. */
  readonly origin: string;
}

/** Only the holder of the state folder's lock gets here, so a file in the way is a dead daemon's. */
export async function listenOnSocket(
  path: string,
  credentials: Credentials,
  front: Front,
): Promise<HttpServer> {
  rmSync(path, { force: true });
  const server = await serveHttp({ path }, front(socketGate(credentials)));
  chmodSync(path, 0o600);
  return server;
}

/** A port that was asked for must be free; `lastPort` is only preferred. */
export async function listenOnTcp(
  options: DaemonOptions,
  config: ServerConfig,
  lastPort: number | undefined,
  credentials: Credentials,
  front: Front,
): Promise<TcpListener> {
  const host = options.host ?? config.host ?? DEFAULT_HOST;
  const asked = options.port ?? config.port;
  const tls = readTls(options.tlsCert ?? config.tlsCert, options.tlsKey ?? config.tlsKey);
  if (!isLoopback(host) && !tls && !(options.insecureHttp || config.insecureHttp)) {
    throw new Error(
      `listening on ${host} would send tokens in the clear. Give --tls-cert and --tls-key, or --insecure-http`,
    );
  }
  const name = isIPv6(host) ? `[${host}]` : host;
  const everywhere = host === "0.0.0.0" || host === "::";
  const publicHosts = [...config.publicHosts, ...(everywhere ? [] : [name])].map((each) =>
    each.toLowerCase(),
  );
  const handler = front(tcpGate(credentials, publicHosts));
  const port = asked ?? lastPort ?? FIRST_PORT;
  const server = await serveHttp({ host, port }, handler, tls).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "EADDRINUSE") throw new Error(`cannot listen on ${name}:${port}: ${error.message}`);
    if (asked !== undefined) throw new Error(`port ${port} is in use on ${name}. Choose another with --port`);
    return serveHttp({ host, port: 0 }, handler, tls);
  });
  const linkHost = isLoopback(host) ? name : (publicHosts[0] ?? "127.0.0.1");
  return {
    ...server,
    address: `${name}:${server.port}`,
    origin: `${tls ? "https" : "http"}://${linkHost}:${server.port}`,
  };
}

function readTls(cert: string | undefined, key: string | undefined): Tls | undefined {
  if (!cert && !key) return undefined;
  if (!cert || !key) throw new Error("TLS needs both a certificate and its key");
  return { cert: readFileSync(cert), key: readFileSync(key) };
}
