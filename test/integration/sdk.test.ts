import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import {
  Code,
  ConnectError,
  createConnectClient,
  createGrpcClient,
  createInputWriter,
  createSession,
  createTunnelClient,
  ErrorReason,
  type Event,
  errorReason,
  findTarget,
  followEvents,
  SessionState,
  type TroupeClient,
} from "../../clients/sdk/index.js";
import { Channel } from "../../proto/channel.js";
import { outputOf, startTroupe, type Troupe } from "../support/troupe.js";

const BUNDLE = new URL("../../dist/sdk.js", import.meta.url).href;
const CREATE = { createConnectClient, createGrpcClient, createTunnelClient };
const FACTORIES = ["createConnectClient", "createGrpcClient", "createTunnelClient"] as const;

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe();
});
afterAll(() => t.close());

async function collect<T>(stream: AsyncIterable<T>) {
  const values: T[] = [];
  for await (const value of stream) values.push(value);
  return values;
}

/** The code and the reason with which a call fails. */
async function failure(call: Promise<unknown>) {
  const error = await call.then(
    () => expect.unreachable("the call succeeded"),
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(ConnectError);
  return [Code[error.code], ErrorReason[errorReason(error)]];
}

describe.each(FACTORIES.flatMap((factory) => ["socket", "TCP"].map((way) => [factory, way] as const)))(
  "%s over %s",
  (factory, way) => {
    const target = () =>
      way === "socket" ? { socket: t.ready.socket } : { url: t.origin, token: t.ready.token };
    let client: TroupeClient;
    beforeAll(() => {
      client = CREATE[factory](target());
    });
    afterAll(() => client.close());

    test("reaches every service", async () => {
      const { id } = await createSession(client, { command: ["cat"], cols: 50, name: "ñ 🌵" });
      expect((await client.sessions.getSession({ sessionId: id.slice(0, 8) })).session).toMatchObject({
        id,
        cols: 50,
        name: "ñ 🌵",
        state: SessionState.RUNNING,
      });
      expect((await client.projects.listProjects({})).projects).toMatchObject([{ root: t.project }]);
      expect((await client.access.createLink({ sessionId: id })).url).toContain(`session=${id}`);
      expect((await client.daemon.getDaemon({})).pid).toBe(t.ready.pid);
      expect((await client.inspect.listActors({})).actors.map((actor) => actor.id).join()).toContain(id);
    });

    test("names itself to the ledger", async () => {
      const named = CREATE[factory](target(), { name: "deploy" });
      for (const [caller, name] of [
        [client, "sdk"],
        [named, "deploy"],
      ] as const) {
        const { id } = await createSession(caller, { command: ["cat"] });
        const { records } = await caller.ledger.listRecords({ filter: { sessionId: id } });
        expect(records[0]!.cause!.client).toBe(name);
      }
      named.close();
    });

    test("gives a refusal its code, reason and words, on calls and on streams", async () => {
      const unknown = { sessionId: "nö such" };
      const notFound = ["NotFound", "SESSION_NOT_FOUND"];
      expect(await failure(client.sessions.getSession(unknown))).toEqual(notFound);
      expect(await failure(collect(client.sessions.streamEvents(unknown)))).toEqual(notFound);
      expect(await failure(collect(followEvents(client, unknown)))).toEqual(notFound);
      await expect(client.sessions.getSession(unknown)).rejects.toThrow("nö such");
      expect(await failure(createSession(client, { cols: 0 }))).toEqual(["InvalidArgument", "INVALID_SIZE"]);
    });

    test("does not take a request that it cannot encode for an outage", async () => {
      expect(await failure(createSession(client, { cols: -1 }))).toEqual(["Internal", "UNSPECIFIED"]);
    });

    test("refuses a string for a list, and does not send it letter by letter", async () => {
      const sessionId = await t.script("cat");
      const writer = createInputWriter(client, sessionId);
      await expect(createSession(client, { command: "ls" as never })).rejects.toThrow("command is an array");
      await expect(writer.send({ keys: "Enter" as never })).rejects.toThrow("keys is an array");
    });

    test("honours a signal and a timeout", async () => {
      const request = { sessionId: await t.script("cat"), condition: { case: "exit", value: true } } as const;
      const controller = new AbortController();
      const waiting = failure(client.sessions.wait(request, { signal: controller.signal }));
      await client.daemon.getDaemon({});
      controller.abort();
      expect((await waiting)[0]).toBe("Canceled");
      expect((await failure(client.sessions.wait(request, { signal: controller.signal })))[0]).toBe(
        "Canceled",
      );
      expect((await failure(client.sessions.wait(request, { timeoutMs: 50 })))[0]).toBe("DeadlineExceeded");
    });

    test("attaches in both directions", async () => {
      const sessionId = await t.script("read line; echo got $line");
      const requests = new Channel<any>();
      requests.push({ kind: { case: "start", value: { sessionId, clientId: "test" } } });
      const events: Event[] = [];
      for await (const { kind } of client.sessions.attach(requests)) {
        if (kind.case === "event") events.push(kind.value);
        if (kind.case !== "snapshot") continue;
        requests.push({ kind: { case: "input", value: { data: Buffer.from("it\r"), sequence: 1n } } });
      }
      expect(outputOf(events).toString()).toBe("it\r\ngot it\r\n");
      expect(events.at(-1)!.kind.case).toBe("exit");
    });

    test("ends a call with the error of the caller's own requests", async () => {
      const sessionId = await t.script("cat");
      async function* requests() {
        yield { kind: { case: "start", value: { sessionId } } } as const;
        throw new Error("out of ideas");
      }
      const attached = collect(client.sessions.attach(requests()));
      await expect(attached).rejects.toMatchObject({ code: Code.Unknown, rawMessage: "out of ideas" });
    });

    test("carries a request and a response of more than 4 MB", async () => {
      const script =
        "stty raw -echo; echo ready; head -c 5000000 >/dev/null; stty sane; printf '%04500000d' 0";
      const sessionId = await t.script(script, { cols: 1000 });
      await t.waitText(sessionId, "ready");
      await client.sessions.sendInput({ sessionId, data: Buffer.alloc(5_000_000, "x") });
      await t.waitExit(sessionId);
      const { lines } = await client.sessions.readScreen({ sessionId, history: {} });
      expect(lines.join("").replace(/[^0]/g, "")).toHaveLength(4_500_000);
    });

    test("reports a missing daemon as unavailable, and reaches it again at once", async () => {
      const sessionId = await t.script("cat");
      const stream = client.sessions.streamEvents({ sessionId })[Symbol.asyncIterator]();
      await stream.next();
      const broken = failure(collect({ [Symbol.asyncIterator]: () => stream }));
      await t.kill();
      const unavailable = ["Unavailable", "UNSPECIFIED"];
      expect(await broken).toEqual(unavailable);
      expect(await failure(client.sessions.listSessions({}))).toEqual(unavailable);
      expect(await failure(createSession(client, {}, { patienceMs: 0 }))).toEqual(unavailable);
      const controller = new AbortController();
      const following = followEvents(client, {
        sessionId,
        signal: controller.signal,
        onOutage: () => controller.abort(),
      });
      expect((await failure(collect(following)))[0]).toBe("Canceled");
      await t.start();
      expect((await client.daemon.getDaemon({})).pid).toBe(t.ready.pid);
    });

    test("loses and doubles nothing, in or out, while the daemon restarts", async () => {
      // Text, since the host would answer the queries among random bytes that come back as output.
      const data = Buffer.from(randomBytes(300_000).toString("hex"));
      const sessionId = await t.script(`stty raw -echo; printf ready; head -c ${data.length}; exit 7`);
      await t.waitText(sessionId, "ready");
      let outages = 0;
      const followed = collect(followEvents(client, { sessionId, onOutage: () => outages++ }));
      const writer = createInputWriter(client, sessionId);
      const sendPart = (part: number) =>
        Array.from({ length: 50 }, (_, index) => {
          const start = part * 200_000 + index * 4000;
          return writer.send({ data: data.subarray(start, start + 4000) });
        });
      for (const [part, signal] of (["SIGKILL", "SIGTERM"] as const).entries()) {
        const sends = sendPart(part);
        await sends[10];
        await t.restart(signal);
        await Promise.all(sends);
      }
      await Promise.all(sendPart(2));
      const events = await followed;
      expect(outputOf(events).equals(Buffer.concat([Buffer.from("ready"), data]))).toBe(true);
      expect(events.map(({ offset }) => offset).slice(1)).toEqual(
        events.map(({ nextOffset }) => nextOffset).slice(0, -1),
      );
      expect(events.at(-1)!.kind).toMatchObject({ case: "exit", value: { status: { value: 7 } } });
      expect(outages).toBeGreaterThan(0);
    });

    test("goes on writing after an input was refused", async () => {
      const sessionId = await t.script("read line; echo got $line");
      const writer = createInputWriter(client, sessionId);
      const sent = [
        writer.send({ data: "a" }),
        failure(writer.send({ keys: ["NoKey"] })),
        writer.send({ data: "b", enter: true }),
      ];
      expect((await Promise.all(sent))[1]).toEqual(["InvalidArgument", "INVALID_REQUEST"]);
      await t.waitText(sessionId, "^got ab$");
    });

    test("close ends a stream that would resume, and later calls", async () => {
      const own = CREATE[factory](target());
      const events = followEvents(own, { sessionId: await t.script("cat") });
      await events.next();
      own.close();
      expect((await failure(collect(events)))[0]).toBe("Canceled");
      expect((await failure(own.daemon.getDaemon({})))[0]).toBe("Canceled");
    });

    test("is discovered, and lets the process end once a loop is left", async () => {
      const program = `
        import { ${factory}, followEvents } from "${BUNDLE}";
        for await (const event of followEvents(${factory}(), { sessionId: "${await t.script("cat")}" })) {
          console.log(event.kind.case);
          break;
        }`;
      const remote = {
        TROUPE_HOME: join(t.root, "unused"),
        TROUPE_URL: t.origin,
        TROUPE_TOKEN: t.ready.token,
      };
      const env = { ...t.env, ...(way === "TCP" && remote) };
      const ran = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", program], {
        env,
      });
      expect(ran).toEqual({ stdout: "resize\n", stderr: "" });
    });

    test("is refused with a wrong token, and does not retry", async () => {
      const stranger = CREATE[factory]({ ...target(), token: "wrong" });
      expect(await failure(createSession(stranger))).toEqual(["Unauthenticated", "BAD_CREDENTIAL"]);
      stranger.close();
    });
  },
);

test("a target that cannot work is refused with its cause", () => {
  expect(() => findTarget({ TROUPE_URL: t.origin })).toThrow("TROUPE_TOKEN");
  for (const factory of FACTORIES) {
    expect(() => CREATE[factory]({ url: t.ready.address, token: "x" })).toThrow("must start with http://");
    expect(() => CREATE[factory]({ url: t.origin, token: "two\nlines" })).toThrow("the token");
    expect(() => CREATE[factory](t.origin as never)).toThrow("a target is { socket } or { url, token }");
    expect(() => CREATE[factory](Promise.resolve(findTarget(t.env)) as never)).toThrow("await it");
  }
});
