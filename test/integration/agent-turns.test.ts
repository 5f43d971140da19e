import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { AgentState, Outcome, RecordKind, TurnOutcome } from "../../clients/sdk/index.js";
import { agentChanges, agentStates, logged, startWithAgents, waitAgent } from "../support/agents.js";
import { expectRefusal } from "../support/errors.js";
import type { Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startWithAgents();
});
afterAll(() => t.close());

const prompt = (sessionId: string, text: string, more = {}) =>
  t.client.agents.prompt({ sessionId, text, ...more });
const turn = (sessionId: string, text: string, more = {}) => prompt(sessionId, text, { wait: true, ...more });
const release = async (id: string) => process.kill((await t.session(id)).pid, "SIGUSR2");

async function idleAgent(provider = "mine") {
  const id = await t.create({ provider });
  await waitAgent(t, id, "IDLE");
  return id;
}

/** All that the agent has been sent. The focus report that this sends last shows that nothing is still on its way. */
async function received(id: string) {
  await t.send(id, "\x1b[O");
  await expect.poll(() => logged(t, id, "input").join("")).toContain("\x1b[O");
  return logged(t, id, "input").join("").replace("\x1b[O", "");
}

describe.each(["mine", "claude", "gemini"])("an agent of the provider %s", (provider) => {
  test("goes through its states in a turn with an approval, which no prompt can give", async () => {
    const id = await idleAgent(provider);
    const waiting = turn(id, "first line\r\n\nthen ask\n", { reason: "to see", requestId: "one" });
    await waitAgent(t, id, "BLOCKED");
    await expectRefusal(prompt(id, "y"), "FailedPrecondition", "AGENT_BLOCKED", "Nothing was typed");
    expect(await received(id)).toBe("\x1b[200~first line\r\rthen ask\x1b[201~\r");
    await t.send(id, "y");

    const { turn: done, screen, session, offset } = await waiting;
    expect(done).toMatchObject({ number: 1, outcome: TurnOutcome.COMPLETED, startOffset: offset });
    expect(screen).toContain("approval closed");
    expect(session!.agent).toMatchObject({ state: AgentState.IDLE, turn: done });
    expect(logged(t, id, "prompt")).toEqual(["first line\n\nthen ask"]);
    expect(await agentStates(t, id)).toBe("STARTING IDLE WORKING BLOCKED WORKING IDLE");
    expect((await agentChanges(t, id)).find(({ startsTurn }) => startsTurn)).toMatchObject({
      prompt: "first line\n\nthen ask",
      cause: { author: "owner", reason: "to see", requestId: "one" },
    });

    // The hotkey is neither a draft nor the start of the next line.
    await t.send(id, "/clear\r");
    await expect.poll(async () => (await t.events(id)).some(({ kind }) => kind.case === "clear")).toBe(true);
  });

  test("refuses a prompt that was sent before its trust dialog showed", async () => {
    const id = await t.create({ provider, env: { TRUST: "1" } });
    await expectRefusal(prompt(id, "1"), "FailedPrecondition", "AGENT_BLOCKED");
    expect(await received(id)).toBe("");
    await t.send(id, "\r");
    await waitAgent(t, id, "IDLE");
    expect((await turn(id, "hello")).turn?.outcome).toBe(TurnOutcome.COMPLETED);
    expect(await agentStates(t, id)).toBe("STARTING BLOCKED IDLE WORKING IDLE");
  });

  test.each([
    ["hold", "WORKING"],
    ["ask", "BLOCKED"],
  ] as const)("is interrupted by Esc in a turn of %s", async (verb, state) => {
    const id = await idleAgent(provider);
    const waiting = turn(id, verb);
    await waitAgent(t, id, state);
    await t.send(id, "\x1b");
    expect((await waiting).turn?.outcome).toBe(TurnOutcome.INTERRUPTED);
    expect((await turn(id, "next")).turn?.outcome).toBe(TurnOutcome.COMPLETED);
  });
});

test("prompts wait for the start and for each other, in order, behind the first", async () => {
  const id = await t.create({ provider: "claude", prompt: "first hold", env: { HOLD_START: "1" } });
  const early = ["a", "b", "c"].map((word) => turn(id, `say ${word}`));
  const timeout = { nanos: 1e8 };
  await expectRefusal(prompt(id, "late", { timeout }), "DeadlineExceeded", "AGENT_BUSY", "Nothing was typed");
  writeFileSync(join(t.home, "start"), "");
  await waitAgent(t, id, "WORKING");
  expect(await received(id)).toBe("");
  await release(id);
  expect((await Promise.all(early)).map((each) => each.turn?.number)).toEqual([2, 3, 4]);
  expect(logged(t, id, "prompt")).toEqual(["first hold", "say a", "say b", "say c"]);
  expect(await agentStates(t, id)).toMatch(/^STARTING WORKING IDLE WORKING/);
});

