import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { SnapshotFormat } from "../../../clients/sdk/index.js";
import { attach } from "../attachment.js";
import type { Bench } from "../bench.js";
import { figure } from "../figures.js";
import { interleave, longest, p99, type Trial } from "../sampling.js";
import { echoInPage } from "../typing.js";
import { startTypist } from "../typist.js";
import type { View } from "../view.js";

/** Another session's screen and 10,000 coloured lines are read, now and then or over and over, while keys are typed. */
export default async function* (bench: Bench) {
  const { cat, history } = await bench.workloads.scrollback();
  const troupe = await bench.troupe();
  const sessionId = await troupe.script(`${cat}; exec bash`);
  await troupe.waitText(sessionId, "^\\$ ?$");
  const snapshot = async () => {
    // A changed screen cannot be served from the last snapshot.
    await troupe.send(sessionId, "\r");
    const viewer = attach(troupe.client, sessionId, SnapshotFormat.STATE);
    let bytes = 0;
    await viewer.until((kind) => {
      if (kind.case !== "history") return false;
      bytes += kind.value.data.length;
      return kind.value.last;
    });
    viewer.close();
    assert(bytes > history, "the snapshot came without its history");
  };

  // One snapshot at a time, with a key every millisecond, so that one of them meets its worst moment.
  const typist = await bench.scope.own(
    () => startTypist(troupe, 1),
    ({ close }) => close(),
  );
  const single = async () => {
    await sleep(100);
    return longest(await typist.during(snapshot));
  };
  const singles = await interleave({ troupe: single }, { warmUp: 1, rounds: bench.pick(30, 3) });
  const slowest = "The slowest echo during another session's snapshot, SDK";
  yield figure(slowest, singles, { target: { under: 15 } });
  yield figure(`${slowest}, worst of all snapshots`, singles, { statistic: longest, target: { under: 15 } });

  const trials: Record<string, Trial> = { troupe: beside(await bench.troupeView(), snapshot) };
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
  yield figure(`${work}, 99th percentile`, samples, { statistic: p99, target: { under: 15 } });
  yield figure(`${work}, longest`, samples, { statistic: longest, target: { under: 15 } });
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
