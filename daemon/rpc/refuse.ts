import { STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import type { ConnectError } from "@connectrpc/connect";
import { encodeEnvelope } from "@connectrpc/connect/protocol";
import {
  codeToHttpStatus,
  endStreamFlag,
  endStreamToJson,
  errorToJson,
} from "@connectrpc/connect/protocol-connect";
import { setTrailerStatus } from "@connectrpc/connect/protocol-grpc";
import type { HttpRequest, HttpResponse } from "./http-server.js";

/** Answers with an error in the protocol that the request speaks, without reading its body. */
export function refuseRequest(request: HttpRequest, response: HttpResponse, error: ConnectError): void {
  const type = request.headers["content-type"] ?? "";
  if (type.startsWith("application/grpc")) {
    const status = Object.fromEntries(setTrailerStatus(new Headers(), error));
    // With no body, gRPC's status goes in the only header block.
    for (const [name, value] of Object.entries({ ...status, "content-type": type }))
      response.setHeader(name, value);
    response.end();
  } else if (type.startsWith("application/connect+")) {
    const end = JSON.stringify(endStreamToJson(new Headers(), error, undefined));
    response.setHeader("content-type", type);
    response.end(encodeEnvelope(endStreamFlag, Buffer.from(end)));
  } else {
    response.statusCode = codeToHttpStatus(error.code);
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify(errorToJson(error, undefined)));
  }
}

/** Answers a WebSocket handshake with an error, and closes the connection. */
export function refuseUpgrade(socket: Duplex, error: ConnectError): void {
  const status = codeToHttpStatus(error.code);
  const body = JSON.stringify(errorToJson(error, undefined));
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nconnection: close\r\ncontent-type: application/json`;
  socket.on("error", () => {});
  socket.end(`${head}\r\ncontent-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`, () => socket.destroy());
}
