// Types into a session from a process of its own, so that the caller's work and collections are not in its times.
import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { createTunnelClient, SnapshotFormat } from "../../clients/sdk/index.js";
import type { Troupe } from "../support/troupe.js";
import { attach } from "./attachment.js";
import { timed } from "./sampling.js";

const SELF = fileURLToPath(import.meta.url);
/** Enough for its own code to have been compiled. */
const WARM_UP_KEYS = 200;

/** `gapMs` lies between an echo and the next key. */
export async function startTypist(troupe: Troupe, gapMs: number) {
  const sessionId = await troupe.script("stty raw -echo; echo ready; cat");
  await troupe.waitText(sessionId, "ready");
  const child = fork(SELF, [troupe.ready.socket, sessionId, String(gapMs)], {
    execArgv: ["--import", "tsx"],
  });
  const gone = new AbortController();
  child.once("exit", () => gone.abort(new Error("the typist has ended")));
  const answer = async () => (await once(child, "message", gone))[0];
  await answer();
  return {
    /** The time of each echo while `work` runs. */
    async during(work: () => Promise<unknown>): Promise<number[]> {
      child.send("start");
      await answer();
      await work();
      child.send("stop");
      return answer();
    },
    close: () => void child.kill(),
  };
}

async function type(socket: string, sessionId: string, gapMs: number) {
  const viewer = attach(createTunnelClient({ socket }), sessionId, SnapshotFormat.ANSI);
  await viewer.until((kind) => kind.case === "snapshot");
  const echo = () => {
    viewer.type("k");
    return viewer.until((kind) => kind.case === "event");
  };
  for (let left = WARM_UP_KEYS; left > 0; left--) await echo();
  let typing = false;
  process.on("disconnect", () => process.exit());
  process.on("message", async (message) => {
    typing = message === "start";
    if (!typing) return;
    process.send!("started");
    const times: number[] = [];
    while (typing) {
      times.push((await timed(echo)).ms);
      await sleep(gapMs);
    }
    process.send!(times);
  });
  process.send!("ready");
}

const [, script, socket, sessionId, gapMs] = process.argv;
if (script === SELF) await type(socket!, sessionId!, Number(gapMs));
