// Connect's binary calls on the daemon's own socket, where there is no proxy, compression or deadline to
// allow for. The library's path builds several Headers and a pipeline for each, which takes longer than the call.
import type { IncomingHttpHeaders } from "node:http";
import type { Readable } from "node:stream";
import { type DescMethod, fromBinary } from "@bufbuild/protobuf";
import { Code, ConnectError, type Transport } from "@connectrpc/connect";
import { codeFromHttpStatus, errorFromJsonBytes } from "@connectrpc/connect/protocol-connect";
import { encodeRequest, methodPath } from "../../proto/messages.js";

export interface Answer {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Readable;
}

/** Makes one HTTP request, and resolves when its answer begins. The signal breaks it off. */
export type Post = (
  path: string,
  headers: Record<string, string>,
  body: Uint8Array,
  signal: AbortSignal | undefined,
) => Promise<Answer>;

/** These calls take their headers as a plain object, and have no timeout; use a signal. */
export function plainUnary(post: Post): Transport["unary"] {
  return async (method, signal, _timeoutMs, header, input) => {
    const answer = await begin(
      post,
      method,
      header,
      "application/proto",
      encodeRequest(method.input, input),
      signal,
    );
    const message = fromBinary(method.output, await readAll(answer));
    return toResponse({ stream: false, method, message }, answer);
  };
}

/** Sends a request, and throws if the daemon refuses it. */
export async function begin(
  post: Post,
  method: DescMethod,
  own: object | undefined,
  type: string,
  body: Uint8Array,
  signal: AbortSignal | undefined,
): Promise<Answer> {
  signal?.throwIfAborted();
  const headers = {
    ...own,
    "content-type": type,
    "content-length": `${body.length}`,
    "connect-protocol-version": "1",
  };
  const answer = await post(`/${methodPath(method)}`, headers, body, signal);
  if (answer.status === 200) return answer;
  const unknown = new ConnectError(`HTTP ${answer.status}`, codeFromHttpStatus(answer.status));
  throw errorFromJsonBytes(await readAll(answer), undefined, unknown);
}

/** Its headers are made only if they are read, since the first Headers loads all of fetch. */
export function toResponse<const T extends { method: DescMethod }>(
  response: T,
  { headers }: Answer,
): T & { service: DescMethod["parent"]; header: Headers; trailer: Headers } {
  return {
    ...response,
    service: response.method.parent,
    get header(): Headers {
      const named = Object.entries(headers).filter(([name]) => !name.startsWith(":"));
      return new Headers(named as [string, string][]);
    },
    get trailer(): Headers {
      return new Headers();
    },
  };
}

function readAll({ headers, body }: Answer): Promise<Uint8Array> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    body.on("data", (chunk) => chunks.push(chunk)).on("error", reject);
    body.on("end", () => {
      const whole = Buffer.concat(chunks);
      // HTTP/2 ends a body without an error when its connection goes.
      if (whole.length < Number(headers["content-length"])) reject(cutShort());
      else resolve(new Uint8Array(whole.buffer, whole.byteOffset, whole.length));
    });
    body.on("close", () => body.readableEnded || reject(cutShort()));
  });
}

export function cutShort(): ConnectError {
  return new ConnectError("the answer was cut short", Code.Unavailable);
}
