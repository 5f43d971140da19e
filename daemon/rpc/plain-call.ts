// Answers Connect's plainest calls: unary, binary, uncompressed and without a deadline. The library's path
// builds several Headers and a pipeline for each, which takes longer than most handlers do.
import { type DescMessage, fromBinary, type Message, type MessageInitShape } from "@bufbuild/protobuf";
import { Code, ConnectError, type ContextValues } from "@connectrpc/connect";
import { errorMessage } from "../../proto/errors.js";
import { MAX_MESSAGE_BYTES } from "../../proto/limits.js";
import { encodeMessage, methodPath } from "../../proto/messages.js";
import { CALL_ENDED, type CalleeOptions, type Route } from "../../proto/tunnel/callee.js";
import type { HttpRequest, HttpResponse } from "./http-server.js";
import { refuseRequest } from "./refuse.js";

const TYPE: string = "application/proto";

/** Returns whether it took the request. */
export type PlainCalls = (request: HttpRequest, response: HttpResponse, values: ContextValues) => boolean;

export function plainCalls({ routes, explain }: Pick<CalleeOptions, "routes" | "explain">): PlainCalls {
  const unary = routes.filter(({ method }) => method.methodKind === "unary");
  const byUrl = new Map(unary.map((route) => [`/${methodPath(route.method)}`, route]));

  function serve(
    { method, handler }: Route,
    request: HttpRequest,
    response: HttpResponse,
    values: ContextValues,
  ): void {
    const controller = new AbortController();
    const { signal } = controller;
    const chunks: Buffer[] = [];
    response.once("close", () => controller.abort(CALL_ENDED));
    request.on("data", (chunk: Buffer) => chunks.push(chunk));
    request.once("end", async () => {
      const body = Buffer.concat(chunks);
      // HTTP/2 also ends the body of a request that was broken off.
      if (signal.aborted || body.length !== Number(request.headers["content-length"])) return;
      try {
        const result = await handler(decode(method.input, body) as never, { signal, values });
        const bytes = encodeMessage(method.output, result as MessageInitShape<DescMessage>);
        if (!signal.aborted) send(response, bytes);
      } catch (error) {
        if (!signal.aborted) refuseRequest(request, response, explain(error, method));
      }
    });
  }

  return (request, response, values) => {
    const route = isPlain(request) ? byUrl.get(request.url as string) : undefined;
    if (route) serve(route, request, response, values);
    return route !== undefined;
  };
}

function isPlain({ method, headers }: HttpRequest): boolean {
  return (
    method === "POST" &&
    headers["content-type"] === TYPE &&
    Number(headers["content-length"]) <= MAX_MESSAGE_BYTES &&
    !("content-encoding" in headers || "connect-timeout-ms" in headers)
  );
}

/** Fails as the library does. */
function decode(schema: DescMessage, bytes: Uint8Array): Message {
  try {
    return fromBinary(schema, bytes);
  } catch (error) {
    throw new ConnectError(`parse binary: ${errorMessage(error)}`, Code.Internal);
  }
}

function send(response: HttpResponse, bytes: Uint8Array): void {
  const headers = { "content-type": TYPE, "content-length": bytes.length };
  if ("stream" in response) {
    // The response's own methods would end it a turn of the event loop later, with empty trailers.
    response.stream.respond(headers);
    response.stream.end(bytes);
  } else {
    response.writeHead(200, headers).end(bytes);
  }
}
