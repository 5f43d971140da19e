import { setMaxListeners } from "node:events";
import { createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ExportFormat, RecordKind } from "../../clients/sdk/index.js";
import { createReplica } from "../../daemon/terminal/replica.js";
import { ReplayService } from "../../proto/gen/troupe/page/v1/replay_pb.js";
import { startWithAgents, waitAgent } from "../support/agents.js";
import { expectRefusal } from "../support/errors.js";
import { waitTrimmed } from "../support/journal.js";
import { hostEmulator, read } from "../support/terminals.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe({ config: "[journal]\nsession_mb = 2\n" });
});
afterAll(() => t.close());

async function exported(request: Parameters<Troupe["client"]["exports"]["export"]>[0], from = t) {
  let text = "";
  let expired = 0n;
  for await (const part of from.client.exports.export(request)) {
    text += part.text;
    expired += part.expired;
  }
  return { text, expired };
}

async function cast(request: Parameters<typeof exported>[0], from = t) {
  const { text, expired } = await exported(request, from);
  const [header, ...rest] = text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  const events: [number, string, string][] = rest;
  const data = (code: string) => events.filter(([, kind]) => kind === code).map(([, , value]) => value);
  /** The rows that it leaves on a terminal. */
  const screen = () => {
    const terminal = hostEmulator(header.term.cols, header.term.rows);
    for (const [, code, value] of events) {
      if (code === "o") terminal.send(value);
      if (code === "r") terminal.resize(...(value.split("x").map(Number) as [number, number]));
    }
    return read(terminal).lines.join("\n").trimEnd().split("\n");
  };
  return { text, expired, header, events, data, screen };
}

/** Types a line, and returns its record once it has started. */
async function start(sessionId: string, text: string) {
  await t.send(sessionId, `${text}\r`);
  const latest = async () =>
    (await t.client.ledger.listRecords({ filter: { sessionId, kind: RecordKind.COMMAND } })).records[0];
  await expect.poll(async () => (await latest())?.text).toBe(text);
  return (await latest())!;
}

/** Waits for the prompt after a command. A line typed any sooner would be echoed twice. */
const ended = ({ sessionId, startOffset }: { sessionId: string; startOffset: bigint }) =>
  t.waitOutput(sessionId, "^\\$ $", startOffset);

