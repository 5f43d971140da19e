import { type DescMethod, fromBinary } from "@bufbuild/protobuf";
import { Code, ConnectError, type ContextValues, createConnectRouter } from "@connectrpc/connect";
import { createAsyncIterable, type UniversalServerResponse } from "@connectrpc/connect/protocol";
import { errorToJsonBytes } from "@connectrpc/connect/protocol-connect";
import {
  compressionBrotli,
  compressionGzip,
  universalRequestFromNodeRequest,
  universalResponseToNodeResponse,
} from "@connectrpc/connect-node";
import { MAX_MESSAGE_BYTES } from "../../proto/limits.js";
import { Encoded } from "../../proto/messages.js";
import type { Call, Route } from "../../proto/tunnel/callee.js";
import { explain } from "../explain.js";
import type { Log } from "../log.js";
import type { HttpRequest, HttpResponse } from "./http-server.js";

/**
 * Serves the routes over Connect, gRPC and gRPC-Web, with their faults explained as they are on a tunnel.
 * Connect's own adapter would print a stack trace for a caller that leaves in the middle of a write.
 */
export function connectCalls(
  routes: readonly Route[],
  log: Log,
): (path: string, request: HttpRequest, response: HttpResponse, values: ContextValues) => void {
  const router = createConnectRouter({
    readMaxBytes: MAX_MESSAGE_BYTES,
    // A misspelt "dry_run" must not merge.
    jsonOptions: { ignoreUnknownFields: false },
    acceptCompression: [compressionGzip, compressionBrotli],
    // Compressing a local stream makes it two to three times slower.
    compressMinBytes: Number.POSITIVE_INFINITY,
  });
  for (const route of routes) router.rpc(route.method as never, explaining(route, log) as never);
  const handlers = new Map(router.handlers.map((handler) => [handler.requestPath, handler]));

  return (path, request, response, values) => {
    const handler = handlers.get(path);
    if (!handler) throw new ConnectError(`there is no method ${path}`, Code.Unimplemented);
    handler(universalRequestFromNodeRequest(request, response, undefined, values))
      .then((reply) => universalResponseToNodeResponse(withAdvice(reply, handler.method), response))
      .catch((error: ConnectError) => {
        // A route's errors travel in the reply, so this one is the connection's.
        if (error.code !== Code.Aborted)
          log.info({ method: path, cause: error.message }, "a reply was cut short");
        response.destroy(error);
      });
  };
}

/** Connect turns a wrong verb, content type or HTTP version away with a bare status, of which curl shows nothing. */
function withAdvice(
  reply: UniversalServerResponse,
  { name, methodKind }: DescMethod,
): UniversalServerResponse {
  if (reply.body || ![405, 415, 505].includes(reply.status)) return reply;
  const advice =
    methodKind === "unary"
      ? `${name} takes a POST with "content-type: application/json", or a Connect or gRPC client's call`
      : `${name} is a stream, which plain JSON cannot carry. Call it with grpcurl, buf curl or another Connect or gRPC client${methodKind === "bidi_streaming" ? ", over HTTP/2" : ""}`;
  const header = new Headers(reply.header);
  header.set("content-type", "application/json");
  const body = errorToJsonBytes(new ConnectError(advice, Code.InvalidArgument), undefined);
  return { ...reply, header, body: createAsyncIterable([body]) };
}

function explaining({ method, handler }: Route, log: Log): (request: never, call: Call) => unknown {
  const explained = (error: unknown, call: Call): unknown =>
    call.signal.aborted ? error : explain(error, method, log);
  async function single(request: never, call: Call): Promise<unknown> {
    try {
      const answer = await handler(request, call);
      return answer instanceof Encoded ? fromBinary(method.output, answer.bytes) : answer;
    } catch (error) {
      throw explained(error, call);
    }
  }
  async function* stream(request: never, call: Call): AsyncGenerator<unknown> {
    try {
      yield* handler(request, call) as AsyncIterable<unknown>;
    } catch (error) {
      throw explained(error, call);
    }
  }
  return method.methodKind === "server_streaming" || method.methodKind === "bidi_streaming" ? stream : single;
}
