import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { afterEach, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { Channel } from "../../proto/channel.js";
import { cpuMs, pssMb, troupePids } from "../bench/processes.js";
import { startTypist } from "../bench/typist.js";
import { startTroupe, type Troupe } from "../support/troupe.js";
import { TestViewer } from "../support/viewer.js";
import { FULL, figure, LINUX, percentile, scale } from "./scale.js";

const JOURNAL_MB = scale(512, 8);

let t: Troupe;
beforeEach(async () => {
  t = await startTroupe({ config: `[journal]\nsession_mb = ${JOURNAL_MB}\n` });
  await t.waitExit(await t.create({ command: ["true"] }));
});
afterEach(() => t.close());

const diskMb = (path: string) =>
  Number.parseInt(execFileSync("du", ["-sk", path], { encoding: "utf8", stdio: "pipe" }), 10) / 1024;

/** Runs `work` for each index, ten at a time. */
async function each<T>(count: number, work: (index: number) => Promise<T>) {
  const results: T[] = [];
  let next = 0;
  const worker = async () => {
    for (let index = next++; index < count; index = next++) results[index] = await work(index);
  };
  await Promise.all(Array.from({ length: 10 }, worker));
  return results;
}

describe.runIf(LINUX)("under load", () => {
  test("many live sessions all answer, and cost next to nothing while idle", async () => {
    const pids = await troupePids(t);
    const ids: string[] = [];
    for (const count of [scale(50, 4), scale(500, 40)]) {
      const [began, memory] = [performance.now(), pssMb(pids)];
      const added = await each(count - ids.length, () => t.shell());
      ids.push(...added);
      figure(`ms to start a shell, up to ${count}`, (performance.now() - began) / added.length);
      figure(`MB a session, up to ${count}`, (pssMb(pids) - memory) / added.length);
    }
    await each(ids.length, async (index) => {
      await t.send(ids[index]!, `echo $((${index} + 1000))\r`);
      await t.waitText(ids[index]!, `^${index + 1000}$`);
    });
    if (!FULL) return;
    await delay(40_000);
    const before = cpuMs(pids);
    // Long enough that the one collection with which V8 shrinks an idle heap does not pass for a rate.
    await delay(60_000);
    figure("idle CPU of 500 sessions, % of a core", (cpuMs(pids) - before) / 600, 1);
  });

  test("stalled viewers slow neither the program nor the other viewers", async () => {
    const lines = scale(3_000_000, 200_000);
    async function run(viewers: number, stalled: number) {
      const sessionId = await t.script(`read; seq ${lines}; echo end; read`);
      const all = Array.from({ length: viewers }, () => new TestViewer(t.client, { sessionId }));
      await expect.poll(() => all.every(({ replica }) => replica.whole)).toBe(true);
      for (const viewer of all.slice(0, stalled)) viewer.stall();
      const began = performance.now();
      await t.send(sessionId, "\r");
      await t.waitText(sessionId, "^end$");
      const program = performance.now() - began;
      const { offset } = await t.client.sessions.readScreen({ sessionId });
      await expect
        .poll(() => all.slice(stalled).every(({ replica }) => replica.offset === offset))
        .toBe(true);
      const others = performance.now() - began;
      for (const viewer of all.slice(0, stalled)) viewer.recover();
      const screen = await t.screen(sessionId, { history: {} });
      await expect
        .poll(() => all.every(({ replica }) => replica.whole && replica.offset === offset))
        .toBe(true);
      for (const viewer of all) {
        expect(viewer.lines().join("\n") === screen.join("\n")).toBe(true);
        await viewer.close();
      }
      await t.client.sessions.removeSession({ sessionId, force: true });
      return { program, others };
    }
    const mixed = await run(scale(50, 6), scale(5, 2));
    if (!FULL) return;
    const [alone, healthy] = [await run(0, 0), await run(45, 0)];
    figure("the program's ms with no viewer", alone.program);
    figure("with 45 viewers", healthy.program);
    figure("with five stalled ones more", mixed.program, 1.3 * healthy.program);
    figure("ms until the 45 show its end, alone", healthy.others);
    figure("and beside the stalled ones", mixed.others, 1.3 * healthy.others);
  });

  const size = (megabytes: number) => `head -c ${scale(megabytes * 1e6, 12e6)}`;
  test.each([
    ["a flood of 2 GB", `yes 'a line of a build log, of a quite usual length' | ${size(2000)}`],
    ["one line of 100 MB", `tr '\\0' x </dev/zero | ${size(100)}`],
    ["an endless OSC string", `printf '\\e]0;'; tr '\\0' x </dev/zero | ${size(500)}; printf '\\a'`],
    [
      "a storm of titles, bells, queries and resizes",
      `stty -echo; seq -f $'\\e]0;%g\\a\\a\\e[6n\\e[c\\e]11;?\\a' 9999999 | head -n ${scale(1_000_000, 20_000)}`,
    ],
  ])(
    "%s leaves memory flat, the disk within its limit, and a neighbour's echo quick",
    async (name, script) => {
      const pids = await troupePids(t);
      const typist = await startTypist(t, 5);
      onTestFinished(typist.close);
      const sessionId = await t.script(`read; ${script}; printf '\\nfinished\\n'; sleep 987`);
      const viewer = new TestViewer(t.client, { sessionId });
      const [memories, disks] = [[pssMb(pids)], [0]];
      let finished = false;
      const work = async () => {
        await t.send(sessionId, "\r");
        await t.client.sessions.wait({ sessionId, condition: { case: "text", value: "^finished$" } });
        finished = true;
      };
      const watch = async () => {
        for (let tick = 0; !finished; tick++) {
          await delay(50);
          if (name.includes("resizes"))
            await t.client.sessions.resizeSession({
              sessionId,
              cols: 60 + (tick % 60),
              rows: 20 + (tick % 20),
            });
          if (tick % 10 === 0) memories.push(pssMb(pids));
          if (tick % 10 === 5)
            disks.push(
              readdirSync(join(t.state, "sessions", sessionId)).reduce(
                (sum, file) => sum + sizeMb(join(t.state, "sessions", sessionId, file)),
                0,
              ),
            );
        }
      };
      const echoes = await typist.during(() => Promise.all([work(), watch()]));
      await expect.poll(() => viewer.lines().at(-1)).toBe("finished");
      await viewer.close();
      await expect.poll(() => diskMb(join(t.state, "sessions", sessionId))).toBeLessThanOrEqual(JOURNAL_MB);
      figure(`${name}: most memory gained, MB`, Math.max(...memories) - memories[0]!, 200);
      figure(`${name}: most disk, MiB`, Math.max(...disks), JOURNAL_MB);
      figure(`${name}: a neighbour's echo at the 99th percentile, ms`, percentile(echoes, 0.99), 25);
    },
  );

  test("after many cycles of create, attach, stop and remove, everything is where it began", async () => {
    const pids = await troupePids(t);
    const cycles = (count: number) =>
      each(count, async () => {
        const sessionId = await t.create({ command: ["cat"] });
        const requests = new Channel<any>();
        requests.push({ kind: { case: "start", value: { sessionId } } });
        const responses = t.client.sessions.attach(requests)[Symbol.asyncIterator]();
        await responses.next();
        await t.client.sessions.stopSession({ sessionId });
        while (!(await responses.next()).done);
        requests.end();
        await t.client.sessions.removeSession({ sessionId });
      });
    const counts = async () => ({
      descriptors: pids.map((pid) => readdirSync(`/proc/${pid}/fd`).length),
      children: readFileSync(`/proc/${pids[1]}/task/${pids[1]}/children`, "utf8"),
      threads: readdirSync(`/proc/${pids[1]}/task`).length,
      actors: (await t.client.inspect.listActors({})).actors.length,
      folders: readdirSync(join(t.state, "sessions")),
    });
    /** V8 collects and shrinks its heaps once a process has been idle for a while. */
    const atRest = async () => {
      if (FULL) await delay(60_000);
      return pssMb(pids);
    };
    await t.client.sessions.removeSession({ sessionId: await t.create({ command: ["cat"] }), force: true });
    await expect.poll(counts).toMatchObject({ actors: 1 });
    const before = await counts();
    // The first cycles grow the heaps to their working size.
    await cycles(scale(1000, 10));
    const memory = await atRest();
    await cycles(scale(4000, 40));
    await expect.poll(counts).toEqual(before);
    figure("MB gained over the last 4,000 cycles", (await atRest()) - memory, 20);
  });
});

function sizeMb(path: string) {
  return (statSync(path, { throwIfNoEntry: false })?.size ?? 0) / 2 ** 20;
}