test("a split character is whole, other bytes are replaced, and both versions keep time", async () => {
  const script = String.raw`stty -echo; printf '\xef\xbb\xbfa\xf0\x9f'; read; printf '\x8c\xb5b x\xfe\xc0y\x7f\xc2\x85 \xe6\xbc'; exit 7`;
  const sessionId = await t.script(script, { cols: 50, rows: 7, name: 'say "hi"' });
  await t.waitText(sessionId, "a");
  await t.client.sessions.wait({ sessionId, condition: { case: "idle", value: { nanos: 200e6 } } });
  await t.send(sessionId, "\r");
  const { createTime } = await t.waitExit(sessionId);

  const v3 = await cast({ sessionId });
  expect(v3.header).toMatchObject({ version: 3, timestamp: Number(createTime!.seconds), title: 'say "hi"' });
  expect(v3.header.term).toMatchObject({ cols: 50, rows: 7, theme: { fg: "#dde1e8", bg: "#14161b" } });
  expect(v3.header.term.theme.palette).toMatch(/^(#[0-9a-f]{6}:){15}#[0-9a-f]{6}$/);
  expect(v3.data("o")).toEqual(["\ufeffa", "🌵b x\ufffd\ufffdy\x7f\x85 ", "\ufffd"]);
  expect(v3.text).toContain(String.raw`y\u007f\u0085`);
  expect(v3.events[1]![0]).toBeGreaterThan(0.19);
  expect(v3.events.at(-1)!.slice(1)).toEqual(["x", "7"]);

  const v2 = await cast({ sessionId, format: ExportFormat.ASCIICAST_V2 });
  expect(v2.header).toMatchObject({ version: 2, width: 50, height: 7 });
  let ms = 0;
  const absolute = v3.events.map(([interval, ...rest]) => {
    ms += Math.round(interval * 1000);
    return [ms / 1000, ...rest];
  });
  expect(v2.events).toEqual(absolute.slice(0, -1));
});

test("death by a signal has the status that a shell gives it", async () => {
  const sessionId = await t.script("kill -9 $$");
  await t.waitExit(sessionId);
  expect((await cast({ sessionId })).data("x")).toEqual(["137"]);
});

test("one command has its own size, output and status, and nothing from before it", async () => {
  const sessionId = await t.shell({ cols: 80, rows: 10 });
  await ended(await start(sessionId, "echo private"));
  await t.client.sessions.resizeSession({ sessionId, cols: 60, rows: 8 });
  const line = String.raw`(read -sp $'one\n'; echo two; exit 3)`;
  const { id, startOffset } = await start(sessionId, line);
  await t.waitText(sessionId, "^one");
  const running = await cast({ sessionId, part: { case: "recordId", value: id } });
  expect([running.screen(), running.data("x")]).toEqual([["one"], []]);

  await t.client.sessions.resizeSession({ sessionId, cols: 40, rows: 6 });
  await t.send(sessionId, "\r");
  await ended({ sessionId, startOffset });
  await ended(await start(sessionId, "echo later"));
  const one = await cast({ sessionId, part: { case: "startOffset", value: startOffset } });
  expect(one.header).toMatchObject({ term: { cols: 60, rows: 8 }, command: line });
  expect(["m", "r", "x"].map(one.data)).toEqual([[line], ["40x6"], ["3"]]);
  expect(one.screen()).toEqual(["one", "two"]);
  expect(one.text).not.toMatch(/private|later/);
  expect((await t.cli(["export", sessionId.slice(0, 8), "--record", `${id}`])).stdout).toBe(one.text);

  const text = async (...more: string[]) =>
    (await t.cli(["export", sessionId, "--format", "text", ...more])).stdout;
  expect(await text("--at", `${startOffset}`)).toBe("one\ntwo\n");
  expect(await text()).toMatch(/^\$ echo private\nprivate\n.*\none\ntwo\n\$ echo later\nlater\n/s);

  const whole = await cast({ sessionId });
  expect(["m", "r", "x"].map(whole.data)).toEqual([
    ["echo private", line, "echo later"],
    ["60x8", "40x6"],
    [],
  ]);

  const other = await t.shell();
  const part = { case: "recordId", value: id } as const;
  await expectRefusal(exported({ sessionId: other, part }), "NotFound", "RECORD_NOT_FOUND");
  expect(await t.cli(["export", sessionId, "--at", "1"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no command or turn that starts at offset 1"),
  });
  expect((await t.cli(["export", sessionId, "--format", "gif"])).code).toBe(2);
});

test("a trimmed journal starts from its oldest screen, and says so", async () => {
  const sessionId = await t.shell({ cols: 80, rows: 10 });
  const first = await start(sessionId, "echo first");
  await ended(first);
  await t.client.sessions.resizeSession({ sessionId, cols: 70, rows: 5 });
  const flood = await start(sessionId, String.raw`printf '\e[2J\e[HTOP\e[2;5r\e[5H'; seq 500000; exit`);
  await waitTrimmed(t, sessionId);

  for (const part of [undefined, { case: "recordId", value: flood.id } as const]) {
    const recording = await cast({ sessionId, part });
    expect(recording.header.term).toMatchObject({ cols: 70, rows: 5 });
    expect(recording.expired).toBeGreaterThan(1_000_000n);
    expect(recording.data("m")).toContain("(output that is no longer retained)");
    expect(recording.screen()).toEqual(["TOP", "499999", "500000", "exit"]);
  }
  await expectRefusal(
    exported({ sessionId, part: { case: "recordId", value: first.id } }),
    "NotFound",
    "OUTPUT_EXPIRED",
  );
  expect((await t.cli(["export", sessionId])).stderr).toMatch(/gap: \d+ offsets are no longer retained/);

  const replays = createClient(
    ReplayService,
    createGrpcTransport({ baseUrl: t.origin, idleConnectionTimeoutMs: 1 }),
  );
  const options = { headers: { authorization: `Bearer ${t.ready.token}` } };
  const { stops, end, expired } = await replays.getTimeline({ sessionId }, options);
  expect([expired, stops[0]!.offset]).toEqual([true, (await t.events(sessionId))[0]!.nextOffset]);
  for (const startOffset of [0n, stops[stops.length >> 1]!.offset, end!.offset]) {
    const terminal = hostEmulator();
    const replica = createReplica(terminal);
    for await (const { kind } of replays.replay(
      { sessionId, startOffset, endOffset: end!.offset },
      options,
    )) {
      if (kind.case === "snapshot") replica.snapshot(kind.value);
      if (kind.case === "event") expect(replica.event(kind.value)).toBe(true);
    }
    expect(read(terminal).lines).toEqual(["TOP", "499999", "500000", "exit", ""]);
  }
});

test("an agent's turn starts with the screen as it stood, and is a marker of its session", async () => {
  const agents = await startWithAgents();
  try {
    const sessionId = await agents.create({ provider: "mine" });
    await waitAgent(agents, sessionId, "IDLE");
    const prompt = (text: string) => agents.client.agents.prompt({ sessionId, text, wait: true });
    await prompt("one");
    const { turn } = await prompt("two");
    await prompt("three");
    const one = await cast({ sessionId, part: { case: "startOffset", value: turn!.startOffset } }, agents);
    expect(one.data("m")).toEqual(["two"]);
    expect(one.screen().join("\n")).toMatch(/answered one.*answered two/s);
    expect(one.text).not.toContain("three");
    expect((await cast({ sessionId }, agents)).data("m")).toEqual(["one", "two", "three"]);
  } finally {
    await agents.close();
  }
});

test("exports that nobody reads are bounded, and give their places back when cancelled", async () => {
  const sessionId = await t.script("head -c 1000000 /dev/zero");
  await t.waitExit(sessionId);
  const leaving = new AbortController();
  setMaxListeners(0, leaving.signal);
  const open = () => t.client.exports.export({ sessionId }, leaving)[Symbol.asyncIterator]().next();
  for (let count = 0; count < 32; count++) await open();
  await expectRefusal(open(), "ResourceExhausted", "LIMIT_EXCEEDED");
  leaving.abort();
  await expect.poll(async () => (await cast({ sessionId })).data("x")).toEqual(["0"]);
});
