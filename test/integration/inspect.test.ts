import { spawn } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { type Step, StepOutcome } from "../../proto/gen/troupe/v1/inspect_pb.js";
import { CLI, startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe({ env: { MARKED_NAME: "MARKED-value" } });
});
afterAll(() => t.close());

async function actorOf(id: string) {
  return (await t.client.inspect.listActors({})).actors.find(({ name }) => name === id);
}

test("a session is listed with its state, context and chart", async () => {
  const id = await t.shell();
  expect(await actorOf(id)).toMatchObject({
    machine: "session",
    states: ["live.running"],
    context: { sessionId: id },
  });
  const { charts } = await t.client.inspect.listActors({});
  expect(charts.find((chart) => chart.id === "session")!.states.map((state) => state.id)).toContain(
    "live.running",
  );
});

test("a watcher gets the past, a refused request, and the release of a removed session", async () => {
  const sessionId = await t.script("exit 3");
  await t.waitExit(sessionId);
  const steps: Step[] = [];
  let first = true;
  for await (const response of t.client.inspect.watchActors({ history: true })) {
    steps.push(...response.steps.filter(({ actorId }) => actorId === `session/${sessionId}`));
    if (response.releasedIds.includes(`session/${sessionId}`)) break;
    if (!first) continue;
    first = false;
    await expect(t.send(sessionId, "late")).rejects.toThrow("has ended");
    await t.client.sessions.removeSession({ sessionId });
    expect(await actorOf(sessionId)).toBeUndefined();
  }
  expect(steps.slice(-3).map(({ event, outcome }) => `${event} ${StepOutcome[outcome]}`)).toEqual([
    "pty.exited MOVED",
    "session.input REFUSED",
    "session.remove MOVED",
  ]);
  expect(steps.at(-3)!.context!.outcome).toBe("exit code 3");
});

test("no output, input, argument, environment, path or token is shown", async () => {
  const id = await t.script('echo "MARKED-output $MARKED_NAME"; read line; echo "got $line"');
  await t.waitText(id, "MARKED-output MARKED-value");
  await t.send(id, "MARKED-input\r");
  await t.waitExit(id);
  await expect(t.send(id, "MARKED-late")).rejects.toThrow();
  for (const flags of [[], ["--json"], ["--history"], ["--history", "--json"]]) {
    const { code, stdout } = await t.cli(["inspect", "actors", ...flags]);
    expect([code, stdout.includes(id)]).toEqual([0, true]);
    for (const secret of ["MARKED", t.ready.token, t.root]) expect(stdout).not.toContain(secret);
  }
});

test("over TCP it needs a token", async () => {
  const list = (headers: object) =>
    fetch(`${t.origin}/troupe.v1.InspectService/ListActors`, {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body: "{}",
    });
  expect((await list({})).status).toBe(401);
  expect((await list({ authorization: `Bearer ${t.ready.token}` })).status).toBe(200);
});

test("--follow prints the tree and then each step, across a restart of the daemon", async () => {
  const id = await t.shell();
  const child = spawn(process.execPath, [CLI, "inspect", "actors", "--follow"], { env: t.env });
  const closed = once(child, "close");
  onTestFinished(async () => {
    child.kill();
    await closed;
  });
  let printed = "";
  child.stdout.on("data", (chunk) => {
    printed += chunk;
  });
  await expect
    .poll(() => printed)
    .toContain(`session ${id}\n  state    live.running\n  context  sessionId=${id} `);
  expect(printed).not.toContain("pty.started");
  await t.client.sessions.resizeSession({ sessionId: id, cols: 90, rows: 20 });
  await expect
    .poll(() => printed)
    .toMatch(/^\d\d:\d\d:\d\d\.\d{3} {2}session \S+ {2}session\.resize cols=90 rows=20 {2}handled$/m);
  for (const signal of ["SIGKILL", "SIGTERM"] as const) {
    printed = "";
    await t.restart(signal);
    await expect.poll(() => printed).toContain(`session ${id}\n`);
  }
  await t.client.sessions.stopSession({ sessionId: id });
  await expect.poll(() => printed).toContain("live: running → stopping");
});
