import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { createClient } from "@connectrpc/connect";
import {
  createConnectTransport,
  createGrpcTransport,
  createGrpcWebTransport,
} from "@connectrpc/connect-node";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { WebSocket } from "ws";
import { createConnectClient, SessionService } from "../../clients/sdk/index.js";
import { TOKEN_PROTOCOL_PREFIX, TUNNEL_PATH, TUNNEL_PROTOCOL } from "../../proto/tunnel/pipe.js";
import { makeCertificate } from "../support/certificate.js";
import { expectRefusal } from "../support/errors.js";
import { waitTrimmed } from "../support/journal.js";
import { openDatabase } from "../support/lock-database.js";
import { startTroupe, Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe({ config: '[server]\npublic_hosts = ["troupe.example"]\n' });
});
afterAll(() => t.close());

const LIST = "/troupe.v1.SessionService/ListSessions";

async function http(path: string, headers: Record<string, string>, method = "POST") {
  const sent = request(`${t.origin}${path}`, {
    method,
    headers: { "content-type": "application/json", ...headers },
  });
  const [response] = await once(sent.end(method === "POST" ? "{}" : undefined), "response");
  return {
    status: response.statusCode,
    headers: response.headers,
    body: Buffer.concat(await response.toArray()).toString(),
  };
}

const bearer = (token = t.ready.token) => ({ authorization: `Bearer ${token}` });
const upgrade = {
  connection: "upgrade",
  upgrade: "websocket",
  "sec-websocket-version": "13",
  "sec-websocket-key": "AAAAAAAAAAAAAAAAAAAAAA==",
};
const newCode = async () =>
  new URLSearchParams(new URL((await t.client.access.createLink({})).url).hash.slice(1)).get("code")!;
const redeem = (code: string) => http("/troupe.v1.AccessService/RedeemLink", bearer(code));

describe.each([
  ["Connect on HTTP/1.1", (baseUrl: string) => createConnectTransport({ baseUrl, httpVersion: "1.1" })],
  ["Connect on HTTP/2", (baseUrl: string) => createConnectTransport({ baseUrl, httpVersion: "2" })],
  ["gRPC", (baseUrl: string) => createGrpcTransport({ baseUrl })],
  ["gRPC-Web", (baseUrl: string) => createGrpcWebTransport({ baseUrl, httpVersion: "1.1" })],
])("%s", (_name, transport) => {
  test("works with the token, and says why it is refused without", async () => {
    const sessions = createClient(SessionService, transport(t.origin));
    const options = { headers: bearer() };
    const { session } = await sessions.createSession({ command: ["echo", "hi"] }, options);
    const kinds = [];
    for await (const { event } of sessions.streamEvents({ sessionId: session!.id }, options))
      kinds.push(event!.kind.case);
    expect([...new Set(kinds)]).toEqual(["resize", "state", "output", "exit"]);

    await expectRefusal(sessions.listSessions({}), "Unauthenticated", "BAD_CREDENTIAL", "token is required");
    const stream = sessions.watchSessions({}, { headers: bearer("wrong") })[Symbol.asyncIterator]();
    await expectRefusal(stream.next(), "Unauthenticated", "BAD_CREDENTIAL", "unknown");
  });
});

test("health, reflection and the tunnel need the token too", async () => {
  expect((await http("/grpc.health.v1.Health/Check", bearer())).body).toBe('{"status":"SERVING"}');
  expect((await http("/grpc.health.v1.Health/Check", {})).status).toBe(401);
  expect((await http("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", {})).status).toBe(401);
  expect(await http(TUNNEL_PATH, upgrade, "GET")).toMatchObject({
    status: 401,
    body: expect.stringContaining("token"),
  });
});

test.each([
  [{ host: "evil.example" }, "Host"],
  [{ host: "localhost.evil.example" }, "Host"],
  [{ host: "127.0.0.1.evil.example" }, "Host"],
  [{ origin: "http://evil.example" }, "Origin"],
  [{ origin: "http://127.0.0.1:1" }, "Origin"],
  [{ origin: "null" }, "Origin"],
])("%j is refused for a call, the page and the tunnel, even with the token", async (headers, cause) => {
  const refused = { status: 403, body: expect.stringContaining(cause) };
  expect(await http(LIST, { ...bearer(), ...headers })).toMatchObject(refused);
  expect(await http("/", headers, "GET")).toMatchObject(refused);
  expect(await http(TUNNEL_PATH, { ...bearer(), ...upgrade, ...headers }, "GET")).toMatchObject(refused);
});