test("a prompt that waits is refused when the agent blocks, and withdrawn when its call is cancelled", async () => {
  const id = await idleAgent();
  await prompt(id, "hold");
  const abort = new AbortController();
  const cancelled = t.client.agents.prompt({ sessionId: id, text: "never" }, { signal: abort.signal });
  const asking = prompt(id, "ask");
  const behind = expectRefusal(prompt(id, "behind"), "FailedPrecondition", "AGENT_BLOCKED", "run rm");
  await t.session(id);
  abort.abort();
  await expect(cancelled).rejects.toThrow();
  await t.session(id);
  await release(id);
  await Promise.all([asking, behind]);
  expect(logged(t, id, "prompt")).toEqual(["hold", "ask"]);
});

test("a person's draft refuses a prompt, also after a dialog, until it is gone", async () => {
  const id = await idleAgent();
  const refused = () => expectRefusal(prompt(id, "mine"), "FailedPrecondition", "DRAFT_IN_THE_WAY");
  await t.send(id, "ha");
  await refused();
  await t.send(id, "\x7f\x7f\x1b[I\x1b[<0;1;1M");
  await turn(id, "one");
  await t.send(id, "\x1b[A");
  await refused();
  await t.send(id, "\x03");
  await t.send(id, "ask\rnext thought");
  await waitAgent(t, id, "BLOCKED");
  await t.send(id, "y");
  await waitAgent(t, id, "IDLE");
  await refused();
  expect(logged(t, id, "prompt")).toEqual(["one", "ask"]);
});

