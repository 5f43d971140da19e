import { EventEmitter } from "node:events";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { runHostTunnel } from "../../daemon/host-socket.js";

function open() {
  const written: Buffer[] = [];
  const received: Buffer[] = [];
  const socket = Object.assign(new EventEmitter(), {
    write: (bytes: Uint8Array) => written.push(Buffer.from(bytes)),
    destroy: vi.fn(),
  });
  const end = runHostTunnel(
    socket as never,
    (send) => ({ send, receive: (bytes) => received.push(Buffer.from(bytes)), close() {} }),
    new Error() as never,
  );
  return { socket, written, received, send: end.send };
}

test("frames arrive whole and in order, however their bytes are cut", () => {
  const lengths = fc.array(fc.oneof(fc.nat(9), fc.nat(9000)), { maxLength: 8 });
  fc.assert(
    fc.property(lengths, fc.array(fc.oneof(fc.nat(5), fc.nat(5000)), { maxLength: 30 }), (sizes, cuts) => {
      const { socket, written, received, send } = open();
      const frames = sizes.map((size, index) => Buffer.alloc(size, `${index}ab`));
      for (const frame of frames) send(frame);
      let rest = Buffer.concat(written);
      for (const cut of [...cuts, rest.length]) {
        socket.emit("data", rest.subarray(0, cut));
        rest = rest.subarray(cut);
      }
      expect(received.map(String)).toEqual(frames.map(String));
    }),
    { seed: 1 },
  );
});

test("a length that no frame has closes the socket", () => {
  const { socket } = open();
  socket.emit("data", Buffer.from("ffffffff", "hex"));
  expect(socket.destroy).toHaveBeenCalled();
});