test.each([
  { host: "localhost:2222", origin: "http://localhost:2222" },
  { host: "[::1]:80", origin: "http://[::1]" },
  { host: "Troupe.example", origin: "https://troupe.example" },
])("%j is let in", async (headers) => {
  expect((await http(LIST, { ...bearer(), ...headers })).status).toBe(200);
});

describe("a link's code", () => {
  test("is good once, for nothing but a token, which lasts across a restart", async () => {
    const code = await newCode();
    expect((await http(LIST, bearer(code))).status).toBe(401);
    const [first, second] = (await Promise.all([redeem(code), redeem(code)])).sort(
      (a, b) => a.status - b.status,
    );
    expect([first!.status, second!.status]).toEqual([200, 401]);
    const { token } = JSON.parse(first!.body);
    await t.restart();
    expect((await http(LIST, bearer(token))).status).toBe(200);
    expect(t.filesHolding(token)).toEqual([]);
  });

  test("expires after ten minutes", async () => {
    const { expireTime } = await t.client.access.createLink({});
    expect(Number(expireTime!.seconds) - Date.now() / 1000).toBeCloseTo(600, -2);
    const code = await newCode();
    const database = openDatabase(t.state);
    database.exec("UPDATE link_codes SET expires_at = expires_at - 600000");
    database.close();
    expect(await redeem(code)).toMatchObject({ status: 401, body: expect.stringContaining("expired") });
  });
});

test("revoking a token ends its streams and tunnels, and no other's", async () => {
  const { token } = JSON.parse((await redeem(await newCode())).body);
  const client = createConnectClient({ url: t.origin, token });
  const stream = client.projects.watchProjects({})[Symbol.asyncIterator]();
  await stream.next();
  const socket = new WebSocket(`${t.origin}${TUNNEL_PATH}`, [TUNNEL_PROTOCOL, TOKEN_PROTOCOL_PREFIX + token]);
  await once(socket, "open");
  expect(socket.protocol).toBe(TUNNEL_PROTOCOL);
  const [closed, broken] = [once(socket, "close"), expect(stream.next()).rejects.toThrow()];

  await t.client.access.revokeToken({ tokenId: (await t.client.access.listTokens({})).tokens.at(-1)!.id });
  await broken;
  expect((await closed)[0]).toBe(4401);
  await expectRefusal(client.sessions.listSessions({}), "Unauthenticated", "BAD_CREDENTIAL", "revoked");
  expect((await http(LIST, bearer())).status).toBe(200);
  client.close();
});

test("the page has a strict policy, and sets no cookie", async () => {
  const { status, headers } = await http("/", {}, "GET");
  expect(status).toBe(200);
  expect(headers["content-security-policy"]).toMatch(
    /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
  );
  expect(headers["set-cookie"]).toBeUndefined();
  expect((await http("/..%2fdaemon.js", {}, "GET")).status).toBe(404);
});

test("all state is private", async () => {
  await waitTrimmed(t, await t.create({ command: ["true"] }));
  const paths = readdirSync(t.state, { recursive: true, encoding: "utf8" }).filter(
    (name) => name !== "config.toml",
  );
  expect(paths).toEqual(
    expect.arrayContaining(["daemon.sock", "host.sock", "token", "troupe.db", "logs/daemon.log"]),
  );
  expect([".", ...paths].filter((name) => statSync(join(t.state, name)).mode & 0o077)).toEqual([]);
});

test("listening beyond loopback needs TLS or a flag", async () => {
  const other = new Troupe();
  const { code, stderr } = await other.cli(["serve", "--host=0.0.0.0", "--port=0"]);
  await other.close();
  expect([code, stderr]).toEqual([1, expect.stringContaining("--insecure-http")]);
});

test.each(["1.1", "2"] as const)(
  "with its own certificate it serves HTTP/%s over TLS",
  async (httpVersion) => {
    const { cert, key } = makeCertificate(t.root);
    const secure = await startTroupe({ serve: ["--tls-cert", cert, "--tls-key", key] });
    try {
      expect(secure.origin).toMatch(/^https:/);
      const transport = createConnectTransport({
        baseUrl: secure.origin,
        httpVersion,
        nodeOptions: { ca: readFileSync(cert) },
      });
      const { sessions } = await createClient(SessionService, transport).listSessions(
        {},
        { headers: bearer(secure.ready.token) },
      );
      expect(sessions).toEqual([]);
    } finally {
      await secure.close();
    }
  },
);
