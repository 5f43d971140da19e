import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Scope } from "./scope.js";

/** 20 Mbit/s. */
const BYTES_PER_MS = 2500;
const ONE_WAY_MS = 20;
/** Bytes arrive in pieces of this size at most, about 6 ms of the link. */
const PIECE_BYTES = 16_384;
/** A sender is held back once this much of the link's time is queued, as by a router's buffer. */
const QUEUE_MS = 40;

/** One direction of the link, which all connections share. */
interface Wire {
  freeAt: number;
}

/** Relays a loopback port at 20 Mbit/s each way with a round trip of 40 ms. Returns the port to use instead. */
export async function startSlowLink(scope: Scope, port: number) {
  const sockets = new Set<Socket>();
  const up: Wire = { freeAt: 0 };
  const down: Wire = { freeAt: 0 };
  const options = { noDelay: true, allowHalfOpen: true };
  const server = createServer(options, (near) => {
    const far = connect({ ...options, port, host: "127.0.0.1" });
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => sockets.delete(socket));
    }
    // TCP's handshake takes a round trip before the first byte can leave.
    void sleep(2 * ONE_WAY_MS).then(() => carry(near, far, up));
    void carry(far, near, down);
  });
  await scope.own(
    () => once(server.listen(0, "127.0.0.1"), "listening"),
    () => {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  );
  return (server.address() as AddressInfo).port;
}

async function carry(from: Socket, to: Socket, wire: Wire) {
  let delivered: Promise<unknown> = Promise.resolve();
  try {
    for await (const chunk of from.iterator({ destroyOnReturn: false })) {
      for (let start = 0; start < chunk.length; start += PIECE_BYTES) {
        const piece = chunk.subarray(start, start + PIECE_BYTES);
        wire.freeAt = Math.max(wire.freeAt, performance.now()) + piece.length / BYTES_PER_MS;
        const arrival = wire.freeAt + ONE_WAY_MS;
        delivered = delivered.then(() => sleepUntil(arrival)).then(() => to.write(piece));
        await sleepUntil(wire.freeAt - QUEUE_MS);
      }
      if (to.writableNeedDrain) await once(to, "drain");
    }
    await delivered;
    to.end();
  } catch {
    from.destroy();
    to.destroy();
  }
}

async function sleepUntil(time: number) {
  const ms = time - performance.now();
  if (ms > 0) await sleep(Math.round(ms));
}
