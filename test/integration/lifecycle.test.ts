import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Code, type ConnectError, SessionState } from "../../clients/sdk/index.js";
import { expectRefusal } from "../support/errors.js";
import { isRunning } from "../support/processes.js";
import { startTroupe, type Troupe } from "../support/troupe.js";
import { TestViewer } from "../support/viewer.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe();
});
afterAll(() => t.close());

const hostPid = async () => (await t.client.daemon.getDaemon({})).hostPid;

describe("CreateSession", () => {
  test("with one request id starts one session, at once, later and after a restart", async () => {
    const request = { requestId: "once", command: ["cat"] };
    const ids = await Promise.all([t.create(request), t.create(request), t.create(request)]);
    await t.restart();
    expect(new Set([...ids, await t.create(request)]).size).toBe(1);
    await expectRefusal(
      t.create({ ...request, command: ["sh"] }),
      "AlreadyExists",
      "REQUEST_ID_REUSED",
      ids[0],
    );
  });

  test("a refused request does not use its id up", async () => {
    await expectRefusal(
      t.create({ requestId: "r", command: ["no-such-program"] }),
      "NotFound",
      "COMMAND_NOT_FOUND",
    );
    expect(await t.create({ requestId: "r", command: ["cat"] })).toMatch(/^[0-9a-f]{20}$/);
  });

  test("stores none of its variables", async () => {
    const id = await t.script("echo ${#KEY}", { requestId: "env", env: { KEY: "secret-value" } });
    await t.waitExit(id);
    expect(await t.screen(id)).toEqual(["12"]);
    expect(t.filesHolding("secret-value")).toEqual([]);
  });
});

describe("RestartSession", () => {
  test("makes one new session like the old, whose input it never gets", async () => {
    const sessionId = await t.script("echo $GREETING; cat", {
      name: "n",
      cols: 70,
      rows: 9,
      env: { GREETING: "hello" },
    });
    await t.waitText(sessionId, "hello");
    const restart = async () => (await t.client.sessions.restartSession({ sessionId })).session!;
    const [first, second] = await Promise.all([restart(), restart()]);
    expect(first).toMatchObject({ replaces: sessionId, name: "n", cols: 70, rows: 9 });
    expect([second.id, (await restart()).id]).toEqual([first.id, first.id]);
    await t.waitText(first.id, "hello");
    await expectRefusal(
      t.send(sessionId, "x"),
      "FailedPrecondition",
      "SESSION_ENDED",
      `${first.id} replaces it`,
    );
    expect(await t.screen(sessionId)).toEqual(["hello"]);

    await t.client.sessions.removeSession({ sessionId: first.id, force: true });
    expect((await restart()).id).not.toBe(first.id);
  });

  test("is an actor under its session, whose steps the inspector shows", async () => {
    const sessionId = await t.script("cat");
    await t.client.sessions.restartSession({ sessionId });
    const abort = new AbortController();
    const states: string[] = [];
    for await (const { steps, more } of t.client.inspect.watchActors({ history: true }, abort)) {
      states.push(
        ...steps
          .filter(({ actorId }) => actorId === `session/${sessionId}/restart`)
          .flatMap((step) => step.states),
      );
      if (!more) break;
    }
    abort.abort();
    expect(states).toEqual(["checking", "stopping", "starting", "replaced"]);
  });

  test("leaves the old session running if the new one cannot start", async () => {
    const setUp = await t.script("mkdir doomed");
    await t.waitExit(setUp);
    const sessionId = await t.script("rmdir ../doomed; echo gone; cat", { cwd: "doomed" });
    await t.waitText(sessionId, "gone");
    await expectRefusal(
      t.client.sessions.restartSession({ sessionId }),
      "NotFound",
      "DIRECTORY_NOT_FOUND",
      "doomed",
    );
    expect((await t.session(sessionId)).state).toBe(SessionState.RUNNING);
  });
});

