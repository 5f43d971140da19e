import type { IncomingMessage } from "node:http";
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { errorFromJsonBytes } from "@connectrpc/connect/protocol-connect";
import type { Protocol } from "../sdk/protocol.js";

// An import would evaluate all that the module exports, which from Node 22 on loads fetch.
const http: typeof import("node:http") = process.getBuiltinModule("node:http");
/** An idle connection is dropped before the daemon would drop it, which a call could take for an outage. */
const IDLE_MS: number = 2000;

/**
 * Makes Connect's unary calls on the daemon's socket with node:http alone, and leaves streams to `full`.
 * Most commands make no other kind, and loading fetch's Headers and HTTP/2 would add a quarter to their time.
 * These calls take their headers as a plain object, and have no timeout; use a signal.
 */
export function createQuickProtocol(socketPath: string, full?: Protocol): Protocol {
  const agent = new http.Agent({ keepAlive: true, timeout: IDLE_MS });

  async function post(
    path: string,
    own: object,
    body: Uint8Array,
    signal: AbortSignal | undefined,
  ): Promise<Uint8Array> {
    const headers = { ...own, "content-type": "application/proto", "connect-protocol-version": "1" };
    const chunks: Buffer[] = [];
    const { statusCode } = await new Promise<IncomingMessage>((resolve, reject) => {
      const request = http.request(
        { agent, socketPath, method: "POST", path, headers, signal },
        (response) => {
          response.on("data", (chunk) => chunks.push(chunk));
          response.on("end", () => resolve(response)).on("error", reject);
        },
      );
      request.on("error", reject).end(body);
    });
    const bytes = Buffer.concat(chunks);
    if (statusCode === 200) return bytes;
    throw errorFromJsonBytes(bytes, undefined, new ConnectError(`HTTP ${statusCode}`, Code.Unimplemented));
  }

  return {
    unary: async (method, signal, _timeoutMs, header, input) => {
      const request = toBinary(method.input, create(method.input, input));
      const response = await post(`/${method.parent.typeName}/${method.name}`, header ?? {}, request, signal);
      return {
        stream: false,
        service: method.parent,
        method,
        message: fromBinary(method.output, response),
        get header(): Headers {
          return new Headers();
        },
        get trailer(): Headers {
          return new Headers();
        },
      };
    },
    stream: full?.stream ?? (() => Promise.reject(new Error("this client carries no streams"))),
    close(): void {
      agent.destroy();
      full?.close();
    },
  };
}
