import {
  create,
  type DescMessage,
  fromBinary,
  type MessageInitShape,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
import { Channel } from "../channel.js";
import { errorMessage, refusal } from "../errors.js";
import type { Express } from "../express.js";
import { type Frame, FrameSchema } from "../gen/troupe/tunnel/v1/tunnel_pb.js";
import { ErrorReason } from "../gen/troupe/v1/errors_pb.js";
import { KIB } from "../limits.js";
import { type Encoded, encodeMessage } from "../messages.js";
import { encodeShort, SHORTHANDS, type Short } from "./shorthand.js";

/** The path of the page's WebSocket, and its subprotocol. A second subprotocol carries the token. */
export const TUNNEL_PATH: string = "/tunnel";
export const TUNNEL_PROTOCOL: string = "troupe.tunnel.v1";
export const TOKEN_PROTOCOL_PREFIX: string = "bearer.";

/** How much a call may have unread in each direction: enough to keep a loopback link busy. */
const WINDOW_BYTES: number = 512 * KIB;
/** Counted against the window for each message, so that empty ones are bounded too. */
const MESSAGE_OVERHEAD_BYTES: number = 64;

export type FrameInit = Partial<Omit<MessageInitShape<typeof FrameSchema>, "$typeName">>;
export type SendBytes = (bytes: Uint8Array<ArrayBuffer>) => void;

/** One end of a tunnel, fed by whoever owns the WebSocket. */
export interface TunnelEnd {
  /** Takes one binary message. Throws if the peer breaks the protocol: close the socket then. */
  receive(bytes: Uint8Array): void;
  /** Fails every open call, and all later ones. Idempotent. */
  close(error: Error): void;
}

/** One end of one call: messages in and out, each direction under its own window. */
export class Pipe<In extends DescMessage, Out extends DescMessage> {
  private readonly inbox: Channel<Uint8Array | Short> = new Channel((message) => this.consume(message));
  private sendWindow: number = WINDOW_BYTES;
  private receiveWindow: number = WINDOW_BYTES;
  private consumed: number = 0;
  private onRoom: (() => void) | undefined;
  private open: boolean = true;

  constructor(
    private readonly call: number,
    private readonly sendBytes: SendBytes,
    private readonly incoming: In,
    private readonly outgoing: Out,
  ) {}

  /** Sends a frame, with a message if one is given. Does nothing once the pipe is closed. */
  send(fields: FrameInit, value?: MessageInitShape<Out> | Encoded): void {
    if (!this.open) return;
    const frame = create(FrameSchema, fields);
    frame.call = this.call;
    if (value !== undefined) {
      frame.message = encodeMessage(this.outgoing, value);
      this.sendWindow -= weigh(frame.message);
    }
    this.sendBytes(toBinary(FrameSchema, frame));
  }

  /** Sends each value as the window allows, and takes no further one until there is room. */
  async sendAll(values: Express<MessageInitShape<Out>>): Promise<void> {
    values.express?.((value) => this.sendWindow > 0 && this.sendShort(value));
    for await (const value of values) {
      // What went ahead of it, unasked, may have used the window up.
      while (this.full) await this.room();
      if (!this.sendShort(value)) this.send({}, value);
      while (this.full) await this.room();
      if (!this.open) return;
    }
  }

  /** Takes a frame from the peer. `error` is how the messages end, if this frame ends them. */
  receive(frame: Frame, error?: Error): void {
    if (frame.message) this.receiveMessage(frame.message);
    if (frame.credit > 0) {
      this.sendWindow = Math.min(WINDOW_BYTES, this.sendWindow + frame.credit);
      this.onRoom?.();
    }
    if (frame.end) this.inbox.end(error);
  }

  receiveMessage(message: Uint8Array | Short): void {
    if (this.receiveWindow <= 0) throw new Error(`call ${this.call} overran its window`);
    this.receiveWindow -= weigh(message);
    this.inbox.push(message);
  }

  /** The peer's messages. */
  readonly messages: Express<MessageShape<In>> = {
    express: (take) =>
      this.inbox.express((message) => !(message instanceof Uint8Array) && take(this.decode(message))),
    [Symbol.asyncIterator]: () => ({
      next: async (): Promise<IteratorResult<MessageShape<In>>> => {
        const taken = await this.inbox.next();
        return taken.done ? taken : { value: this.decode(taken.value) };
      },
    }),
  };

  /** The peer's only message. */
  async single(): Promise<MessageShape<In>> {
    return this.decode(await this.take());
  }

  /** The same, as it came. */
  async take(): Promise<Uint8Array | Short> {
    const taken = await this.inbox.next();
    if (taken.done) throw refusal(ErrorReason.INVALID_REQUEST, "the call has no message");
    return taken.value;
  }

  /** Stops sending. With an error, unread messages are dropped and the reader gets it. */
  close(error?: Error): void {
    this.open = false;
    if (error) this.inbox.abort(error);
    this.onRoom?.();
  }

  private get full(): boolean {
    return this.open && this.sendWindow <= 0;
  }

  private room(): Promise<void> {
    return new Promise((resolve) => {
      this.onRoom = resolve;
    });
  }

  /** Returns whether the message has a short form. */
  private sendShort(value: MessageInitShape<Out>): boolean {
    const short = this.open ? SHORTHANDS[this.outgoing.typeName]?.shorten(value) : undefined;
    if (!short) return false;
    this.sendWindow -= weigh(short);
    this.sendBytes(encodeShort(this.call, short));
    return true;
  }

  private decode(message: Uint8Array | Short): MessageShape<In> {
    try {
      if (message instanceof Uint8Array) return fromBinary(this.incoming, message);
      const shorthand = SHORTHANDS[this.incoming.typeName];
      if (!shorthand) throw new Error("it has no short form");
      return shorthand.expand(message) as MessageShape<In>;
    } catch (error) {
      throw refusal(ErrorReason.INVALID_REQUEST, `malformed ${this.incoming.name}: ${errorMessage(error)}`);
    }
  }

  private consume(message: Uint8Array | Short): void {
    this.consumed += weigh(message);
    if (this.consumed < WINDOW_BYTES / 2) return;
    this.receiveWindow += this.consumed;
    this.send({ credit: this.consumed });
    this.consumed = 0;
  }
}

/** What a message takes of its call's window. */
function weigh(message: Uint8Array | Short): number {
  return (message instanceof Uint8Array ? message : message.bytes).length + MESSAGE_OVERHEAD_BYTES;
}
