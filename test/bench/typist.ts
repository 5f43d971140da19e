// Types into a session from a process of its own, and times each echo.
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { createTunnelClient, SnapshotFormat } from "../../clients/sdk/index.js";
import type { Troupe } from "../support/troupe.js";
import { answerCaller, startApart } from "./apart.js";
import { attach } from "./attachment.js";
import { timed } from "./sampling.js";

const SELF = fileURLToPath(import.meta.url);
/** Enough for its own code to have been compiled. */
const WARM_UP_KEYS = 200;

/** `gapMs` lies between an echo and the next key. */
export async function startTypist(troupe: Troupe, gapMs: number) {
  const sessionId = await troupe.script("stty raw -echo; echo ready; cat");
  await troupe.waitText(sessionId, "ready");
  const { ask, close } = await startApart(SELF, [troupe.ready.socket, sessionId, String(gapMs)]);
  return {
    /** The time of each echo while `work` runs. */
    async during(work: () => Promise<unknown>): Promise<number[]> {
      await ask("start");
      await work();
      return ask("stop");
    },
    close,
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
  const typeOn = async () => {
    const times: number[] = [];
    while (typing) {
      times.push((await timed(echo)).ms);
      await sleep(gapMs);
    }
    return times;
  };
  let typed: Promise<number[]>;
  answerCaller(async (question) => {
    typing = question === "start";
    if (!typing) return typed;
    typed = typeOn();
    return "started";
  });
}

const [, script, socket, sessionId, gapMs] = process.argv;
if (script === SELF) await type(socket!, sessionId!, Number(gapMs));
