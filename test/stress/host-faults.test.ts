import { execFileSync } from "node:child_process";
import { closeSync, constants, openSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { type Event, followEvents, RecordKind, retry, SessionState } from "../../clients/sdk/index.js";
import { launchBrowser, openSession } from "../support/browser.js";
import { startCommand } from "../support/commands.js";
import { expectRefusal } from "../support/errors.js";
import { isRunning } from "../support/processes.js";
import { outputOf, startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeEach(async () => {
  t = await startTroupe();
});
afterEach(() => t.close());

async function hostPid() {
  const read = async () => (await t.client.daemon.getDaemon({})).hostPid;
  // Signalling pid 0 would reach this whole process group.
  return vi.waitUntil(read, { timeout: 30_000, interval: 20 });
}
const states = async () => (await t.client.sessions.listSessions({})).sessions.map(({ state }) => state);

describe("while the host is suspended", () => {
  let suspended = 0;
  async function suspend() {
    suspended = await hostPid();
    process.kill(suspended, "SIGSTOP");
  }
  function resume() {
    if (suspended) process.kill(suspended, "SIGCONT");
    suspended = 0;
  }
  afterEach(resume);
  const refused = (call: Promise<unknown>, advice = `kill -CONT ${suspended}`) =>
    expectRefusal(call, "Unavailable", "HOST_UNAVAILABLE", advice);

  test("calls say so, no session ends, and calls, streams and pages go on when it does", async () => {
    const { sessions, commands, ledger } = t.client;
    const [shell, stopped, spared] = [await t.shell(), await t.script("cat"), await t.script("cat")];
    const browser = await launchBrowser();
    try {
      const page = await openSession(browser, t, shell);
      const events: Event[] = [];
      const following = (async () => {
        for await (const event of followEvents(t.client, { sessionId: shell })) events.push(event);
      })();
      const command = await startCommand(t, shell, "read; echo go$REPLY");
      const waiting = commands.waitCommand(command);
      const before = await hostPid();
      await suspend();
      const create = () => t.create({ requestId: "once", command: ["cat"] });
      const calls = [waiting, t.screen(shell), create(), sessions.stopSession({ sessionId: stopped })];
      await Promise.all(calls.map((call) => refused(call)));
      await refused(sessions.stopSession({ sessionId: spared }));
      await refused(t.send(shell, "never\r"));
      const { RUNNING, STOPPING, STARTING, EXITED } = SessionState;
      expect(await states()).toEqual([RUNNING, STOPPING, RUNNING, STARTING]);
      await page.page.getByRole("status").getByText("Reconnecting").waitFor();
      expect((await t.cli(["doctor"])).stdout).toContain("kill -CONT");

      resume();
      await retry(create);
      await expect.poll(states).toEqual([RUNNING, EXITED, RUNNING, RUNNING]);
      expect(await hostPid()).toBe(before);
      await t.send(shell, "ne\r");
      expect(await commands.waitCommand(command)).toMatchObject({ exitCode: 0, output: "ne\ngone\n" });
      await page.waitText("gone");
      const { records } = await ledger.listRecords({ filter: { kind: RecordKind.STOP } });
      expect(records.map(({ sessionId }) => sessionId)).toEqual([stopped]);
      await sessions.stopSession({ sessionId: shell });
      await following;
      expect(outputOf(events)).toEqual(await t.output(shell));
    } finally {
      await browser.close();
    }
  });

  test("a new daemon waits for that host, keeps a Stop for it, and can be ended", async () => {
    const [kept, stopped] = [await t.shell(), await t.shell()];
    await suspend();
    await t.restart();
    await refused(t.client.sessions.stopSession({ sessionId: stopped }), "kill -CONT");
    const [, state] = await states();
    resume();
    await retry(() => t.screen(kept));
    // It began unless the daemon had given the host up by then.
    const expected = state === SessionState.STOPPING ? SessionState.EXITED : SessionState.RUNNING;
    await expect.poll(states).toEqual([SessionState.RUNNING, expected]);
    await suspend();
    await t.restart("SIGTERM");
    await t.kill("SIGTERM");
    resume();
    await t.start();
    await t.send(kept, "echo al''ive\r");
    await t.waitText(kept, "alive");
  });
});

test("a recording whose replay ends the host is tried twice, and then opens without its screen", async () => {
  const [fatal, sound] = [await t.script("echo fatal; cat"), await t.script("echo sound; cat")];
  await Promise.all([t.waitText(fatal, "fatal"), t.waitText(sound, "sound")]);
  // A replay waits at this pipe, where the test ends its host.
  const folder = join(t.state, "sessions", fatal);
  const trap = join(folder, "000000000000001.checkpoint");
  execFileSync("mkfifo", [trap]);
  const kill = async () => {
    const pid = await hostPid();
    process.kill(pid, "SIGKILL");
    await expect.poll(() => isRunning(pid)).toBe(false);
  };
  await kill();
  let deaths = 0;
  const settled = async () => {
    let pipe: number;
    try {
      pipe = openSync(trap, constants.O_WRONLY | constants.O_NONBLOCK);
    } catch {
      return (await states()).every((state) => state === SessionState.LOST);
    }
    await kill();
    closeSync(pipe);
    return ++deaths > 3;
  };
  await expect.poll(settled).toBe(true);
  rmSync(trap);
  expect(deaths).toBe(2);

  expect([await t.screen(sound), (await t.output(fatal)).toString()]).toEqual([["sound"], "fatal\r\n"]);
  await expectRefusal(t.screen(fatal), "FailedPrecondition", "UNREADABLE_STATE", `delete ${folder}/replay-*`);
  await t.waitText((await t.client.sessions.restartSession({ sessionId: fatal })).session!.id, "fatal");

  for (const name of readdirSync(folder)) if (name.startsWith("replay-")) rmSync(join(folder, name));
  await t.cli(["shutdown"]);
  await t.start();
  expect(await t.screen(fatal)).toEqual(["fatal"]);
  expect(readdirSync(folder).filter((name) => name.startsWith("replay-"))).toEqual([]);
});

test("one that ends the host even without its screen is lost, says why, and can be removed", async () => {
  const sessionId = await t.script("cat");
  for (const death of [1, 2, 3]) writeFileSync(join(t.state, "sessions", sessionId, `replay-${death}`), "");
  process.kill(await hostPid(), "SIGKILL");
  expect(await t.waitExit(sessionId)).toMatchObject({
    state: SessionState.LOST,
    failure: expect.stringContaining("died repeatedly"),
  });
  await expectRefusal(t.output(sessionId), "FailedPrecondition", "UNREADABLE_STATE", "replay-*");
  await t.client.sessions.removeSession({ sessionId });
  expect(await states()).toEqual([]);
});
