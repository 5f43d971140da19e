import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { encodeEnvelope } from "@connectrpc/connect/protocol";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { TUNNEL_PATH } from "../../proto/tunnel/pipe.js";
import { expectRefusal } from "../support/errors.js";
import { startTroupe, type Troupe } from "../support/troupe.js";
import { TestViewer } from "../support/viewer.js";

let t: Troupe;
let bystander: string;
beforeAll(async () => {
  t = await startTroupe();
  bystander = await t.create({ command: ["cat"] });
});
afterEach(async () => {
  await t.waitOutput(bystander, "fine\nfine", await t.send(bystander, "fine\r"));
  expect(t.filesHolding('"level":50')).toEqual([]);
});
afterAll(() => t.close());

describe("an id", () => {
  test("that is unknown or missing is refused by every method", async () => {
    const { sessions } = t.client;
    const first = (stream: AsyncIterable<unknown>) => stream[Symbol.asyncIterator]().next();
    for (const [sessionId, code, reason] of [
      ["../nope", "NotFound", "SESSION_NOT_FOUND"],
      ["", "InvalidArgument", "INVALID_REQUEST"],
    ] as const) {
      const calls = [
        ...([
          "getSession",
          "renameSession",
          "sendInput",
          "resizeSession",
          "stopSession",
          "restartSession",
        ] as const),
        ...(["removeSession", "readScreen", "wait", "countSequences"] as const),
      ].map((method) => () => sessions[method]({ sessionId }) as Promise<unknown>);
      calls.push(() => first(sessions.streamEvents({ sessionId })));
      calls.push(() => new TestViewer(t.client, { sessionId }).done.then((error) => Promise.reject(error)));
      for (const call of calls) await expectRefusal(call(), code, reason, sessionId || "required");
    }
  });

  test("may be a unique prefix, but not an ambiguous one", async () => {
    const ids = await Promise.all(Array.from({ length: 17 }, () => t.create({ command: ["true"] })));
    const shared = ids.map((id) => id[0]!).find((digit, index, all) => all.indexOf(digit) !== index)!;
    await expectRefusal(t.session(shared), "InvalidArgument", "AMBIGUOUS_ID", "session ids");
    expect((await t.session(bystander.slice(0, 12))).id).toBe(bystander);
  });
});

describe("a working directory", () => {
  beforeAll(() => {
    mkdirSync(join(t.project, "sub"));
    mkdirSync(`${t.project}-sibling`);
    writeFileSync(join(t.project, "file"), "");
    symlinkSync(t.home, join(t.project, "out"));
    symlinkSync(join(t.project, "sub"), join(t.home, "in"));
    t.git("worktree", "add", "--quiet", "-b", "side", join(t.root, "side"));
  });

  test.each(["..", "out", "out/..", "../project-sibling", "/"])("%s is outside the project", async (cwd) => {
    await expectRefusal(t.create({ cwd }), "PermissionDenied", "OUTSIDE_PROJECT", "is outside");
  });

  test.each([
    ["missing", "does not exist"],
    ["file", "not a directory"],
  ])("%s is not found", async (cwd, cause) => {
    await expectRefusal(t.create({ cwd }), "NotFound", "DIRECTORY_NOT_FOUND", cause);
  });

  test("may be reached through a symlink, or lie in a worktree made outside Troupe", async () => {
    for (const [cwd, real] of [
      [join(t.home, "in"), join(t.project, "sub")],
      [join(t.root, "side"), join(t.root, "side")],
    ]) {
      const id = await t.create({ cwd, command: ["pwd"] });
      expect((await t.waitExit(id)).projectId).toBe((await t.session(bystander)).projectId);
      expect(await t.screen(id)).toEqual([real]);
    }
  });

  test("may lie in a folder that is no repository, while that is a project", async () => {
    const cwd = `${t.project}-sibling`;
    const { project } = await t.client.projects.openProject({ path: cwd });
    expect(project).toMatchObject({ root: cwd, git: false });
    const sessionId = await t.create({ cwd, command: ["true"] });
    const remove = () => t.client.projects.removeProject({ projectId: project!.id });
    await expectRefusal(remove(), "FailedPrecondition", "PROJECT_IN_USE");
    await t.client.sessions.removeSession({ sessionId, force: true });
    await remove();
    await expectRefusal(t.create({ cwd }), "PermissionDenied", "OUTSIDE_PROJECT");
  });
});

test("a missing command is named, and leaves no session", async () => {
  const count = async () => (await t.client.sessions.listSessions({})).sessions.length;
  const before = await count();
  await expectRefusal(
    t.create({ command: ["no-such-program"] }),
    "NotFound",
    "COMMAND_NOT_FOUND",
    "no-such-program",
  );
  expect(await count()).toBe(before);
});

test.each([
  [0, 40],
  [120, 0],
  [100_000, 40],
  [120, 100_000],
])("the size %ix%i is refused", async (cols, rows) => {
  await expectRefusal(t.create({ cols, rows }), "InvalidArgument", "INVALID_SIZE", `${cols}x${rows}`);
  const resize = t.client.sessions.resizeSession({ sessionId: bystander, cols, rows });
  await expectRefusal(resize, "InvalidArgument", "INVALID_SIZE", "2 to 1000 columns");
});

