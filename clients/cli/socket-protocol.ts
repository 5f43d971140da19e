import { type DescMessage, fromBinary, type MessageShape } from "@bufbuild/protobuf";
import { encodeEnvelope, transformSplitEnvelope } from "@connectrpc/connect/protocol";
import { endStreamFlag, errorFromJson } from "@connectrpc/connect/protocol-connect";
import { encodeRequest } from "../../proto/messages.js";
import { type Answer, begin, cutShort, type Post, plainUnary, toResponse } from "../sdk/plain-call.js";
import type { Protocol } from "../sdk/protocol.js";

// An import would evaluate all that the module exports, which from Node 22 on loads fetch.
const http: typeof import("node:http") = process.getBuiltinModule("node:http");
/** An idle connection is dropped before the daemon would drop it, which a call could take for an outage. */
const IDLE_MS: number = 2000;

/**
 * Speaks Connect on the daemon's socket with node:http alone, and leaves calls that stream their requests
 * to `full`. Loading fetch's Headers and HTTP/2 would double a command's time.
 */
export function createSocketProtocol(socketPath: string, full: Protocol): Protocol {
  const agent = new http.Agent({ keepAlive: true, timeout: IDLE_MS });
  const post: Post = (path, headers, request, signal) =>
    new Promise((resolve, reject) => {
      // Without `servername`, the agent compiles a pattern of IPv6 addresses, which takes 2 ms.
      const options = { agent, socketPath, servername: "", method: "POST", path, headers, signal };
      http
        .request(options, (body) =>
          resolve({ status: body.statusCode as number, headers: body.headers, body }),
        )
        .on("error", reject)
        .end(request);
    });

  return {
    unary: plainUnary(post),
    stream: async (method, signal, timeoutMs, header, input) => {
      if (method.methodKind !== "server_streaming")
        return full.stream(method, signal, timeoutMs, header, input);
      const { value } = await input[Symbol.asyncIterator]().next();
      const request = encodeEnvelope(0, encodeRequest(method.input, value));
      const answer = await begin(post, method, header, "application/connect+proto", request, signal);
      return toResponse({ stream: true, method, message: messagesOf(method.output, answer) }, answer);
    },
    close(): void {
      agent.destroy();
      full.close();
    },
  };
}

async function* messagesOf<Out extends DescMessage>(
  schema: Out,
  { body }: Answer,
): AsyncGenerator<MessageShape<Out>> {
  for await (const { flags, data } of transformSplitEnvelope(Number.POSITIVE_INFINITY)(body)) {
    if (flags & endStreamFlag) {
      const { error } = JSON.parse(Buffer.from(data).toString());
      if (error) throw errorFromJson(error, undefined, cutShort());
      return;
    }
    yield fromBinary(schema, data);
  }
  throw cutShort();
}
