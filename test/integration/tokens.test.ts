import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { DescMethod } from "@bufbuild/protobuf";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";
import { createAsyncIterable } from "@connectrpc/connect/protocol";
import { createGrpcTransport } from "@connectrpc/connect-node";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createConnectClient, ErrorReason, errorReason } from "../../clients/sdk/index.js";
import { expectRefusal } from "../support/errors.js";
import { startTroupe, type Troupe } from "../support/troupe.js";
import { TestViewer } from "../support/viewer.js";

/** Every method in the descriptors, except the host's, which no listener serves. */
const generated = fileURLToPath(new URL("../../proto/gen", import.meta.url));
const modules = await Promise.all(
  readdirSync(generated, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts") && !name.includes("/host/"))
    .map((name) => import(join(generated, name))),
);
const METHODS: DescMethod[] = modules
  .flatMap((module) => Object.values<any>(module))
  .flatMap((each) => (each.kind === "service" ? each.methods : []));

// Written out apart from the daemon's policy, so that opening a method to a limited token takes two decisions.
/** They tell only of what the token may see, or of nothing. */
const FOR_ANY_TOKEN = [
  ...["GetDaemon", "ListSessions", "WatchSessions", "ListProjects", "WatchProjects", "SyncWindow"],
  ...["ListRecords", "GetRecord", "WatchRecords", "Check", "Watch", "ServerReflectionInfo"],
];
const READ_A_SESSION = [
  "GetSession",
  "ReadScreen",
  "Wait",
  "StreamEvents",
  "Attach",
  "CountSequences",
  "Export",
  "PeekScreen",
  "GetTimeline",
  "Replay",
  "WaitCommand",
  "ReadOutput",
];
const CHANGE_A_SESSION = [
  ...["RunCommand", "StreamCommand", "InterruptCommand"],
  "Prompt",
  "SaveImage",
  "RenameSession",
  "SendInput",
  "ResizeSession",
  "StopSession",
  "RemoveSession",
];
const READ_A_PROJECT = ["ListWorktrees", "WatchWorktrees", "ListBranches", "DiffWorktree"];
const CHANGE_A_PROJECT = [
  ...["CreateSession", "RestartSession", "ListProviders", "ListSkills"],
  ...["CreateWorktree", "UpdateWorktree", "MergeWorktree", "RemoveWorktree"],
];
const READ_EVERYTHING = ["ListActors", "WatchActors"];

let t: Troupe;
let mine: { sessionId: string; projectId: string };
let foreign: { sessionId: string; projectId: string };
beforeAll(async () => {
  t = await startTroupe();
  await t.client.projects.openProject({ path: t.home });
  const names = async (cwd: string) => {
    const { id, projectId } = await t.session(await t.create({ cwd, command: ["cat"] }));
    return { sessionId: id, projectId };
  };
  [mine, foreign] = [await names(t.project), await names(t.home)];
});
afterAll(() => t.close());

const issue = async (grant: object, more = {}) =>
  t.client.access.createToken({ name: "tool", grant, ...more });

/** Whether a call gets past the access checks, whatever its handler then makes of it. */
async function admitted(method: DescMethod, token: string | undefined, names: object) {
  const transport = createGrpcTransport({ baseUrl: t.origin, idleConnectionTimeoutMs: 1 });
  const headers = token ? { authorization: `Bearer ${token}` } : undefined;
  const request: any = method.name === "Attach" ? { kind: { case: "start", value: names } } : { ...names };
  const abort = new AbortController();
  try {
    if (method.methodKind === "unary") {
      await transport.unary(method as never, abort.signal, undefined, headers, request);
    } else {
      const { message } = await transport.stream(
        method as never,
        abort.signal,
        undefined,
        headers,
        createAsyncIterable([request]),
      );
      await message[Symbol.asyncIterator]().next();
    }
    return true;
  } catch (error) {
    expect([Code.Unimplemented, Code.Internal], String(error)).not.toContain(ConnectError.from(error).code);
    return ![ErrorReason.NOT_ALLOWED, ErrorReason.BAD_CREDENTIAL].includes(errorReason(error));
  } finally {
    abort.abort();
  }
}

async function open(token: string | undefined, names: object) {
  const found = new Set<string>();
  // Removal goes last, since it ends the session that the others name.
  const order = METHODS.toSorted(
    (a, b) => Number(a.name === "RemoveSession") - Number(b.name === "RemoveSession"),
  );
  for (const method of order) if (await admitted(method, token, names)) found.add(method.name);
  return [...found].sort();
}

describe("every method", () => {
  test("is closed to no token and to a revoked one", async () => {
    const { token, secret } = await issue({});
    await t.client.access.revokeToken({ tokenId: token!.id });
    expect(METHODS.length).toBeGreaterThan(40);
    expect([await open(undefined, mine), await open(secret, mine)]).toEqual([[], []]);
  });

  test.each([
    ["read-only", true, "", [FOR_ANY_TOKEN, READ_A_SESSION, READ_A_PROJECT, READ_EVERYTHING]],
    ["read-only, for a project", true, "projectId", [FOR_ANY_TOKEN, READ_A_SESSION, READ_A_PROJECT]],
    ["read-only, for a session", true, "sessionId", [FOR_ANY_TOKEN, READ_A_SESSION]],
    [
      "for a project",
      false,
      "projectId",
      [FOR_ANY_TOKEN, READ_A_SESSION, CHANGE_A_SESSION, READ_A_PROJECT, CHANGE_A_PROJECT],
    ],
    ["for a session", false, "sessionId", [FOR_ANY_TOKEN, READ_A_SESSION, CHANGE_A_SESSION]],
  ] as const)("is open to a token that is %s only as listed", async (_name, readOnly, scope, allowed) => {
    const names = { ...mine, sessionId: await t.create({ projectId: mine.projectId, command: ["cat"] }) };
    const { secret } = await issue({ readOnly, ...(scope && { [scope]: names[scope] }) });
    if (scope) expect(await open(secret, foreign)).toEqual(FOR_ANY_TOKEN.toSorted());
    if (scope === "sessionId") expect(await open(secret, mine)).toEqual(FOR_ANY_TOKEN.toSorted());
    expect(await open(secret, names)).toEqual(allowed.flat().sort());
  });
});

test("a limited token's lists hold only what it may see, and its sessions start only in its project", async () => {
  const client = createConnectClient({
    url: t.origin,
    token: (await issue({ projectId: foreign.projectId })).secret,
  });
  const watched = await client.sessions.watchSessions({})[Symbol.asyncIterator]().next();
  for (const { sessions } of [await client.sessions.listSessions({}), watched.value]) {
    expect(sessions.map(({ id }: any) => id)).toEqual([foreign.sessionId]);
  }
  expect((await client.projects.listProjects({})).projects.map(({ id }) => id)).toEqual([foreign.projectId]);
  await expectRefusal(
    client.sessions.createSession({ cwd: t.project }),
    "PermissionDenied",
    "OUTSIDE_PROJECT",
  );
  client.close();
});

test("a read-only link watches its session, and can neither type nor resize", async () => {
  const { sessionId } = mine;
  const { url } = await t.client.access.createLink({ sessionId, readOnly: true });
  const signIn = createConnectClient({
    url: t.origin,
    token: new URLSearchParams(new URL(url).hash.slice(1)).get("code")!,
  });
  const client = createConnectClient({ url: t.origin, token: (await signIn.access.redeemLink({})).token });
  expect((await client.daemon.getDaemon({})).grant).toMatchObject({ readOnly: true, ...mine });

  const viewer = new TestViewer(client, {
    sessionId,
    viewport: { size: { cols: 50, rows: 5 }, visible: true, focus: true },
  });
  viewer.type("intruder\r");
  await expect
    .poll(() => viewer.responses.find(({ kind }) => kind.case === "refusal")?.kind.value)
    .toMatchObject({ reason: ErrorReason.NOT_ALLOWED });
  await t.send(sessionId, "owner\r");
  await expect.poll(() => viewer.lines()).toEqual(["owner", "owner"]);
  expect((await t.session(sessionId)).cols).toBe(120);
  await viewer.close();
  for (const each of [signIn, client]) each.close();
});

/** A stream that has opened before its token expires. On a slow machine that takes a longer-lived token. */
async function streamThatExpires(seconds = 1n) {
  const { token, secret } = await issue({}, { lifetime: { seconds } });
  const client = createConnectClient({ url: t.origin, token: secret });
  const stream = client.projects.watchProjects({})[Symbol.asyncIterator]();
  try {
    await stream.next();
    return { token, client, stream };
  } catch (error) {
    client.close();
    if (Date.now() < timestampMs(token!.expireTime!)) throw error;
    return streamThatExpires(seconds * 2n);
  }
}

test("a token that expires ends its streams then, and is gone", async () => {
  const { token, client, stream } = await streamThatExpires();
  await expect(stream.next()).rejects.toThrow();
  expect(Date.now()).toBeGreaterThanOrEqual(timestampMs(token!.expireTime!));
  await expectRefusal(client.daemon.getDaemon({}), "Unauthenticated", "BAD_CREDENTIAL", "expired");
  expect((await t.client.access.listTokens({})).tokens.map(({ id }) => id)).not.toContain(token!.id);
  client.close();
});

test("a token keeps its limits across a restart, and is stored only as a hash", async () => {
  const { token, secret } = await issue(
    { readOnly: true, sessionId: mine.sessionId.slice(0, 10) },
    { lifetime: { seconds: 3600n } },
  );
  await t.restart();
  expect((await t.client.access.listTokens({})).tokens.at(-1)).toEqual(token);
  expect(await open(secret, mine)).toEqual([...FOR_ANY_TOKEN, ...READ_A_SESSION].sort());
  expect(t.filesHolding(secret)).toEqual([]);
});
