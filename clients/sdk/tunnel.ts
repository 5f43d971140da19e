import { connect, type Socket } from "node:net";
import { Code, ConnectError } from "@connectrpc/connect";
import { errorFromJsonBytes } from "@connectrpc/connect/protocol-connect";
import { WebSocket } from "ws";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { MAX_MESSAGE_BYTES, MIB } from "../../proto/limits.js";
import { createTunnelCaller, type TunnelCaller } from "../../proto/tunnel/caller.js";
import { type SendBytes, TUNNEL_PATH, TUNNEL_PROTOCOL } from "../../proto/tunnel/pipe.js";
import { runTunnel } from "../../proto/tunnel/socket.js";
import { assembleClient, type TroupeClient } from "./client.js";
import type { HeadersInit, Protocol } from "./protocol.js";
import { findTarget, originOf, type Target } from "./target.js";
import type { ClientOptions } from "./transport.js";

const HANDSHAKE_MS: number = 10_000;
const BROKEN: ConnectError = new ConnectError("the connection has closed", Code.Unavailable);

/** A client whose calls share one WebSocket, as the page's do. It is the quickest, since a call is no HTTP request. */
export function createTunnelClient(target: Target = findTarget(), options?: ClientOptions): TroupeClient {
  return assembleClient(target, createTunnelProtocol(target), options);
}

function createTunnelProtocol(target: Target): Protocol {
  const url = new URL(TUNNEL_PATH, originOf(target));
  let current: { readonly link: WebSocket; readonly caller: TunnelCaller } | undefined;

  /** Calls that are made during the handshake wait in order, within their windows. */
  function open(headers: HeadersInit): TunnelCaller {
    const link = new WebSocket(url, TUNNEL_PROTOCOL, {
      headers: headers as Record<string, string>,
      handshakeTimeout: HANDSHAKE_MS,
      perMessageDeflate: false,
      maxPayload: 0,
      ...("socket" in target && { createConnection: () => connect(target.socket) }),
    });
    const early: Parameters<SendBytes>[0][] = [];
    let socket: Socket | undefined;
    let openCalls = 0;
    const holdProcess = (calls: number): void => {
      openCalls = calls;
      if (calls > 0) socket?.ref();
      else socket?.unref();
    };
    const fail = (error: ConnectError): void => {
      if (current?.link === link) current = undefined;
      caller.close(error);
      link.terminate();
    };
    link.on("error", ({ message }) => fail(new ConnectError(message, Code.Unavailable)));
    link.on("close", () => fail(BROKEN));
    link.on("upgrade", (response) => {
      socket = response.socket;
      holdProcess(openCalls);
    });
    link.on("open", () => {
      for (const bytes of early.splice(0)) link.send(bytes);
    });
    link.on("unexpected-response", async (_request, response) => {
      const unknown = new ConnectError(`HTTP ${response.statusCode}`, Code.Unavailable);
      const body = response
        .toArray()
        .then((chunks) => errorFromJsonBytes(Buffer.concat(chunks), undefined, unknown));
      fail(await body.catch(() => unknown));
    });
    const sender =
      (send: SendBytes): SendBytes =>
      (bytes) => {
        // The daemon would close the connection, and with it every other call.
        if (bytes.length > MAX_MESSAGE_BYTES) {
          throw refusal(ErrorReason.LIMIT_EXCEEDED, `a request has at most ${MAX_MESSAGE_BYTES / MIB} MiB`);
        }
        if (link.readyState === WebSocket.CONNECTING) early.push(bytes);
        else send(bytes);
      };
    const caller = runTunnel(link, (send) => createTunnelCaller(sender(send), holdProcess), BROKEN);
    current = { link, caller };
    return caller;
  }

  return {
    unary: (...call) => (current?.caller ?? open(call[3])).unary(...call),
    stream: (...call) => (current?.caller ?? open(call[3])).stream(...call),
    close: () => current?.link.terminate(),
  };
}
