import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Repo } from "../../support/repositories.js";
import type { Bench } from "../bench.js";
import { type Figure, figure } from "../figures.js";
import { execute } from "../processes.js";
import { interleave, p99, timed, until } from "../sampling.js";
import { echoInPage } from "../typing.js";

const FILES_IN_A_FOLDER = 20;
/** Linux counts CPU time in hundredths of a second. */
const TICK_MS = 10;

/** Many worktrees of a large repository are listed and followed, while keys are typed in a page. */
export default async function* (bench: Bench) {
  const [count, files] = [bench.pick(50, 5), bench.pick(20_000, 1000)];
  const troupe = await bench.troupe();
  const repo = new Repo(troupe, join(troupe.root, "large"));
  const names = Array.from({ length: files }, (_, n) => `src/${Math.floor(n / FILES_IN_A_FOLDER)}/${n}.txt`);
  // Empty files take no blocks, so a million of them fit anywhere. Git's status reads only their metadata.
  repo.write(Object.fromEntries(names.map((name) => [name, ""]))).git("init", "--initial-branch=main");
  repo.git("config", "gc.auto", "0");
  repo.commit({}, "Start");
  for (let n = 1; n < count; n++) {
    await execute("git", ["worktree", "add", `../tree-${n}`], { cwd: repo.path, env: troupe.env });
    writeFileSync(join(troupe.root, `tree-${n}`, names[n]!), "changed");
  }
  const { projectId } = await repo.open();
  const { worktrees } = troupe.client;
  const what = `${count} worktrees of a ${files.toLocaleString("en")}-file repository`;

  const firstList = async () => {
    await troupe.restart("SIGTERM");
    await until("the host is up", async () => (await troupe.client.daemon.getDaemon({})).hostPid);
    const { ms, result } = await timed(() => worktrees.listWorktrees({ projectId }));
    assert.equal(result.worktrees.length, count);
    return ms;
  };
  const cold = await interleave({ troupe: firstList }, { rounds: bench.pick(5, 1), rest: true });
  yield figure(`List ${what}, as a new daemon's first call`, cold, { target: { under: 300 } });

  const list = async () => (await timed(() => worktrees.listWorktrees({ projectId }))).ms;
  yield figure("List them again", await interleave({ troupe: list }, { rounds: 10 }), {
    target: { under: 300 },
  });

  const statuses = async () => {
    const { ms, result } = await timed(() => repo.list());
    assert.equal(result.filter(({ status }) => status?.changedFiles === 1).length, count - 1);
    return ms;
  };
  yield figure("The status of all of them", { troupe: [await statuses()] });

  const view = await bench.troupeView();
  const known = async () => (await view.page.locator(".worktree .figures > span").count()) > 0;
  await until("the page shows a status", known);
  const all = statuses();
  let working = true;
  const stop = () => {
    working = false;
  };
  all.then(stop, stop);
  const echoes: number[] = [];
  while (working) echoes.push(...(await echoInPage(view)));
  await all;
  const options = { statistic: p99, target: { under: 15 } };
  yield figure("Echo while their status is worked out, 99th percentile", { troupe: echoes }, options);

  await sleep(bench.pick(30_000, 2000));
  const calm: number[] = [];
  while (calm.length < Math.min(echoes.length, 400)) calm.push(...(await echoInPage(view)));
  yield figure("Echo in that page afterwards, 99th percentile", { troupe: calm }, { statistic: p99 });

  const [before, start] = [familyCpuMs(troupe.ready.pid), performance.now()];
  await sleep(bench.pick(120_000, 2000));
  yield {
    work: `CPU of the daemon and git, with ${what} in an open page`,
    unit: "% of a core",
    troupe: (100 * (familyCpuMs(troupe.ready.pid) - before)) / (performance.now() - start),
    peers: {},
    target: { under: 0.5 },
  } satisfies Figure;
}

/** The CPU time of a process and of all that it has started, living or not. */
function familyCpuMs(pid: number): number {
  const ticks = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]!.split(" ").slice(11, 15);
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
  const own = TICK_MS * ticks.reduce((sum, value) => sum + Number(value), 0);
  return children.reduce((sum, child) => sum + familyCpuMs(Number(child)), own);
}
