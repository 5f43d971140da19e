// The tunnel between the daemon and the host: each frame follows its length, 4 bytes, little-endian.
// It is no WebSocket, whose layers each key would cross four times.
import type { Socket } from "node:net";
import type { ConnectError } from "@connectrpc/connect";
import { KIB, MIB } from "../proto/limits.js";
import type { SendBytes, TunnelEnd } from "../proto/tunnel/pipe.js";

const LENGTH_BYTES: number = 4;
/** Above the widest terminal's history with a colour in every cell. */
const MAX_FRAME_BYTES: number = 512 * MIB;
/** A smaller frame is quicker to copy than to write in two pieces. */
const COPY_BYTES: number = 4 * KIB;

/** Runs one end of a tunnel on a connected socket. Its calls fail with `broken` once that closes. */
export function runHostTunnel<End extends TunnelEnd>(
  socket: Socket,
  create: (send: SendBytes) => End,
  broken: ConnectError,
): End {
  const end = create((bytes) => {
    const copied = bytes.length <= COPY_BYTES;
    const head = Buffer.allocUnsafe(LENGTH_BYTES + (copied ? bytes.length : 0));
    head.writeUInt32LE(bytes.length);
    if (copied) head.set(bytes, LENGTH_BYTES);
    socket.write(head);
    if (!copied) socket.write(bytes);
  });
  let held: Buffer[] = [];
  let heldBytes = 0;
  let needed = LENGTH_BYTES;

  function take(chunk: Buffer): void {
    heldBytes += chunk.length;
    if (heldBytes < needed) {
      held.push(chunk);
      return;
    }
    const bytes = held.length === 0 ? chunk : Buffer.concat([...held, chunk]);
    let at = 0;
    for (;;) {
      needed = LENGTH_BYTES + (bytes.length - at >= LENGTH_BYTES ? bytes.readUInt32LE(at) : 0);
      if (needed > MAX_FRAME_BYTES) throw new Error("the frame is too long");
      if (bytes.length - at < needed) break;
      end.receive(bytes.subarray(at + LENGTH_BYTES, at + needed));
      at += needed;
    }
    heldBytes = bytes.length - at;
    held = heldBytes > 0 ? [bytes.subarray(at)] : [];
  }

  socket.on("data", (chunk: Buffer) => {
    try {
      take(chunk);
    } catch {
      socket.destroy();
    }
  });
  // An error closes the socket.
  socket.on("error", () => {});
  socket.on("close", () => end.close(broken));
  return end;
}