test("keys that left a known provider's box empty are no draft, and its open menu gets no Enter", async () => {
  const id = await idleAgent("gemini");
  await t.send(id, "\x1b[D");
  await turn(id, "x".repeat(300));
  await t.send(id, "menu\r");
  await t.waitText(id, "Pick a model");
  await expectRefusal(prompt(id, "hello"), "Aborted", "PROMPT_NOT_TAKEN", "Enter was not pressed");
  expect(await received(id)).toMatch(/hello.\[201~$/);
  expect(logged(t, id, "menu")).toEqual([]);
});

test("a prompt is submitted once and whole by an agent that takes Enter for a line break", async () => {
  const id = await t.create({ provider: "gemini", env: { BREAKS: "2" } });
  expect((await turn(id, "in C:\\")).turn).toMatchObject({ number: 1, outcome: TurnOutcome.COMPLETED });
  expect(logged(t, id, "prompt")).toEqual(["in C:\\ "]);
});

test("a retry follows the same turn, across the death of the daemon, which misses no change", async () => {
  const id = await idleAgent();
  const again = (more = {}) => turn(id, "hold", { requestId: "same", ...more });
  await prompt(id, "hold", { requestId: "same" });
  await expectRefusal(again({ timeout: { seconds: 1n } }), "DeadlineExceeded", "WAIT_TIMED_OUT", "submitted");
  await expectRefusal(turn(id, "other", { requestId: "same" }), "AlreadyExists", "REQUEST_ID_REUSED");
  const { pid } = await t.session(id);
  await t.kill();
  process.kill(pid, "SIGUSR2");
  await t.start();
  expect((await again()).turn).toMatchObject({ number: 1, outcome: TurnOutcome.COMPLETED });
  expect(logged(t, id, "prompt")).toEqual(["hold"]);
  expect(await agentStates(t, id)).toBe("STARTING IDLE WORKING IDLE");
});

test("two authors may choose the same request id", async () => {
  const sessionId = await idleAgent("mine");
  const { secret } = await t.client.access.createToken({ name: "other" });
  const request = { sessionId, text: "hello", requestId: "1", wait: true };
  await t.client.agents.prompt(request);
  await t.client.agents.prompt(request, { headers: { authorization: `Bearer ${secret}` } });
  expect(logged(t, sessionId, "prompt")).toEqual(["hello", "hello"]);
});

test("each turn is in the ledger, with its author and outcome, and with a prompt that was shown", async () => {
  const id = await t.create({ provider: "mine", prompt: "at first", reason: "a start" });
  const failed = await turn(id, "fail", { reason: "a try" });
  expect([failed.turn?.outcome, failed.session?.agent?.message]).toEqual([
    TurnOutcome.FAILED,
    "out of credit",
  ]);
  await t.send(id, "by hand");
  await t.waitText(id, "> by hand");
  await t.send(id, "\r");
  await t.waitText(id, "answered hand");
  expect((await turn(id, "exit")).turn?.outcome).toBe(TurnOutcome.ABANDONED);
  expect((await t.waitExit(id)).agent?.state).toBe(AgentState.UNSPECIFIED);
  const { records } = await t.client.ledger.listRecords({ filter: { sessionId: id } });
  const turns = records.filter(({ kind }) => kind === RecordKind.TURN).sort((a, b) => Number(a.id - b.id));
  expect(turns.map(({ text, cause, outcome }) => [text, cause?.reason, Outcome[outcome]])).toEqual([
    ["at first", "a start", "SUCCEEDED"],
    ["fail", "a try", "FAILED"],
    ["by hand", "", "SUCCEEDED"],
    ["exit", "", "CUT_SHORT"],
  ]);
});

test("an agent without signals is unknown, and takes its first prompt and later ones as pastes", async () => {
  const id = await t.create({ provider: "mine", prompt: "two\nlines", env: { SIGNALS: "none" } });
  await prompt(id, "more");
  await expect.poll(() => logged(t, id, "prompt")).toEqual(["two\nlines", "more"]);
  expect(await agentStates(t, id)).toBe("STARTING UNKNOWN");
});

test("a turn that is over before the agent has said working still counts", async () => {
  const say = (state: string) => `printf '\\e]7501;state=${state}\\a'`;
  const id = await t.script(`${say("idle")}; read -r; ${say("done")}; cat`, { provider: "mine" });
  expect((await turn(id, "quick")).turn).toMatchObject({ number: 1, outcome: TurnOutcome.COMPLETED });
});

test("a signal in the middle of a flood is not skipped", async () => {
  const say = (state: string) => `printf '\\e]7501;state=${state}\\a'`;
  const id = await t.script(`${say("working")}; seq 900000; ${say("blocked")}; seq 900000; ${say("done")}`, {
    provider: "mine",
  });
  await t.waitExit(id);
  expect(await agentStates(t, id)).toBe("STARTING WORKING BLOCKED IDLE UNSPECIFIED");
});

test("the inspector shows the turn's actor under its session, and the prompt that it refused", async () => {
  const id = await idleAgent();
  await turn(id, "ask", { untilBlocked: true });
  await expectRefusal(prompt(id, "secret words"), "FailedPrecondition", "AGENT_BLOCKED");
  const { stdout } = await t.cli(["inspect", "actors", "--json"]);
  const actor = JSON.parse(stdout).actors.find((each: any) => each.id === `session/${id}/agent`);
  expect(actor.parentId).toBe(`session/${id}`);
  expect(JSON.stringify(actor)).toMatch(/blocked.*permission|permission.*blocked/);
  expect(stdout).not.toContain("secret words");
});

test("the CLI prompts, and shows the state in ls, wait and events", async () => {
  const id = await t.create({ provider: "mine" });
  expect((await t.cli(["prompt", id, "--wait"], { input: "\ufeffone\r\ntwo\r\n" })).stdout).toContain(
    "answered two",
  );
  const blocked = await t.cli(["prompt", id, "ask", "--until-blocked"]);
  expect([blocked.code, blocked.stderr]).toEqual([1, "troupe: the agent waits for an answer: run rm\n"]);
  expect((await t.cli(["wait", id, "--state", "blocked"])).code).toBe(0);
  expect((await t.cli(["wait", id, "--state", "idle", "--timeout", "0"])).code).toBe(124);
  expect((await t.cli(["ls"])).stdout).toMatch(new RegExp(`${id} +blocked`));
  expect((await t.cli(["events", id, "--no-follow"])).stdout).toContain("agent\tidle (turn 1, completed)");
  expect((await t.cli(["prompt", id, "yes"])).code).toBe(1);
  expect(logged(t, id, "prompt")).toEqual(["one\ntwo", "ask"]);
});

test("a bad prompt is refused with its cause", async () => {
  const id = await idleAgent();
  await expectRefusal(prompt(id, " \n"), "InvalidArgument", "INVALID_REQUEST", "empty");
  await expectRefusal(prompt(id, "a\n\x1b[201~"), "InvalidArgument", "INVALID_REQUEST", "U+001B in line 2");
  await expectRefusal(prompt(id, "x".repeat(2 ** 20 + 1)), "ResourceExhausted", "LIMIT_EXCEEDED", "1 MiB");
  await expectRefusal(prompt(await t.script("cat"), "hi"), "FailedPrecondition", "NOT_AN_AGENT");
  const plain = await t.script("printf '\\e]7501;state=idle\\a'; cat", { provider: "mine" });
  await expectRefusal(prompt(plain, "a\nb"), "InvalidArgument", "INVALID_REQUEST", "bracketed paste");
  await prompt(id, "hold");
  const waiting = expectRefusal(prompt(id, "next"), "FailedPrecondition", "SESSION_ENDED");
  await t.client.sessions.stopSession({ sessionId: id });
  await waiting;
});

test("an image is saved privately with its session, once", async () => {
  const sessionId = await idleAgent();
  const data = Buffer.from("\x89PNG\r\n\x1a\n and so on", "latin1");
  const { path } = await t.client.agents.saveImage({ sessionId, data });
  expect([path.startsWith(t.state), path.endsWith(".png"), statSync(path).mode & 0o777]).toEqual([
    true,
    true,
    0o600,
  ]);
  expect(readFileSync(path)).toEqual(data);
  expect((await t.client.agents.saveImage({ sessionId, data })).path).toBe(path);
  const text = Buffer.from("<svg/>");
  await expectRefusal(
    t.client.agents.saveImage({ sessionId, data: text }),
    "InvalidArgument",
    "INVALID_REQUEST",
    "PNG",
  );
  await t.client.sessions.removeSession({ sessionId, force: true });
  expect(statSync(path, { throwIfNoEntry: false })).toBeUndefined();
});
