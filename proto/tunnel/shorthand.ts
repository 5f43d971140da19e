// A key and its echo cross two tunnels each, and protobuf's reflection was most of their time. So these two
// messages of Attach have a frame of fixed layout, little-endian, whose first byte starts no protobuf message:
//
//   0x00 | call (4) | three 64-bit floats | bytes
//
// For keys the numbers are the sequence, 0 and 0. For output: its offset, its time in ms, and the input sequence.
import { eventOf } from "../events.js";
import type { AttachRequest, AttachResponse } from "../gen/troupe/v1/attach_pb.js";

const HEADER_BYTES: number = 29;
/** A larger message is worth protobuf's time. */
const MAX_BYTES: number = 1024;

export interface Short {
  readonly first: number;
  readonly second: number;
  readonly third: number;
  readonly bytes: Uint8Array;
}

/** The short form of one type of message. */
export interface Shorthand<Message = never> {
  /** Undefined if the message holds more than the short form can. Any field may be absent, as before `create`. */
  shorten(message: Partial<Message>): Short | undefined;
  expand(short: Short): Message;
}

const keys: Shorthand<AttachRequest> = {
  shorten: ({ kind }) => {
    if (kind?.case !== "input") return undefined;
    const { data, sequence = 0n, paste, attemptId, report } = kind.value;
    const plain = data?.length <= MAX_BYTES && !paste && !attemptId && !report && fits(sequence);
    return plain ? { first: Number(sequence), second: 0, third: 0, bytes: data } : undefined;
  },
  expand: ({ first, bytes: data }) => ({
    $typeName: "troupe.v1.AttachRequest",
    kind: {
      case: "input",
      value: {
        $typeName: "troupe.v1.AttachInput",
        data,
        sequence: BigInt(first),
        paste: false,
        attemptId: "",
        report: false,
      },
    },
  }),
};

const output: Shorthand<AttachResponse> = {
  shorten: ({ kind, receipt, replay, inputSequence = 0n }) => {
    if (kind?.case !== "event" || kind.value.kind?.case !== "output" || receipt || replay) return undefined;
    const { offset, nextOffset, time } = kind.value;
    const bytes = kind.value.kind.value;
    if (!time || bytes.length > MAX_BYTES || Number(nextOffset - offset) !== bytes.length) return undefined;
    const ms = Number(time.seconds) * 1000 + time.nanos / 1e6;
    return { first: Number(offset), second: ms, third: Number(inputSequence), bytes };
  },
  expand: ({ first, second, third, bytes }) => ({
    $typeName: "troupe.v1.AttachResponse",
    kind: {
      case: "event",
      value: eventOf({
        offset: first,
        next: first + bytes.length,
        time: second,
        kind: { case: "output", value: bytes },
      }),
    },
    receipt: 0n,
    replay: false,
    inputSequence: BigInt(third),
  }),
};

/** The host gets a request inside a message of its own. */
const relayedKeys: Shorthand<{ $typeName: string; request?: AttachRequest }> = {
  shorten: ({ request }) => request && keys.shorten(request),
  expand: (short) => ({ $typeName: "troupe.host.v1.AttachRequest", request: keys.expand(short) }),
};

/** By the message's type name. */
export const SHORTHANDS: Readonly<Record<string, Shorthand<unknown> | undefined>> = {
  "troupe.v1.AttachRequest": keys,
  "troupe.v1.AttachResponse": output,
  "troupe.host.v1.AttachRequest": relayedKeys,
};

function fits(value: bigint): boolean {
  return value >= 0n && value <= Number.MAX_SAFE_INTEGER;
}

export function encodeShort(call: number, { first, second, third, bytes }: Short): Uint8Array<ArrayBuffer> {
  const frame = new Uint8Array(HEADER_BYTES + bytes.length);
  frame.set(bytes, HEADER_BYTES);
  const view = new DataView(frame.buffer);
  view.setUint32(1, call, true);
  view.setFloat64(5, first, true);
  view.setFloat64(13, second, true);
  view.setFloat64(21, third, true);
  return frame;
}

/** Undefined for a protobuf frame. Throws if it is malformed. */
export function decodeShort(frame: Uint8Array): (Short & { readonly call: number }) | undefined {
  if (frame[0] !== 0) return undefined;
  const view = new DataView(frame.buffer, frame.byteOffset, frame.length);
  const whole = (at: number): number => {
    const value = view.getFloat64(at, true);
    if (Number.isSafeInteger(value) && value >= 0) return value;
    throw new Error("a short frame holds a number that is not whole");
  };
  const call = view.getUint32(1, true);
  return { call, first: whole(5), second: whole(13), third: whole(21), bytes: frame.subarray(HEADER_BYTES) };
}
