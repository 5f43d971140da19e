import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import type { DescMethod } from "@bufbuild/protobuf";
import { Code, ConnectError, createClient, type Transport } from "@connectrpc/connect";
import { createAsyncIterable } from "@connectrpc/connect/protocol";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { WebSocket } from "ws";
import { AccessService, CommandService, LedgerService, SessionService } from "../../clients/sdk/index.js";
import { HostService } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { ReplayService } from "../../proto/gen/troupe/page/v1/replay_pb.js";
import { TabService } from "../../proto/gen/troupe/page/v1/tab_pb.js";
import { ExportService } from "../../proto/gen/troupe/v1/export_pb.js";
import { findHome } from "../../proto/home.js";
import { createTunnelCaller } from "../../proto/tunnel/caller.js";
import { TUNNEL_PATH } from "../../proto/tunnel/pipe.js";
import { runTunnel } from "../../proto/tunnel/socket.js";
import { oddMessages } from "../support/odd-messages.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

const CALLS_PER_METHOD = 40;

let t: Troupe;
let bystander: string;
beforeAll(async () => {
  t = await startTroupe();
  bystander = await t.create({ command: ["cat"] });
});
afterAll(() => t.close());

async function dial(which: "socket" | "hostSocket") {
  const link = new WebSocket(`ws://localhost${TUNNEL_PATH}`, {
    createConnection: () => connect(findHome(t.env)[which]),
  });
  await once(link, "open");
  return { link, caller: runTunnel(link, createTunnelCaller, new ConnectError("closed", Code.Unavailable)) };
}

/** Makes odd calls on a new session, cancels those that outlast `settle`, and returns the errors with their requests. */
async function fuzz(method: DescMethod, transport: Transport, settle: () => Promise<unknown>) {
  const abort = new AbortController();
  const sessionId = await t.script("echo ready; cat");
  const messages = fc.array(oddMessages(method.input, sessionId), { minLength: 1, maxLength: 4 });
  const calls = fc.sample(messages, { seed: 1, numRuns: CALLS_PER_METHOD }).map(async (requests) => {
    const call = [method as never, AbortSignal.any([abort.signal]), undefined, undefined] as const;
    try {
      if (method.methodKind === "unary") await transport.unary(...call, requests[0]);
      else for await (const _ of (await transport.stream(...call, createAsyncIterable(requests))).message);
      return [];
    } catch (error) {
      return [{ error: ConnectError.from(error), request: requests[0] }];
    }
  });
  for (const _ of [1, 2]) await settle();
  abort.abort();
  return (await Promise.all(calls)).flat();
}

async function expectUnharmed(word: string) {
  await t.waitOutput(bystander, `${word}\\s+${word}`, await t.send(bystander, `${word}\r`));
  for (const name of ["daemon", "host"])
    expect(
      readFileSync(join(t.state, "logs", `${name}.log`), "utf8")
        .split("\n")
        .filter((line) => line.includes("uncaught")),
    ).toEqual([]);
}

/** The others would start programs or end the process. */
const harmless = ({ name }: DescMethod) =>
  !["CreateSession", "RestartSession", "Start", "Quit"].includes(name);

test("odd values in any field are served or refused, and are never a fault", async () => {
  const { link, caller } = await dial("socket");
  const settle = () => createClient(SessionService, caller).getSession({ sessionId: bystander });
  const services = [
    SessionService,
    CommandService,
    LedgerService,
    ExportService,
    ReplayService,
    AccessService,
    TabService,
  ];
  const faults = new Set<string>();
  for (const method of services.flatMap(({ methods }): DescMethod[] => methods).filter(harmless)) {
    for (const { error } of await fuzz(method, caller, settle))
      if ([Code.Internal, Code.Unknown, Code.Unavailable].includes(error.code))
        faults.add(`${method.name}: ${error.message}`);
  }
  expect([...faults]).toEqual([]);
  link.close();
  await expectUnharmed("daemon");
});

test("the host outlives requests that no daemon would send", async () => {
  const { link, caller } = await dial("hostSocket");
  const settle = () => createClient(HostService, caller).describe({ sessionId: bystander });
  for (const method of HostService.methods.filter(harmless)) await fuzz(method, caller, settle);
  link.close();
  await expectUnharmed("host");
});

test.each(["socket", "hostSocket"] as const)("any bytes on the %s end at most that link", async (which) => {
  for (const frames of fc.sample(fc.array(fc.uint8Array()), { seed: 2, numRuns: 50 })) {
    const { link } = await dial(which);
    for (const frame of frames) link.send(frame);
    link.close();
    await once(link, "close");
  }
  await expectUnharmed(which);
});
