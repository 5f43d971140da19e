// Node's streams and ws's layers are some eighty functions, all of them cold when a key comes, and were half of
// an echo's time in Troupe. So a small message that fills one read by itself goes around them, in both
// directions. ws still opens, closes and checks the connection, and gets every read of any other form.
import type { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import type { SendBytes } from "./pipe.js";

/** A whole binary message, as RFC 6455 starts it. */
const BINARY: number = 0x82;
const MASKED: number = 0x80;
const MASK_BYTES: number = 4;
/** In place of a length of this or more, which follows in 16 bits. */
const LONGER: number = 126;
/** More than a short frame. */
const MAX_BYTES: number = 2048;

/** What is private to ws. Without these fields, every read goes to ws. */
interface Internals {
  readonly _isServer: boolean;
  readonly _receiver: { _state?: number; _bufferedBytes?: number; _fragmented?: number };
}

/**
 * Gives `receive` the small messages of `socket`, which runs uncompressed on `wire`, and returns what sends any message.
 * A client masks with zeros, so only the private socket's may use this.
 */
export function takeShortcut(socket: WebSocket, wire: Duplex, receive: (bytes: Buffer) => void): SendBytes {
  const internals = socket as unknown as Internals;
  const server = internals._isServer;
  const push = wire.push.bind(wire);

  wire.push = (chunk: Buffer | null, encoding?: BufferEncoding): boolean => {
    const { _state, _bufferedBytes, _fragmented } = internals._receiver;
    const between = _state === 0 && _bufferedBytes === 0 && _fragmented === 0 && wire.readableLength === 0;
    const message = chunk && between && socket.readyState === socket.OPEN && unframe(chunk, server);
    if (!message) return push(chunk, encoding);
    receive(message);
    return true;
  };

  return (bytes) => {
    if (bytes.length > MAX_BYTES || socket.readyState !== socket.OPEN) socket.send(bytes);
    else wire.write(frame(bytes, !server));
  };
}

function frame(bytes: Uint8Array, masked: boolean): Buffer {
  const { length } = bytes;
  const start = (length < LONGER ? 2 : 4) + (masked ? MASK_BYTES : 0);
  const framed = Buffer.allocUnsafe(start + length);
  for (let at = 2; at < start; at++) framed[at] = 0;
  framed[0] = BINARY;
  framed[1] = (masked ? MASKED : 0) | Math.min(length, LONGER);
  if (length >= LONGER) framed.writeUInt16BE(length, 2);
  framed.set(bytes, start);
  return framed;
}

/** The message, unmasked in place, if the chunk is exactly one small frame. */
function unframe(chunk: Buffer, masked: boolean): Buffer | undefined {
  if (chunk.length < 4 || chunk[0] !== BINARY) return undefined;
  const first = (chunk[1] as number) - (masked ? MASKED : 0);
  const length = first < LONGER ? first : chunk.readUInt16BE(2);
  const mask = first < LONGER ? 2 : 4;
  const start = mask + (masked ? MASK_BYTES : 0);
  if (first < 0 || first > LONGER || length > MAX_BYTES || chunk.length !== start + length) return undefined;
  for (let at = 0; masked && at < length; at++) {
    chunk[start + at] = (chunk[start + at] as number) ^ (chunk[mask + (at % MASK_BYTES)] as number);
  }
  return chunk.subarray(start);
}
