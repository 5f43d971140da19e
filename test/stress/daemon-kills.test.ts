import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { afterEach, beforeEach, expect, test } from "vitest";
import {
  createInputWriter,
  type Event,
  followEvents,
  Outcome,
  RecordKind,
  retry,
  SessionState,
} from "../../clients/sdk/index.js";
import { launchBrowser, openSession } from "../support/browser.js";
import { outputOf, startTroupe, type Troupe } from "../support/troupe.js";
import { figure, LINUX, randoms, scale } from "./scale.js";

let t: Troupe;
beforeEach(async () => {
  t = await startTroupe();
});
afterEach(() => t.close());

const numbered = (count: number, ending: string) =>
  Array.from({ length: count }, (_, index) => `${index}${ending}`).join("");

test("SIGKILL at random moments loses and doubles nothing, and pages and streams recover by themselves", async () => {
  const copier = await t.script("stty raw -echo; echo ready; tee received");
  await t.waitText(copier, "ready");
  const start = (await t.events(copier)).at(-1)!.nextOffset;
  const shell = await t.shell();
  const browser = await launchBrowser();
  const page = await openSession(browser, t, copier);
  const keyboard = await openSession(browser, t, await t.script("stty raw; echo ready; cat >typed"));
  await keyboard.waitText("ready");
  let typed = "";

  const events: Event[] = [];
  const following = (async () => {
    for await (const event of followEvents(t.client, { sessionId: copier, since: start })) events.push(event);
  })();
  let sent = 0;
  let going = true;
  const typing = (async () => {
    const writer = createInputWriter(t.client, copier);
    while (going) await writer.send({ data: `${sent++}\r\n` }).then(() => delay(2));
  })();

  const recoveries = { stream: [] as number[], page: [] as number[] };
  const exits: string[] = [];
  const lines: string[] = [];
  try {
    for (const [round, ms] of randoms(scale(100, 3), 300).entries()) {
      // Both of these end only once the daemon is dead.
      const outlive = `while kill -0 ${t.ready.pid} 2>/dev/null; do sleep 0.01; done; (exit ${round % 100})`;
      exits.push(await t.script(outlive));
      lines.push(outlive);
      await t.send(shell, `${outlive}\r`);
      const keys = `key ${round};`.repeat(4);
      typed += keys;
      const pressing = keyboard.page.keyboard.type(keys, { delay: 10 });
      await delay(ms);
      await t.restart();
      const back = performance.now();
      const next = sent;
      const shows = (text: string) => Number(/(\d+)\s*$/.exec(text)?.[1] ?? -1) >= next;
      const timed = (list: number[], read: () => Promise<string> | string) =>
        expect
          .poll(async () => shows(await read()))
          .toBe(true)
          .then(() => list.push(performance.now() - back));
      await Promise.all([
        timed(recoveries.stream, () => outputOf(events.slice(-3)).toString()),
        timed(recoveries.page, async () => (await page.screen()).at(-1) ?? ""),
        pressing,
      ]);
      await expect.poll(() => readFileSync(join(t.project, "typed"), "utf8")).toBe(typed);
    }
    going = false;
    await typing;
    await t.waitText(copier, `^${sent - 1}$`);
    await expect.poll(() => page.screen({ history: true })).toEqual(await t.screen(copier, { history: {} }));
  } finally {
    going = false;
    await browser.close();
  }

  expect((await t.session(copier)).state).toBe(SessionState.RUNNING);
  await expect
    .poll(() => readFileSync(join(t.project, "received"), "utf8").length)
    .toBe(numbered(sent, "\r\n").length);
  await t.client.sessions.stopSession({ sessionId: copier });
  await following;
  expect(readFileSync(join(t.project, "received"), "utf8")).toBe(numbered(sent, "\r\n"));
  expect(outputOf(events).toString().replace(/\r+/g, "\r")).toBe(numbered(sent, "\r\n"));
  for (const [round, id] of exits.entries())
    expect((await t.waitExit(id)).exit?.status.value).toBe(round % 100);
  const { records } = await t.client.ledger.listRecords({
    filter: { sessionId: shell, kind: RecordKind.COMMAND },
    pageSize: 1000,
  });
  expect(records.reverse().map(({ text, exitCode }) => [text, exitCode])).toEqual(
    lines.map((line, round) => [line, round % 100]),
  );
  expect(records.filter(({ outcome }) => outcome === Outcome.RUNNING)).toEqual([]);
  figure("inputs delivered", sent);
  figure("slowest recovery of a stream, ms", Math.max(...recoveries.stream), 2000);
  figure("slowest recovery of a page, ms", Math.max(...recoveries.page), 2000);
});

