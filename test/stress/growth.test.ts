// Each kind of work at a usual size and at ten times that. Work that grew with the square would take a hundred times as much.
import { readFileSync, writeFileSync } from "node:fs";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { SessionState } from "../../clients/sdk/index.js";
import { troupePids } from "../bench/processes.js";
import { readOutput } from "../support/commands.js";
import { outputOf, startTroupe, type Troupe } from "../support/troupe.js";
import { figure, LINUX, percentile, scale } from "./scale.js";

/** Ten, and room for the noise of two runs. */
const MAX_GROWTH = 15;
/** A smaller gain says more of when the heap was last collected than of the work. */
const NOISE_MB = 8;

let t: Troupe;
beforeEach(async () => {
  t = await startTroupe();
  await t.waitExit(await t.create({ command: ["true"] }));
});
afterEach(() => t.close());

const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));
const run = (sessionId: string, command: string) => t.client.commands.runCommand({ sessionId, command });

/** Each sets the work up, and returns it. */
const WORK: [name: string, usual: number, prepare: (size: number) => Promise<() => Promise<unknown>>][] = [
  [
    "a paste, in bytes",
    1e6,
    async (size) => {
      const sessionId = await t.script(`stty raw -echo; echo ready; head -c ${size} | wc -c`);
      await t.waitText(sessionId, "ready");
      const data = Buffer.alloc(size, "a line of pasted text\r");
      return () =>
        t.client.sessions
          .sendInput({ sessionId, data, paste: true })
          .then(() => t.waitText(sessionId, `${size}`));
    },
  ],
  [
    "a command's output, in lines",
    100_000,
    async (size) => {
      const sessionId = await t.shell();
      return async () => {
        const { startOffset, endOffset } = await run(sessionId, `yes 'a line of a log' | head -n ${size}`);
        expect((await readOutput(t, { sessionId, startOffset, endOffset })).text.length).toBe(16 * size);
      };
    },
  ],
  [
    "commands that wait for one shell",
    50,
    async (size) => {
      const sessionId = await t.shell();
      return async () => {
        const results = await Promise.all(times(size, (index) => run(sessionId, `echo ${index}`)));
        expect(results.map(({ output }) => output)).toEqual(times(size, (index) => `${index}\n`));
      };
    },
  ],
  [
    "streams of one session",
    50,
    async (size) => {
      const sessionId = await t.script("seq 5000");
      await t.waitExit(sessionId);
      return async () => {
        for (const events of await Promise.all(times(size, () => t.events(sessionId))))
          expect(outputOf(events).subarray(-6).toString()).toBe("5000\r\n");
      };
    },
  ],
  [
    "a screen with a full scrollback, in columns",
    100,
    async (cols) => {
      const sessionId = await t.script(`read; seq -f %0${cols}g 11000; read`, { cols });
      return async () => {
        await t.send(sessionId, "\r").then(() => t.waitText(sessionId, "011000$"));
        expect((await t.screen(sessionId, { history: {} })).at(-1)).toHaveLength(cols);
      };
    },
  ],
  [
    "sessions that are started and stopped",
    20,
    async (size) => async () => {
      const ids = await Promise.all(times(size, () => t.create({ command: ["cat"] })));
      for (const { session } of await Promise.all(
        ids.map((sessionId) => t.client.sessions.stopSession({ sessionId })),
      ))
        expect(session!.state).toBe(SessionState.EXITED);
    },
  ],
];

/** The daemon's and the host's resident memory together: now, or at their peaks. */
const residentMb = (pids: number[], field: "VmRSS" | "VmHWM") =>
  pids.reduce(
    (sum, pid) =>
      sum +
      Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))![1]) / 1024,
    0,
  );

describe.runIf(LINUX)("time and memory grow no faster than", () => {
  test.each(WORK)("%s", async (name, usual, prepare) => {
    const pids = await troupePids(t);
    const idle = residentMb(pids, "VmRSS");
    /** The median time, and the most memory that was gained since the daemon was idle. */
    async function measure(size: number) {
      const ms: number[] = [];
      for (const pid of pids) writeFileSync(`/proc/${pid}/clear_refs`, "5");
      for (let round = 0; round < scale(3, 1); round++) {
        const work = await prepare(size);
        const began = performance.now();
        await work();
        ms.push(performance.now() - began);
        for (const { id } of (await t.client.sessions.listSessions({})).sessions)
          await t.client.sessions.removeSession({ sessionId: id, force: true });
      }
      return { ms: percentile(ms, 0.5), mb: residentMb(pids, "VmHWM") - idle };
    }
    const size = scale(usual, usual / 10);
    const [small, large] = [await measure(size), await measure(10 * size)];
    figure(`${name}: ms at ${size}`, small.ms);
    figure(`ms at ${10 * size}`, large.ms, MAX_GROWTH * small.ms);
    figure(`MB gained at ${size}`, small.mb);
    figure(`MB gained at ${10 * size}`, large.mb, MAX_GROWTH * Math.max(small.mb, NOISE_MB));
  });
});
