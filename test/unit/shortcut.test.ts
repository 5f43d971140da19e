import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import * as ws from "ws";
import { takeShortcut } from "../../proto/tunnel/shortcut.js";

/** A connection on which one end takes the shortcut, and the other is ws alone. */
async function link(end: "server" | "client") {
  const http = createServer();
  const sockets = new ws.WebSocketServer({ server: http });
  await once(http.listen(0, "127.0.0.1"), "listening");
  const dialled = connect((http.address() as AddressInfo).port, "127.0.0.1");
  const client = new ws.WebSocket("ws://test", { createConnection: () => dialled, perMessageDeflate: false });
  const [[server, request]] = await Promise.all([once(sockets, "connection"), once(client, "open")]);
  onTestFinished(() => {
    client.terminate();
    http.close();
  });
  const [near, wire, far] = end === "server" ? [server, request.socket, client] : [client, dialled, server];
  const received: string[] = [];
  const short = vi.fn((bytes: Buffer) => received.push(bytes.toString("hex")));
  near.on("message", (bytes: Buffer) => received.push(bytes.toString("hex")));
  return { near, far, wire, received, short, send: takeShortcut(near, wire, short) };
}

const frameOf = (data: Buffer, options: object) =>
  Buffer.concat((ws as any).Sender.frame(data, { fin: true, opcode: 2, readOnly: true, ...options }));
const LENGTHS = [0, 1, 2, 30, 125, 126, 127, 2048, 2049, 70_000];

test.each(["server", "client"] as const)("ws reads what a %s sends, at every size", async (end) => {
  const { far, send } = await link(end);
  const heard: Buffer[] = [];
  far.on("message", (bytes: Buffer) => heard.push(bytes));
  const messages = LENGTHS.map((length) => Buffer.alloc(length, "abc"));
  for (const message of messages) send(message);
  await expect.poll(() => heard).toEqual(messages);
});

test.each(["server", "client"] as const)(
  "a %s gets each message once, wherever reads are cut",
  async (end) => {
    const { wire, received, short } = await link(end);
    const mask = end === "server";
    // A message whose end, read by itself, looks like a frame.
    const decoy = frameOf(Buffer.from("decoy"), { mask });
    const zeros = { generateMask: (bytes: Buffer) => bytes.fill(0) };
    const message = fc.oneof(
      fc.constantFrom(...LENGTHS).map((length) => ({ data: Buffer.alloc(length, "xyz"), form: "whole" })),
      fc.constantFrom("split", "decoy", "joined").map((form) => ({ data: decoy, form })),
    );
    fc.assert(
      fc.property(fc.array(message), (messages) => {
        received.length = 0;
        let held = Buffer.alloc(0);
        const read = (bytes: Buffer) => {
          wire.push(Buffer.concat([held, bytes]));
          held = Buffer.alloc(0);
        };
        for (const { data, form } of [...messages, { data: decoy, form: "whole" }]) {
          const whole = frameOf(data, { mask, ...(form === "decoy" && zeros) });
          if (form === "whole") read(whole);
          else if (form === "joined") held = Buffer.concat([held, whole]);
          else if (form === "decoy") for (const part of [whole.subarray(0, -data.length), data]) read(part);
          else {
            read(frameOf(data.subarray(0, 3), { mask, fin: false }));
            read(frameOf(data.subarray(3), { mask, opcode: 0 }));
          }
        }
        expect(received).toEqual(
          [...messages.map(({ data }) => data), decoy].map((data) => data.toString("hex")),
        );
      }),
      { seed: 3 },
    );
    expect(short.mock.calls.length).toBeGreaterThan(100);
  },
);

test.each([
  ["an unmasked frame", [frameOf(Buffer.from("key"), {})]],
  [
    "a new message inside another",
    [false, true].map((fin) => frameOf(Buffer.from("key"), { mask: true, fin })),
  ],
])("%s is still refused", async (_, reads) => {
  const { near, wire, received } = await link("server");
  const failed = once(near, "error");
  for (const bytes of reads) wire.push(bytes);
  expect((await failed)[0].message).toMatch(/Invalid WebSocket frame/);
  expect(received).toEqual([]);
});