/** Kills the daemon `ms` after a call began, and retries the call on the next one. */
async function interrupted<T>(ms: number, call: () => Promise<T>, between?: () => Promise<void>) {
  const first = call().catch(() => {});
  await delay(ms);
  await t.restart();
  await first;
  await between?.();
  return retry(call);
}

test.runIf(LINUX)(
  "a death in a create, restart, stop or remove leaves no process without a record, nor the reverse",
  async () => {
    const { sessions } = t.client;
    const list = async () => (await sessions.listSessions({})).sessions;
    async function consistent() {
      const seen = async () => {
        const { hostPid } = await t.client.daemon.getDaemon({});
        const live = (await list())
          .filter(({ state }) => state <= SessionState.STOPPING)
          .map(({ pid }) => pid);
        const children = hostPid
          ? readFileSync(`/proc/${hostPid}/task/${hostPid}/children`, "utf8")
              .split(" ")
              .filter(Boolean)
              .map(Number)
          : [0];
        return {
          strays: children.filter((pid) => !live.includes(pid)),
          ghosts: live.filter((pid) => !children.includes(pid)),
        };
      };
      await expect.poll(seen).toEqual({ strays: [], ghosts: [] });
      const ids = (await list()).map(({ id }) => id);
      const folders = existsSync(join(t.state, "sessions")) ? readdirSync(join(t.state, "sessions")) : [];
      expect(folders.filter((id) => !ids.includes(id))).toEqual([]);
    }

    const delays = randoms(4 * scale(15, 1), 25);
    for (let round = 0; delays.length > 0; round++) {
      // A daemon's first calls are slow, which would put every death before the work.
      const cut = async <T>(call: () => Promise<T>) => {
        await t.client.sessions.removeSession({
          sessionId: await t.create({ command: ["cat"] }),
          force: true,
        });
        return interrupted(delays.pop()!, call, consistent);
      };
      const first = await cut(() => t.create({ requestId: `round-${round}`, command: ["cat"] }));
      const second = (await cut(() => sessions.restartSession({ sessionId: first }))).session!.id;
      expect((await list()).map(({ id, state, replacedBy }) => [id, state, replacedBy])).toEqual([
        [first, SessionState.EXITED, second],
        [second, SessionState.RUNNING, ""],
      ]);
      expect((await cut(() => sessions.stopSession({ sessionId: second }))).session!.exit?.stopped).toBe(
        true,
      );
      await cut(async () => {
        for (const { id } of await list()) await sessions.removeSession({ sessionId: id });
      });
      await consistent();
      expect(await list()).toEqual([]);
    }
  },
);

test("a death in the making or merging of a worktree leaves it whole or absent, and recorded once", async () => {
  const { worktrees } = t.client;
  const projectId = (await t.client.projects.listProjects({})).projects[0]!.id;
  const delays = randoms(2 * scale(15, 1), 250);
  for (let round = 0; delays.length > 0; round++) {
    const branch = `work-${round}`;
    await worktrees.listWorktrees({ projectId });
    const { worktree } = await interrupted(delays.pop()!, () =>
      worktrees.createWorktree({ projectId, branch }),
    );
    expect([t.git("-C", worktree!.path, "status", "--porcelain"), worktree!.lockReason]).toEqual([
      "",
      undefined,
    ]);
    writeFileSync(join(worktree!.path, branch), "work");
    t.git("-C", worktree!.path, "add", ".");
    t.git("-C", worktree!.path, "commit", "--quiet", "--message=Work");
    t.git("commit", "--quiet", "--allow-empty", "--message=Meanwhile");
    await interrupted(delays.pop()!, () => worktrees.mergeWorktree({ projectId, worktree: branch }));
    expect([t.git("status", "--porcelain"), readFileSync(join(t.project, branch), "utf8")]).toEqual([
      "",
      "work",
    ]);
    expect(t.git("rev-list", "--merges", "--count", "HEAD").trim()).toBe(String(round + 1));
    expect((await worktrees.listWorktrees({ projectId })).worktrees).toHaveLength(round + 2);
    const recorded = async () => (await t.client.ledger.listRecords({ filter: { text: branch } })).records;
    await expect
      .poll(recorded)
      .toMatchObject([{ kind: RecordKind.MERGE }, { kind: RecordKind.CREATE_WORKTREE }]);
  }
});
