// The daemon answers plain unary calls by itself, and leaves one with a deadline to Connect's library.
import { once } from "node:events";
import { connect as connectHttp2, constants } from "node:http2";
import { create, toBinary } from "@bufbuild/protobuf";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ReadScreenRequestSchema } from "../../proto/gen/troupe/v1/screen_pb.js";
import { RenameSessionRequestSchema } from "../../proto/gen/troupe/v1/session_service_pb.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
let id: string;
const headers = () => ({ authorization: `Bearer ${t.ready.token}`, "content-type": "application/proto" });
const reading = (sessionId: string) =>
  toBinary(ReadScreenRequestSchema, create(ReadScreenRequestSchema, { sessionId }));

beforeAll(async () => {
  t = await startTroupe();
  id = await t.script("echo héllo; exec cat");
  await t.waitText(id, "llo\\n");
});
afterAll(() => t.close());

test.each<[string, number, () => Uint8Array]>([
  ["a good request", 200, () => reading(id)],
  ["a refusal", 404, () => reading("nope")],
  ["an empty request", 400, () => new Uint8Array()],
  ["bytes that are no message", 500, () => Uint8Array.of(10, 200)],
])("both paths give the same answer to %s", async (_, status, body) => {
  const ask = async (extra: object) => {
    const url = `${t.origin}/troupe.v1.SessionService/ReadScreen`;
    const response = await fetch(url, { method: "POST", headers: { ...headers(), ...extra }, body: body() });
    return [response.status, response.headers.get("content-type"), Buffer.from(await response.arrayBuffer())];
  };
  const plain = await ask({});
  expect(plain[0]).toBe(status);
  expect(plain).toEqual(await ask({ "connect-timeout-ms": "60000" }));
});

test.each([
  ["POST", "ReadScreen", "application/x-www-form-urlencoded", 415, "content-type: application/json"],
  ["PUT", "ReadScreen", "application/json", 405, "takes a POST"],
  ["POST", "StreamEvents", "application/json", 415, "is a stream"],
  ["POST", "Attach", "application/connect+json", 505, "over HTTP/2"],
])("a %s to %s as %s is told what to send instead", async (method, name, type, status, advice) => {
  const request = { method, headers: { ...headers(), "content-type": type }, body: "{}" };
  const response = await fetch(`${t.origin}/troupe.v1.SessionService/${name}`, request);
  expect([response.status, await response.json()]).toEqual([
    status,
    { code: "invalid_argument", message: expect.stringContaining(advice) },
  ]);
});

test("a misspelt field in JSON is refused by name, and nothing is done", async () => {
  await t.client.sessions.renameSession({ sessionId: id, name: "kept" });
  const response = await fetch(`${t.origin}/troupe.v1.SessionService/RenameSession`, {
    method: "POST",
    headers: { ...headers(), "content-type": "application/json" },
    body: JSON.stringify({ session_id: id, nmae: "other" }),
  });
  expect(await response.json()).toMatchObject({
    code: "invalid_argument",
    message: expect.stringContaining('"nmae" is unknown'),
  });
  expect((await t.session(id)).name).toBe("kept");
});

test("a request that is broken off is not acted on, even if its first part is a message", async () => {
  const encode = (fields: object) =>
    toBinary(RenameSessionRequestSchema, create(RenameSessionRequestSchema, fields));
  await t.client.sessions.renameSession({ sessionId: id, name: "kept" });
  const session = connectHttp2(t.origin);
  const stream = session.request({
    ...headers(),
    ":method": "POST",
    ":path": "/troupe.v1.SessionService/RenameSession",
    "content-length": encode({ sessionId: id, name: "other" }).length,
  });
  const closed = new Promise((resolve) => stream.on("error", () => {}).on("close", resolve));
  await new Promise((resolve) => stream.write(encode({ sessionId: id }), resolve));
  stream.resume().close(constants.NGHTTP2_CANCEL);
  await closed;
  session.close();
  await once(session, "close");
  expect((await t.session(id)).name).toBe("kept");
});

test("a call that its caller cancels ends in the daemon", async () => {
  const leave = new AbortController();
  const request = { sessionId: id, condition: { case: "text", value: "never" } } as const;
  const waiting = t.client.sessions.wait(request, { signal: leave.signal });
  // Calls on one connection arrive in order.
  await t.session(id);
  leave.abort();
  await expect(waiting).rejects.toThrow("canceled");
  const metrics = async () => (await fetch(`${t.origin}/metrics`, { headers: headers() })).text();
  await expect.poll(metrics).toMatch(/_count\{method="SessionService\/Wait",code="canceled"\} 1/);
});
