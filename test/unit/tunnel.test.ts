import { create, toBinary } from "@bufbuild/protobuf";
import { Code, ConnectError, createClient, createContextValues } from "@connectrpc/connect";
import fc from "fast-check";
import { expect, test } from "vitest";
import { refusal } from "../../proto/errors.js";
import { FrameSchema } from "../../proto/gen/troupe/tunnel/v1/tunnel_pb.js";
import { ErrorDetailSchema, ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { ProjectService } from "../../proto/gen/troupe/v1/project_pb.js";
import { SessionService } from "../../proto/gen/troupe/v1/session_service_pb.js";
import { RemovalRisksSchema } from "../../proto/gen/troupe/v1/worktree_pb.js";
import { createTunnelCallee, routesOf } from "../../proto/tunnel/callee.js";
import { createTunnelCaller } from "../../proto/tunnel/caller.js";
import { encodeShort } from "../../proto/tunnel/shorthand.js";
import { expectRefusal } from "../support/errors.js";

const turn = () => new Promise(setImmediate);

const OBSTACLE = { directory: "/tree", files: ["a.txt"] };
const RISKY = refusal(ErrorReason.CONSENT_REQUIRED, "no", OBSTACLE);
RISKY.details.push({ desc: RemovalRisksSchema, value: { consent: "c0ffee" } });

function connect() {
  const seen = { produced: 0, signals: [] as AbortSignal[] };
  const routes = routesOf(SessionService, {
    getSession: ({ sessionId }: any) => {
      if (sessionId === "") throw refusal(ErrorReason.SESSION_NOT_FOUND, "none");
      if (sessionId === "risky") throw RISKY;
      return { session: { id: sessionId } };
    },
    streamEvents: async function* (_request: unknown, { signal }: any) {
      seen.signals.push(signal);
      for (;;)
        yield {
          event: { offset: BigInt(seen.produced++), kind: { case: "output", value: new Uint8Array(65_536) } },
        };
    },
    attach: () => ({ [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => {}) }) }),
  } as never).filter(({ handler }) => handler);
  const options = {
    routes,
    values: createContextValues(),
    maxCalls: 2,
    explain: (error: unknown) => ConnectError.from(error),
  };
  const callee = createTunnelCallee((bytes) => queueMicrotask(() => caller.receive(bytes)), options);
  const caller = createTunnelCaller((bytes) => queueMicrotask(() => callee.receive(bytes)));
  return { seen, caller, callee, sessions: createClient(SessionService, caller) };
}

test("a call carries its answer, or its code and reason", async () => {
  const { sessions, caller } = connect();
  expect((await sessions.getSession({ sessionId: "a" })).session?.id).toBe("a");
  await expectRefusal(sessions.getSession({}), "NotFound", "SESSION_NOT_FOUND", "none");
  await expectRefusal(
    createClient(ProjectService, caller).listProjects({}),
    "Unimplemented",
    "UNSPECIFIED",
    "ListProjects",
  );
});

test("an error keeps each of its details, once", async () => {
  const error = await connect()
    .sessions.getSession({ sessionId: "risky" })
    .catch((thrown) => thrown);
  expect(error.findDetails(RemovalRisksSchema)).toMatchObject([{ consent: "c0ffee" }]);
  expect(error.findDetails(ErrorDetailSchema)).toMatchObject([OBSTACLE]);
});

test("a stream that is not read stops at its window, holds up no other call, and goes on in order", async () => {
  const { sessions, seen } = connect();
  const abort = new AbortController();
  const stream = sessions.streamEvents({}, { signal: abort.signal })[Symbol.asyncIterator]();
  await stream.next();
  await turn();
  expect(seen.produced).toBe(8);
  await sessions.getSession({ sessionId: "a" });
  for (let index = 1n; index < 50n; index++) expect((await stream.next()).value.event.offset).toBe(index);

  abort.abort();
  await expect(stream.next()).rejects.toMatchObject({ code: Code.Canceled });
  expect(seen.signals[0]!.aborted).toBe(true);
});

test("calls past the limit are refused, and closing fails the open ones and later ones", async () => {
  const { sessions, caller, callee, seen } = connect();
  const streams = [1, 2].map(() => sessions.streamEvents({})[Symbol.asyncIterator]());
  await Promise.all(streams.map((stream) => stream.next()));
  await expectRefusal(sessions.getSession({ sessionId: "a" }), "ResourceExhausted", "LIMIT_EXCEEDED");
  const broken = new ConnectError("cut", Code.Unavailable);
  caller.close(broken);
  callee.close(broken);
  await expect(streams[0]!.next()).rejects.toBe(broken);
  await expect(sessions.getSession({})).rejects.toBe(broken);
  expect(seen.signals.map(({ aborted }) => aborted)).toEqual([true, true]);
});

test("a peer that overruns a window breaks the protocol", () => {
  const { callee } = connect();
  const send = (frame: object) =>
    callee.receive(toBinary(FrameSchema, create(FrameSchema, { call: 1, ...frame })));
  send({ method: "troupe.v1.SessionService/Attach" });
  send({ message: new Uint8Array(600_000) });
  expect(() => send({ message: new Uint8Array(1) })).toThrow(/overran/);
});

test("whatever frames arrive, closing leaves no handler running", async () => {
  const frame = fc.record(
    {
      call: fc.nat(3),
      method: fc.constantFrom(
        "",
        "x",
        ...["GetSession", "StreamEvents", "Attach"].map((name) => `troupe.v1.SessionService/${name}`),
      ),
      message: fc.uint8Array({ maxLength: 4 }),
      end: fc.boolean(),
      cancel: fc.boolean(),
      credit: fc.nat(2 ** 31),
    },
    { requiredKeys: ["call"] },
  );
  const number = fc.oneof({ arbitrary: fc.nat(), weight: 9 }, fc.double());
  const short = fc
    .tuple(fc.nat(3), fc.record({ first: number, second: number, third: number, bytes: fc.uint8Array() }))
    .map(([call, fields]) => encodeShort(call, fields));
  const bytes = fc.oneof(
    { arbitrary: frame.map((each) => toBinary(FrameSchema, create(FrameSchema, each))), weight: 9 },
    { arbitrary: short, weight: 3 },
    fc.uint8Array(),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(bytes, { maxLength: 12 }), async (frames) => {
      const { callee, seen } = connect();
      try {
        for (const each of frames) {
          callee.receive(each);
          await turn();
        }
      } catch {
        // A protocol error, after which the socket's owner closes the tunnel.
      }
      callee.close(new Error("closed"));
      expect(seen.signals.every(({ aborted }) => aborted)).toBe(true);
      expect(seen.produced).toBeLessThanOrEqual(8 * frames.length);
    }),
    { seed: 1, numRuns: 300 },
  );
});