test("the list's stream has the whole list, then each session's creation, change and removal", async () => {
  const earlier = await t.create({ command: ["cat"] });
  const abort = new AbortController();
  const changes = t.client.sessions.watchSessions({}, { signal: abort.signal })[Symbol.asyncIterator]();
  const until = async (holds: (change: any) => boolean) => {
    while (!holds((await changes.next()).value));
  };
  expect((await changes.next()).value.sessions.map(({ id }: any) => id)).toContain(earlier);
  const sessionId = await t.script("printf '\\e]0;busy\\a'; read");
  await until(({ sessions }) => sessions.some((each: any) => each.id === sessionId && each.title === "busy"));
  await expectRefusal(t.client.sessions.removeSession({ sessionId }), "FailedPrecondition", "SESSION_LIVE");
  await t.client.sessions.removeSession({ sessionId, force: true });
  await until(({ removedIds }) => removedIds.includes(sessionId));
  abort.abort();
  await expectRefusal(t.session(sessionId), "NotFound", "SESSION_NOT_FOUND");
});

describe("without the daemon", () => {
  test.each(["SIGKILL", "SIGTERM"] as const)(
    "after %s programs run on, and exits are recorded",
    async (signal) => {
      const shell = await t.shell();
      await t.send(shell, "kept=yes\r");
      const brief = await t.script(
        `echo ready; while kill -0 ${t.ready.pid} 2>/dev/null; do read -t 0.01; done; echo late; exit 4`,
      );
      await t.waitText(brief, "ready");
      const viewer = new TestViewer(t.client, { sessionId: shell });
      await expect.poll(() => viewer.replica.whole).toBe(true);
      const before = { host: await hostPid(), address: t.ready.address, token: t.ready.token };
      const { pid } = await t.session(brief);

      await t.kill(signal);
      expect(((await viewer.done) as ConnectError).code).toBe(Code.Unavailable);
      await expect.poll(() => isRunning(pid)).toBe(false);
      await t.start();

      expect({ host: await hostPid(), address: t.ready.address, token: t.ready.token }).toEqual(before);
      expect((await t.waitExit(brief)).exit?.status).toEqual({ case: "code", value: 4 });
      expect(await t.screen(brief)).toEqual(["ready", "late"]);
      await t.send(shell, "echo $kept$kept\r");
      await t.waitText(shell, "yesyes");
    },
  );

  test("the host leaves with its last session, whose end the next daemon reads from the journal", async () => {
    await t.cli(["shutdown"]);
    await t.start();
    const id = await t.script(
      `while kill -0 ${t.ready.pid} 2>/dev/null; do read -t 0.01; done; echo bye; exit 6`,
    );
    const host = await hostPid();
    await t.kill();
    await expect.poll(() => isRunning(host)).toBe(false);
    await t.start();
    const listed = (await t.client.sessions.listSessions({})).sessions.find((session) => session.id === id);
    expect(listed?.exit?.status).toEqual({ case: "code", value: 6 });
    expect(await t.screen(id)).toEqual(["bye"]);
  });
});

test("when the host dies its sessions are lost, stay readable, and can be restarted", async () => {
  const sessionId = await t.shell();
  await t.send(sessionId, "seq 100\r");
  await t.waitText(sessionId, "^100\n\\$");
  const [screen, output] = [await t.screen(sessionId, { history: {} }), await t.output(sessionId)];
  process.kill(await hostPid(), "SIGKILL");
  await expect
    .poll(async () => (await t.client.sessions.listSessions({})).sessions.at(-1)?.state)
    .toBe(SessionState.LOST);

  expect(await t.session(sessionId)).toMatchObject({
    lastCommand: "seq 100",
    failure: expect.stringContaining("died"),
  });
  expect(await t.screen(sessionId, { history: {} })).toEqual(screen);
  expect(await t.output(sessionId)).toEqual(output);
  expect((await t.events(sessionId)).at(-1)?.kind).toEqual({ case: "state", value: SessionState.LOST });
  await t.waitText((await t.client.sessions.restartSession({ sessionId })).session!.id, "^\\$");
});

test("the logs are JSON lines with no token", async () => {
  for (const name of ["daemon", "host"]) {
    const text = readFileSync(join(t.state, "logs", `${name}.log`), "utf8");
    expect(
      text
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).msg),
    ).toContain(`${name} started`);
  }
  expect(t.filesHolding(t.ready.token)).toEqual([join(t.state, "token")]);
  expect(t.filesHolding(new URLSearchParams(new URL(t.ready.url).hash.slice(1)).get("code")!)).toEqual([]);
});
