import {
  type DescMessage,
  type DescMethod,
  type DescService,
  fromBinary,
  type MessageInitShape,
} from "@bufbuild/protobuf";
import {
  Code,
  ConnectError,
  type ContextValues,
  type HandlerContext,
  type ServiceImpl,
} from "@connectrpc/connect";
import { errorObstacle, errorReason, refusal } from "../errors.js";
import { type Frame, FrameSchema } from "../gen/troupe/tunnel/v1/tunnel_pb.js";
import { ErrorDetailSchema, ErrorReason } from "../gen/troupe/v1/errors_pb.js";
import { type Encoded, encodeMessage, methodPath } from "../messages.js";
import { Pipe, type SendBytes, type TunnelEnd } from "./pipe.js";
import { decodeShort } from "./shorthand.js";

/** What a handler knows of its call. The signal is aborted when the call ends, in whichever way. */
export type Call = Pick<HandlerContext, "signal" | "values">;

/** A service's handlers, which serve both a tunnel and Connect's own router. A unary one may pass an answer on. */
export type Handlers<S extends DescService> = {
  [M in keyof ServiceImpl<S>]: ServiceImpl<S>[M] extends (request: infer I, call: never) => infer O
    ? (request: I, call: Call) => O | Promise<Encoded>
    : never;
};

/** A method and its handler. */
export interface Route {
  readonly method: DescMethod;
  readonly handler: (request: never, call: Call) => unknown;
}

export function routesOf<S extends DescService>(service: S, handlers: Handlers<S>): Route[] {
  const byName = handlers as Record<string, Route["handler"]>;
  return service.methods.map((method) => ({ method, handler: byName[method.localName] as Route["handler"] }));
}

export interface CalleeOptions {
  readonly routes: readonly Route[];
  /** Given to every handler. */
  readonly values: ContextValues;
  readonly maxCalls: number;
  /** Turns what a handler threw into the error that its caller gets. */
  readonly explain: (error: unknown, method: DescMethod) => ConnectError;
}

type AnyPipe = Pipe<DescMessage, DescMessage>;
type AnyMessage = MessageInitShape<DescMessage>;

/** Made once, because an error's stack trace costs more than a whole call. */
export const CALL_ENDED: ConnectError = new ConnectError("the call has ended", Code.Canceled);

/** The serving end of a tunnel. */
export function createTunnelCallee(send: SendBytes, options: CalleeOptions): TunnelEnd {
  const routes = new Map(options.routes.map((route) => [methodPath(route.method), route]));
  const calls = new Map<number, { pipe: AnyPipe; controller: AbortController }>();
  let closed = false;

  function finish(id: number): void {
    const call = calls.get(id);
    calls.delete(id);
    call?.pipe.close(CALL_ENDED);
    call?.controller.abort(CALL_ENDED);
  }

  async function serve({ method, handler }: Route, pipe: AnyPipe, signal: AbortSignal): Promise<void> {
    const streamsIn = method.methodKind === "client_streaming" || method.methodKind === "bidi_streaming";
    const streamsOut = method.methodKind === "server_streaming" || method.methodKind === "bidi_streaming";
    try {
      const request = streamsIn ? pipe.messages : await pipe.single();
      const response = handler(request as never, { signal, values: options.values });
      if (streamsOut) await pipe.sendAll(response as AsyncIterable<AnyMessage>);
      pipe.send({ end: true }, streamsOut ? undefined : ((await response) as AnyMessage));
    } catch (error) {
      if (!signal.aborted) fail(pipe, options.explain(error, method));
    }
  }

  function open(frame: Frame): void {
    if (calls.has(frame.call)) throw new Error(`call ${frame.call} is already open`);
    const route = routes.get(frame.method);
    if (!route || calls.size >= options.maxCalls) {
      const error = route
        ? refusal(ErrorReason.LIMIT_EXCEEDED, `a connection has at most ${options.maxCalls} open calls`)
        : new ConnectError(`there is no method ${frame.method.slice(0, 200)}`, Code.Unimplemented);
      fail(new Pipe<DescMessage, DescMessage>(frame.call, send, FrameSchema, FrameSchema), error);
      return;
    }
    const pipe = new Pipe(frame.call, send, route.method.input, route.method.output);
    const controller = new AbortController();
    calls.set(frame.call, { pipe, controller });
    void serve(route, pipe, controller.signal).then(() => finish(frame.call));
  }

  return {
    receive(bytes: Uint8Array): void {
      if (closed) return;
      const short = decodeShort(bytes);
      if (short) {
        calls.get(short.call)?.pipe.receiveMessage(short);
        return;
      }
      const frame = fromBinary(FrameSchema, bytes);
      if (frame.call === 0) throw new Error("the frame names no call");
      if (frame.method) open(frame);
      if (frame.cancel) finish(frame.call);
      calls.get(frame.call)?.pipe.receive(frame);
    },

    close(): void {
      closed = true;
      for (const id of calls.keys()) finish(id);
    },
  };
}

function fail(pipe: AnyPipe, error: ConnectError): void {
  pipe.send({
    end: true,
    failure: {
      code: error.code,
      message: error.rawMessage,
      reason: errorReason(error),
      ...errorObstacle(error),
      details: error.details.map(encodeDetail).filter(({ type }) => type !== ErrorDetailSchema.typeName),
    },
  });
}

function encodeDetail(detail: ConnectError["details"][number]): { type: string; value: Uint8Array } {
  if (!("desc" in detail)) return detail;
  return { type: detail.desc.typeName, value: encodeMessage(detail.desc, detail.value) };
}
