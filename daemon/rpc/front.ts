import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { Code, ConnectError } from "@connectrpc/connect";
import type { Registry } from "prom-client";
import { type WebSocket, WebSocketServer } from "ws";
import { errorMessage, refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { MAX_MESSAGE_BYTES } from "../../proto/limits.js";
import { type CalleeOptions, createTunnelCallee, type Route } from "../../proto/tunnel/callee.js";
import { TUNNEL_PATH, TUNNEL_PROTOCOL } from "../../proto/tunnel/pipe.js";
import { runTunnel } from "../../proto/tunnel/socket.js";
import { type Caller, outOfScope, valuesFor } from "../access/caller.js";
import { explain } from "../explain.js";
import type { Log } from "../log.js";
import { connectCalls } from "./connect-calls.js";
import type { Gate } from "./gate.js";
import type { HttpHandler, HttpRequest, HttpResponse } from "./http-server.js";
import { METRICS_PATH } from "./metrics.js";
import { pageFiles } from "./page-files.js";
import { plainCalls } from "./plain-call.js";
import { refuseRequest, refuseUpgrade } from "./refuse.js";

/** Well inside the minute after which proxies close an idle link. A link silent for two is dropped. */
const PING_MS: number = 20_000;
const MAX_TUNNEL_CALLS: number = 1024;
const CLOSE_REVOKED: number = 4401;
const GONE: ConnectError = new ConnectError("the connection has closed", Code.Canceled);

/** Takes a listener's requests through its gate, to the services, a tunnel, the metrics or the page's files. */
export function createFront(
  routes: readonly Route[],
  pageFolder: string,
  metrics: Registry,
  log: Log,
): (gate: Gate) => HttpHandler {
  const page = pageFiles(pageFolder);
  const rpc = connectCalls(routes, log);
  const tunnels = new WebSocketServer({
    noServer: true,
    maxPayload: MAX_MESSAGE_BYTES,
    handleProtocols: (offered) => offered.has(TUNNEL_PROTOCOL) && TUNNEL_PROTOCOL,
  });
  const callee: Omit<CalleeOptions, "values"> = {
    routes,
    maxCalls: MAX_TUNNEL_CALLS,
    explain: (error, method) => explain(error, method, log),
  };
  const plain = plainCalls(callee);

  function request(gate: Gate, request: HttpRequest, response: HttpResponse): void {
    try {
      gate.screen(request.headers);
      const path = pathOf(request);
      if (path === METRICS_PATH) {
        sendMetrics(gate.admit(request.headers, path), response);
        return;
      }
      // Every method's path starts with its package, and no file's has a dot before a slash.
      if (!/^\/[^/]*\.[^/]*\//.test(path)) {
        page(request, response);
        return;
      }
      const caller = gate.admit(request.headers, path);
      const { revoked } = caller;
      if (revoked) whileOpen(response, revoked, () => response.destroy(new Error("the token was revoked")));
      const values = valuesFor(caller);
      if (!plain(request, response, values)) rpc(path, request, response, values);
    } catch (error) {
      refuseRequest(request, response, asRefusal(error));
    }
  }

  /** They tell of every project. */
  function sendMetrics(caller: Caller, response: HttpResponse): void {
    if (caller.grant.projectId) throw outOfScope(caller);
    response.setHeader("content-type", metrics.contentType);
    response.setHeader("cache-control", "no-store");
    metrics.metrics().then(
      (text) => response.end(text),
      (error: Error) => response.destroy(error),
    );
  }

  function upgrade(gate: Gate, request: IncomingMessage, socket: Duplex, head: Buffer): void {
    try {
      gate.screen(request.headers);
      if (pathOf(request) !== TUNNEL_PATH) throw new Error(`the only WebSocket is ${TUNNEL_PATH}`);
      const caller = gate.admit(request.headers, TUNNEL_PATH);
      const { revoked } = caller;
      const options = { ...callee, values: valuesFor(caller) };
      tunnels.handleUpgrade(request, socket, head, (link) => {
        const end = runTunnel(link, (send) => createTunnelCallee(send, options), GONE, socket);
        keepAlive(link, request.socket);
        if (!revoked) return;
        whileOpen(link, revoked, () => {
          end.close(GONE);
          link.close(CLOSE_REVOKED, "the token was revoked");
        });
      });
    } catch (error) {
      refuseUpgrade(socket, asRefusal(error));
    }
  }

  return (gate) => ({ request: request.bind(null, gate), upgrade: upgrade.bind(null, gate) });
}

function pathOf({ url = "" }: HttpRequest): string {
  return url.split("?", 1)[0] as string;
}

/** What is thrown before a handler runs is about the request's own form. */
function asRefusal(error: unknown): ConnectError {
  return error instanceof ConnectError ? error : refusal(ErrorReason.INVALID_REQUEST, errorMessage(error));
}

function whileOpen(stream: NodeJS.EventEmitter, signal: AbortSignal, onAbort: () => void): void {
  signal.addEventListener("abort", onAbort);
  stream.once("close", () => signal.removeEventListener("abort", onAbort));
}

/** Any byte shows that the peer is there: a pong may be queued behind a large paste. */
function keepAlive(link: WebSocket, socket: Socket): void {
  let silentRounds = 0;
  let heard = socket.bytesRead;
  const timer = setInterval(() => {
    silentRounds = socket.bytesRead > heard ? 1 : silentRounds + 1;
    heard = socket.bytesRead;
    if (silentRounds > 2) link.terminate();
    else link.ping();
  }, PING_MS);
  link.once("close", () => clearInterval(timer));
}
