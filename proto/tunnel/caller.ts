import {
  type DescMessage,
  type DescMethodStreaming,
  type DescMethodUnary,
  fromBinary,
  type MessageInitShape,
} from "@bufbuild/protobuf";
import {
  Code,
  ConnectError,
  type StreamResponse,
  type Transport,
  type UnaryResponse,
} from "@connectrpc/connect";
import { refusal } from "../errors.js";
import { type Failure, FrameSchema } from "../gen/troupe/tunnel/v1/tunnel_pb.js";
import { Encoded, encodeRequest, methodPath } from "../messages.js";
import { Pipe, type SendBytes, type TunnelEnd } from "./pipe.js";
import { decodeShort } from "./shorthand.js";

/** The calling end of a tunnel: a Connect transport. Calls carry no headers. */
export interface TunnelCaller extends TunnelEnd, Transport {
  /** A unary call whose answer is left as it came, to be passed on. */
  relay<I extends DescMessage>(
    method: DescMethodUnary<I>,
    input: MessageInitShape<I>,
    signal: AbortSignal,
  ): Promise<Encoded>;
}

interface OpenCall<In extends DescMessage = DescMessage, Out extends DescMessage = DescMessage> {
  readonly pipe: Pipe<In, Out>;
  /** Forgets the call. With an error, its reader gets that at once. */
  finish(error?: Error): void;
  cancel(reason: unknown): void;
}

/** `onCalls` is told how many calls are open. */
export function createTunnelCaller(send: SendBytes, onCalls?: (open: number) => void): TunnelCaller {
  const calls = new Map<number, OpenCall>();
  const empty = { header: new Headers(), trailer: new Headers() };
  let lastCall = 0;
  let closed: Error | undefined;

  function open<In extends DescMessage, Out extends DescMessage>(
    incoming: In,
    outgoing: Out,
    signal: AbortSignal | undefined,
    timeoutMs: number | undefined,
  ): OpenCall<In, Out> {
    if (closed) throw closed;
    if (signal?.aborted) throw ConnectError.from(signal.reason, Code.Canceled);
    const id = ++lastCall;
    const onAbort = (): void => call.cancel(signal?.reason);
    const expire = (): void => call.cancel(new ConnectError("the call timed out", Code.DeadlineExceeded));
    const timer = timeoutMs ? setTimeout(expire, timeoutMs) : undefined;
    const call: OpenCall<In, Out> = {
      pipe: new Pipe(id, send, incoming, outgoing),
      finish(error?: Error): void {
        calls.delete(id);
        clearTimeout(timer);
        onCalls?.(calls.size);
        signal?.removeEventListener("abort", onAbort);
        call.pipe.close(error);
      },
      cancel(reason: unknown): void {
        call.pipe.send({ cancel: true });
        call.finish(ConnectError.from(reason, Code.Canceled));
      },
    };
    signal?.addEventListener("abort", onAbort);
    calls.set(id, call as unknown as OpenCall);
    onCalls?.(calls.size);
    return call;
  }

  function ask<I extends DescMessage, O extends DescMessage>(
    method: DescMethodUnary<I, O>,
    signal: AbortSignal | undefined,
    timeoutMs: number | undefined,
    input: MessageInitShape<I>,
  ): Pipe<O, I> {
    const { pipe, finish } = open(method.output, method.input, signal, timeoutMs);
    try {
      pipe.send({ method: methodPath(method), end: true }, new Encoded(encodeRequest(method.input, input)));
    } catch (error) {
      finish(ConnectError.from(error));
    }
    return pipe;
  }

  return {
    async unary<I extends DescMessage, O extends DescMessage>(
      method: DescMethodUnary<I, O>,
      signal: AbortSignal | undefined,
      timeoutMs: number | undefined,
      _header: unknown,
      input: MessageInitShape<I>,
    ): Promise<UnaryResponse<I, O>> {
      const message = await ask(method, signal, timeoutMs, input).single();
      return { ...empty, stream: false, service: method.parent, method, message };
    },

    async relay<I extends DescMessage>(
      method: DescMethodUnary<I>,
      input: MessageInitShape<I>,
      signal: AbortSignal,
    ): Promise<Encoded> {
      return new Encoded((await ask(method, signal, undefined, input).take()) as Uint8Array);
    },

    async stream<I extends DescMessage, O extends DescMessage>(
      method: DescMethodStreaming<I, O>,
      signal: AbortSignal | undefined,
      timeoutMs: number | undefined,
      _header: unknown,
      input: AsyncIterable<MessageInitShape<I>>,
    ): Promise<StreamResponse<I, O>> {
      const { pipe, cancel } = open(method.output, method.input, signal, timeoutMs);
      pipe.send({ method: methodPath(method) });
      pipe.sendAll(input).then(() => pipe.send({ end: true }), cancel);
      return { ...empty, stream: true, service: method.parent, method, message: pipe.messages };
    },

    receive(bytes: Uint8Array): void {
      const short = decodeShort(bytes);
      if (short) {
        calls.get(short.call)?.pipe.receiveMessage(short);
        return;
      }
      const frame = fromBinary(FrameSchema, bytes);
      const call = calls.get(frame.call);
      call?.pipe.receive(frame, frame.failure && toError(frame.failure));
      if (frame.end) call?.finish();
    },

    close(error: Error): void {
      closed ??= error;
      for (const call of calls.values()) call.finish(error);
    },
  };
}

function toError({ code, message, reason, files, directory, details }: Failure): ConnectError {
  const error = reason ? refusal(reason, message, { files, directory }) : new ConnectError(message, code);
  error.details.push(...details);
  return error;
}
