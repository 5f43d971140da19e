import { once } from "node:events";
import {
  type DescMessage,
  type DescMethod,
  fromBinary,
  type MessageInitShape,
  type MessageShape,
} from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { findTrailerError } from "@connectrpc/connect/protocol-grpc";
import type * as Grpc from "@grpc/grpc-js";
import { encodeRequest, methodPath } from "../../proto/messages.js";
import type { HeadersInit, Protocol } from "./protocol.js";
import { originOf, type Target } from "./target.js";

/** One call of any kind: on the wire, each is a stream in both directions. */
interface Call<O extends DescMessage> {
  readonly header: Headers;
  readonly trailer: Headers;
  readonly message: AsyncIterable<MessageShape<O>>;
}

const CHANNEL_OPTIONS: Grpc.ChannelOptions = {
  // A screen with its history can pass the default of 4 MB.
  "grpc.max_receive_message_length": -1,
  // The daemon is reached directly, whatever http_proxy says, and its name needs no TXT record.
  "grpc.enable_http_proxy": 0,
  "grpc.service_config_disable_resolution": 1,
  // A new channel must not inherit the back-off of the one that it replaces.
  "grpc.use_local_subchannel_pool": 1,
  "grpc.enable_retries": 0,
  "grpc.enable_channelz": 0,
};

/** Carries Connect's typed calls over a grpc-js channel, encoding them by their protobuf-es descriptors. */
export function createGrpcProtocol(grpc: typeof Grpc, target: Target): Protocol {
  const { protocol, hostname, port } = originOf(target);
  const secure = protocol === "https:";
  const address =
    "socket" in target ? `unix:${target.socket}` : `dns:${hostname}:${port || (secure ? 443 : 80)}`;
  const credentials = secure ? grpc.credentials.createSsl() : grpc.credentials.createInsecure();
  const calls = new Set<Grpc.ClientDuplexStream<Buffer, Buffer>>();
  let client: Grpc.Client | undefined;

  /** A channel that has failed refuses calls until its back-off ends, even if the daemon is back. */
  function connected(): Grpc.Client {
    if (client?.getChannel().getConnectivityState(false) === grpc.connectivityState.TRANSIENT_FAILURE) {
      client.close();
      client = undefined;
    }
    client ??= new grpc.Client(address, credentials, CHANNEL_OPTIONS);
    return client;
  }

  function start<I extends DescMessage, O extends DescMessage>(
    method: DescMethod & { input: I; output: O },
    signal: AbortSignal | undefined,
    timeoutMs: number | undefined,
    requestHeader: HeadersInit,
    input: AsyncIterable<MessageInitShape<I>> | Iterable<MessageInitShape<I>>,
  ): Call<O> {
    signal?.throwIfAborted();
    const metadata = grpc.Metadata.fromHttp2Headers(Object.fromEntries(new Headers(requestHeader)));
    const deadline = timeoutMs && timeoutMs > 0 ? Date.now() + timeoutMs : undefined;
    const path = `/${methodPath(method)}`;
    const call = connected().makeBidiStreamRequest(path, same, same, metadata, { deadline });
    const [header, trailer] = [new Headers(), new Headers()];
    const ended = new AbortController();
    const cancel = (): void => call.cancel();
    let failure: ConnectError | undefined;

    calls.add(call);
    signal?.addEventListener("abort", cancel);
    call.on("metadata", (received: Grpc.Metadata) => copyMetadata(received, header));
    // The status carries the same error.
    call.on("error", () => {});
    call.on("status", ({ code, details, metadata }: Grpc.StatusObject) => {
      calls.delete(call);
      signal?.removeEventListener("abort", cancel);
      copyMetadata(metadata, trailer);
      if (code !== grpc.status.OK) {
        failure ??= findTrailerError(trailer) ?? new ConnectError(details, code as number as Code, trailer);
      }
      ended.abort(null);
    });

    async function send(): Promise<void> {
      for await (const message of input) {
        if (ended.signal.aborted) return;
        if (!call.write(encode(method.input, message))) await once(call, "drain", { signal: ended.signal });
      }
      call.end();
    }

    async function* receive(): AsyncGenerator<MessageShape<O>> {
      try {
        for await (const bytes of call as AsyncIterable<Buffer>) {
          signal?.throwIfAborted();
          yield fromBinary(method.output, new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length));
        }
      } catch (error) {
        cancel();
        failure ??= ConnectError.from(error);
      }
      if (failure) throw failure;
    }

    send().catch((error: unknown) => {
      if (ended.signal.aborted) return;
      failure = ConnectError.from(error);
      cancel();
    });
    return { header, trailer, message: receive() };
  }

  return {
    unary: async (method, signal, timeoutMs, header, input) => {
      const call = start(method, signal, timeoutMs, header, [input]);
      const messages: MessageShape<typeof method.output>[] = [];
      for await (const message of call.message) messages.push(message);
      const [message] = messages;
      if (!message) throw new ConnectError("protocol error: missing response message", Code.Internal);
      return { ...call, stream: false, service: method.parent, method, message };
    },

    stream: async (method, signal, timeoutMs, header, input) => {
      return {
        ...start(method, signal, timeoutMs, header, input),
        stream: true,
        service: method.parent,
        method,
      };
    },

    close(): void {
      for (const call of calls) call.cancel();
      client?.close();
      client = undefined;
    },
  };
}

function same(bytes: Buffer): Buffer {
  return bytes;
}

function encode<I extends DescMessage>(schema: I, message: MessageInitShape<I>): Buffer {
  const bytes = encodeRequest(schema, message);
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

function copyMetadata(metadata: Grpc.Metadata, headers: Headers): void {
  for (const [name, value] of Object.entries(metadata.getMap())) {
    headers.set(name, typeof value === "string" ? value : value.toString("base64"));
  }
}
