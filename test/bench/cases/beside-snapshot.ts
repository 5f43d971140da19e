import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { SnapshotFormat } from "../../../clients/sdk/index.js";
import type { Bench } from "../bench.js";
import { figure } from "../figures.js";
import { colouredCells } from "../generators.js";
import { interleave, longest, p99, type Trial } from "../sampling.js";
import { startSnapshotReader } from "../snapshot-reader.js";
import { echoInPage } from "../typing.js";
import { startTypist } from "../typist.js";
import type { View } from "../view.js";
import { MB } from "../workloads.js";

const TARGET = { under: 15 };
const WORST = { statistic: longest, target: TARGET };
const SLOWEST = "The slowest echo during another session's snapshot, SDK";
/** About as long as a snapshot of 10,000 lines takes to arrive. */
const SNAPSHOT_MS = 80;
/** A window that fills a large display. */
const LARGE = { cols: 300, rows: 80 };
/** More than the host keeps open after their end, so the one before them is read from the disk. */
const LATER_SESSIONS = 8;

/** Another session's screen and history are read, now and then or over and over, while keys are typed. */
export default async function* (bench: Bench) {
  const { cat, history } = await bench.workloads.scrollback();
  const troupe = await bench.troupe();
  const own = <T extends { close(): void }>(start: () => Promise<T>) =>
    bench.scope.own(start, ({ close }) => close());
  const reader = await own(() => startSnapshotReader(troupe));
  // With a key every millisecond, one of them meets a snapshot's worst moment.
  const typist = await own(() => startTypist(troupe, 1));

  const shellAfter = async (command: string, size?: typeof LARGE) => {
    const sessionId = await troupe.script(`${command}; exec bash`, size);
    await troupe.waitText(sessionId, "^\\$ ?$");
    return sessionId;
  };
  const snapshot = async (sessionId: string, leastBytes = history, format?: SnapshotFormat) =>
    assert((await reader.read(sessionId, format)) > leastBytes, "a part of the snapshot is missing");
  const slowestEcho = async (work: () => Promise<unknown>) => {
    await sleep(100);
    return longest(await typist.during(work));
  };
  /** There is no warm-up, so the daemon's first snapshot counts. */
  const repeat = (rounds: number, trial: Trial, control?: Trial) =>
    interleave({ troupe: trial, "itself, with no snapshot": control }, { rounds: bench.pick(rounds, 2) });

  const live = await shellAfter(cat);
  const changedSnapshot = async () => {
    await troupe.send(live, "\r");
    await snapshot(live);
  };
  const usual = await repeat(
    100,
    () => slowestEcho(changedSnapshot),
    () => slowestEcho(() => sleep(SNAPSHOT_MS)),
  );
  yield figure(SLOWEST, usual, { target: TARGET });
  yield figure(`${SLOWEST}, worst of all snapshots`, usual, WORST);

  const flood = await bench.workloads.generated("coloured", 10 * MB);
  const flooded = await repeat(10, async () => {
    const sessionId = await shellAfter(flood.cat);
    return slowestEcho(() => snapshot(sessionId));
  });
  yield figure(`${SLOWEST}, worst just after a flood`, flooded, WORST);

  const ended = await repeat(10, async () => {
    const sessionId = await troupe.script(cat);
    await troupe.waitExit(sessionId);
    for (let left = LATER_SESSIONS; left > 0; left--) await troupe.waitExit(await troupe.script("true"));
    return slowestEcho(() => snapshot(sessionId));
  });
  yield figure(`${SLOWEST}, worst of an ended session`, ended, WORST);

  const picture = await bench.workloads.save("a colour in each cell", colouredCells(LARGE));
  const large = await shellAfter(picture.cat, LARGE);
  assert.equal((await troupe.session(large)).cols, LARGE.cols);
  const formats = [SnapshotFormat.STATE, SnapshotFormat.ANSI];
  const painted = await repeat(10, () =>
    slowestEcho(async () => {
      for (const format of formats) await snapshot(large, LARGE.cols * LARGE.rows, format);
    }),
  );
  yield figure(`${SLOWEST}, worst of ${LARGE.cols}x${LARGE.rows} cells in as many colours`, painted, WORST);

  const trials: Record<string, Trial> = { troupe: beside(await bench.troupeView(), changedSnapshot) };
  const tmux = await bench.tmux();
  const peer = (await bench.contenders()).find(({ name }) => name === "ttyd with tmux");
  if (tmux && peer) {
    const pane = await tmux.shell(cat);
    trials[peer.name] = beside(await bench.view(peer), async () => {
      const captured = await tmux.call("capture-pane", "-p", "-e", "-S", "-", "-t", pane);
      assert(captured.split("\n").length > history / 2, "the capture came without its history");
    });
  }

  const samples = await interleave(trials, { warmUp: 1, rounds: bench.pick(15, 1) });
  const work = "Echo in a page while another session is snapshotted without a pause";
  yield figure(`${work}, 99th percentile`, samples, { statistic: p99, target: TARGET });
  yield figure(`${work}, longest`, samples, WORST);
}

function beside(view: View, snapshot: () => Promise<void>): Trial {
  return async () => {
    let typing = true;
    const snapshots = async () => {
      while (typing) await snapshot();
    };
    const stop = () => {
      typing = false;
    };
    return (await Promise.all([echoInPage(view).finally(stop), snapshots()]))[0];
  };
}