test("a bad pattern, key, offset or duration is refused", async () => {
  const { sessions } = t.client;
  const sessionId = bystander;
  await expectRefusal(
    sessions.wait({ sessionId, condition: { case: "text", value: "(" } }),
    "InvalidArgument",
    "INVALID_PATTERN",
    "group",
  );
  await expectRefusal(sessions.wait({ sessionId }), "InvalidArgument", "INVALID_REQUEST", "one of");
  await expectRefusal(
    sessions.sendInput({ sessionId, keys: ["a", "Entr"] }),
    "InvalidArgument",
    "INVALID_REQUEST",
    '"Entr"',
  );
  await expectRefusal(
    sessions.sendInput({ sessionId, sequence: 1n }),
    "InvalidArgument",
    "INVALID_REQUEST",
    "client_id",
  );
  await expectRefusal(t.events(sessionId, 2n ** 63n), "OutOfRange", "OFFSET_OUT_OF_RANGE");
  await expectRefusal(
    sessions.stopSession({ sessionId, grace: { seconds: -1n } }),
    "InvalidArgument",
    "INVALID_REQUEST",
    "negative",
  );
});

test("oversized input and an oversized message are refused", async () => {
  await expectRefusal(
    t.send(bystander, Buffer.alloc(2 ** 24 + 1)),
    "ResourceExhausted",
    "LIMIT_EXCEEDED",
    "16 MiB",
  );
  await expect(t.send(bystander, Buffer.alloc(25 * 2 ** 20))).rejects.toThrow(
    /resource_exhausted.*larger than/,
  );
});

test("input for an ended session says how it ended", async () => {
  const id = await t.script("exit 9");
  await t.waitExit(id);
  await expectRefusal(t.send(id, "x"), "FailedPrecondition", "SESSION_ENDED", "exit code 9");
});

describe("on the wire", () => {
  async function exchange(bytes: string) {
    const socket = connect(Number(new URL(t.origin).port), "127.0.0.1");
    socket.end(Buffer.from(bytes, "latin1"));
    return Buffer.concat(await socket.toArray().catch(() => [])).toString("latin1");
  }
  const call = (headers: string, body = "{}") =>
    `POST /troupe.v1.SessionService/ListSessions HTTP/1.1\r\n${headers}\r\nauthorization: Bearer ${t.ready.token}\r\ncontent-type: application/json\r\ncontent-length: ${body.length}\r\n\r\n${body}`;

  test.each(["[", "localhost:99999", "a b", "evil@localhost", "localhost/x", ""])(
    "the Host %j is refused",
    async (host) => {
      expect(await exchange(call(`host: ${host}`))).toMatch(/^HTTP\/1.1 400 [\s\S]*Host header/);
    },
  );

  test("a client that closes its side after the request is still answered", async () => {
    expect(await exchange(call("host: localhost"))).toMatch(/^HTTP\/1.1 200 /);
  });

  test("a reader that leaves in the middle of a stream puts nothing on the daemon's standard error", async () => {
    const own = await startTroupe({ under: ["sh", "-c", 'exec "$@" 2>errors', "-"] });
    onTestFinished(() => own.close());
    const sessionId = await own.script("seq 500000");
    await own.waitExit(sessionId);
    const headers = { "content-type": "application/connect+json" };
    const path = "/troupe.v1.SessionService/StreamEvents";
    const sent = request({ socketPath: own.ready.socket, method: "POST", path, headers });
    await once(sent.end(encodeEnvelope(0, Buffer.from(JSON.stringify({ sessionId })))), "response");
    sent.destroy();
    const asOwner = { headers: { authorization: `Bearer ${own.ready.token}` } };
    await expect
      .poll(async () => (await fetch(`${own.origin}/metrics`, asOwner)).text())
      .toContain('troupe_open_streams{method="SessionService/StreamEvents"} 0');
    await own.kill("SIGTERM");
    expect(readFileSync(join(own.project, "errors"), "utf8")).toBe("");
  });

  test("a malformed body or header is refused", async () => {
    expect(await exchange(call("host: localhost", "{oops"))).toMatch(
      /^HTTP\/1.1 400 [\s\S]*invalid_argument/,
    );
    expect(await exchange(call("host: localhost\r\nconnect-timeout-ms: soon"))).toMatch(
      /^HTTP\/1.1 400 [\s\S]*timeout/,
    );
    expect(await exchange(call("host: localhost\r\nno colon"))).toMatch(/^HTTP\/1.1 400 /);
    expect(await exchange("GET /%zz/../../etc/passwd HTTP/1.1\r\nhost: localhost\r\n\r\n")).toMatch(
      /^HTTP\/1.1 40[04] /,
    );
  });

  test.each([
    "",
    "P",
    "\x16\x03\x01\x02\x00",
    "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff",
  ])("a connection that says %j is closed", async (bytes) => {
    expect(await exchange(bytes)).not.toMatch(/^HTTP\/1.1 200/);
  });

  test.each([
    ["text", "hello"],
    ["not protobuf", Buffer.from([0xff, 0xff, 0xff])],
    ["for no call", Buffer.alloc(0)],
  ])("a WebSocket frame that is %s closes the socket, saying why", async (_name, frame) => {
    const socket = new WebSocket(`${t.origin}${TUNNEL_PATH}`, {
      headers: { authorization: `Bearer ${t.ready.token}` },
    });
    await once(socket, "open");
    socket.send(frame);
    const [code, reason] = await once(socket, "close");
    expect([code, String(reason)]).toEqual([1002, expect.stringContaining("malformed frame")]);
  });
});
