import type { DescMessage } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { errorReason, refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { HeadersInit, Protocol } from "./protocol.js";
import { originOf, type Target } from "./target.js";

export interface ClientOptions {
  /** The kind of client that the ledger records: one lower-case word. Absent means "sdk". */
  readonly name?: string;
}

/** The codes under which Connect and grpc-js report a connection that failed, each in its own way. */
const CONNECTION_CODES: ReadonlySet<Code> = new Set([
  Code.Unavailable,
  Code.Canceled,
  Code.Aborted,
  Code.Internal,
  Code.Unknown,
]);

/** Adds to a protocol the caller's headers and the client's errors. It knows no service, so it loads quickly. */
export function createTransport(
  target: Target,
  protocol: Protocol,
  { name = "sdk" }: ClientOptions = {},
): Protocol {
  const { origin } = originOf(target);
  const place = "socket" in target ? target.socket : origin;
  const { token } = target;
  if (token !== undefined && !/^[!-~]+$/.test(token)) {
    throw new Error("the token is empty, or has a space or another character that no token has");
  }
  const own = { "troupe-client": name, ...(token && { authorization: `Bearer ${token}` }) };
  let closed = false;

  function prepare(header: HeadersInit): HeadersInit {
    if (closed) throw new ConnectError("the client is closed", Code.Canceled);
    return header ? { ...own, ...Object.fromEntries(new Headers(header)) } : own;
  }

  function explain(thrown: unknown, signal: AbortSignal | undefined): ConnectError {
    if (closed) return new ConnectError("the client is closed", Code.Canceled);
    if (signal?.aborted) return ConnectError.from(signal.reason, Code.Canceled);
    const error = ConnectError.from(thrown);
    if (!isConnectionFailure(error)) return error;
    const message = `cannot reach the daemon at ${place}: ${error.rawMessage}`;
    return new ConnectError(message, Code.Unavailable, undefined, undefined, error);
  }

  return {
    unary: async (method, signal, timeoutMs, header, input, values) => {
      refuseTextForList(method.input, input);
      try {
        return await protocol.unary(method, signal, timeoutMs, prepare(header), input, values);
      } catch (error) {
        throw explain(error, signal);
      }
    },

    stream: async (method, signal, timeoutMs, header, input, values) => {
      let inputFailure: ConnectError | undefined;
      const fail = (error: unknown): never => {
        throw inputFailure ?? explain(error, signal);
      };
      // Connect takes only generators, and would report the caller's own error as the connection's.
      async function* requests(): typeof input {
        try {
          for await (const request of input) yield request;
        } catch (error) {
          if (!(error instanceof ConnectError)) inputFailure = ConnectError.from(error);
          throw error;
        }
      }
      try {
        const response = await protocol.stream(
          method,
          signal,
          timeoutMs,
          prepare(header),
          requests(),
          values,
        );
        const messages = response.message[Symbol.asyncIterator]();
        const message = { [Symbol.asyncIterator]: () => ({ next: () => messages.next().catch(fail) }) };
        // A copy would read its headers, which some protocols make only then.
        return Object.assign(response, { message });
      } catch (error) {
        return fail(error);
      }
    },

    close(): void {
      closed = true;
      protocol.close();
    },
  };
}

/** Protobuf would send each character as an item, so `command: "ls"` would run `l`. */
function refuseTextForList({ fields }: DescMessage, request: object | undefined): void {
  for (const { fieldKind, localName } of fields) {
    if (fieldKind === "list" && typeof Reflect.get(request ?? {}, localName) === "string")
      throw refusal(ErrorReason.INVALID_REQUEST, `${localName} is an array, and not a string`);
  }
}

function isConnectionFailure(error: ConnectError): boolean {
  if (errorReason(error) !== ErrorReason.UNSPECIFIED) return false;
  // Connect calls a response that was cut short an invalid argument, and a request that it cannot encode internal.
  if (error.rawMessage.startsWith("protocol error")) return true;
  return CONNECTION_CODES.has(error.code) && !error.rawMessage.startsWith("serialize binary");
}
