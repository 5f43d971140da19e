import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { SessionState } from "../../clients/sdk/index.js";
import { readPs } from "../../daemon/host/process-table.js";
import { expectRefusal } from "../support/errors.js";
import { isRunning } from "../support/processes.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe();
});
afterAll(() => t.close());

const SHORT = { nanos: 200e6 };
const stop = async (sessionId: string, grace?: object) =>
  (await t.client.sessions.stopSession({ sessionId, grace })).session!;

test.each([
  ["exit 0", { case: "code", value: 0 }],
  ["exit 255", { case: "code", value: 255 }],
  ["exit 137", { case: "code", value: 137 }],
  ["kill -9 $$", { case: "signal", value: "SIGKILL" }],
  ["ulimit -c 0; kill -ABRT $$", { case: "signal", value: "SIGABRT" }],
])("`%s` is reported truly", async (script, status) => {
  const session = await t.waitExit(await t.script(script));
  expect(session).toMatchObject({ state: SessionState.EXITED, exit: { status, stopped: false } });
});

describe("Stop", () => {
  test.each([
    ["a background job that ignores signals", "(trap '' HUP TERM; echo pid=$BASHPID; exec sleep 987) &"],
    [
      "a job under nohup with no environment",
      "nohup env -i sh -c 'echo pid=$$ >/dev/tty; exec sleep 987' >/dev/null &",
    ],
    ["a job that stopped itself", "sh -c 'echo pid=$$; kill -STOP $$'"],
    [
      "a daemon in a session of its own",
      `node -e 'const c = require("child_process").spawn("sleep", ["987"], { detached: true, stdio: "ignore" }); c.unref(); console.log("pid=" + c.pid)'; wait`,
    ],
  ])("ends %s", async (_name, line) => {
    const id = await t.shell();
    await t.send(id, `${line}\r`);
    const pid = Number((await t.waitOutput(id, "pid=(\\d+)\n")).groups[0]);
    expect(isRunning(pid)).toBe(true);
    expect(await stop(id, SHORT)).toMatchObject({ state: SessionState.EXITED, exit: { stopped: true } });
    expect(isRunning(pid)).toBe(false);
  });

  test.each(["TERM", "HUP"])("is polite first: a program that handles %s alone cleans up", async (signal) => {
    const id = await t.script(
      `trap 'ls >/dev/null; echo cleaned; exit 3' ${signal}; sleep 987 & echo ready; while :; do wait; done`,
    );
    await t.waitText(id, "ready");
    expect((await stop(id, { seconds: 60n })).exit?.status).toEqual({ case: "code", value: 3 });
    expect(await t.screen(id)).toContain("cleaned");
  });

  test("refuses input meanwhile, and a second one can shorten the grace", async () => {
    const sessionId = await t.script("trap '' HUP TERM; echo ready; sleep 987");
    await t.waitText(sessionId, "ready");
    const patient = stop(sessionId, { seconds: 60n });
    await t.client.sessions.wait({ sessionId, condition: { case: "state", value: SessionState.STOPPING } });
    await expectRefusal(t.send(sessionId, "x"), "FailedPrecondition", "SESSION_ENDED", "being stopped");
    await stop(sessionId, {});
    expect((await patient).exit?.status).toEqual({ case: "signal", value: "SIGKILL" });
    const states = (await t.events(sessionId)).flatMap(({ kind }) =>
      kind.case === "state" ? [kind.value] : [],
    );
    expect(states).toEqual([SessionState.RUNNING, SessionState.STOPPING, SessionState.EXITED]);
    expect((await stop(sessionId)).state).toBe(SessionState.EXITED);
  });

  test("leaves other sessions alone, also one that the stopped session started", async () => {
    const parent = await t.shell();
    await t.send(parent, "troupe new -- cat\r");
    const child = (await t.waitOutput(parent, "^[0-9a-f]{20}$")).match;
    await stop(parent);
    await t.send(child, "still here\r");
    await t.waitOutput(child, "still here\nstill here");
  });

  test("goes on when the daemon dies", async () => {
    const sessionId = await t.script(
      "trap 'echo asked' HUP TERM; echo ready; while :; do read -t 0.05; done",
    );
    await t.waitText(sessionId, "ready");
    const stopping = stop(sessionId, { seconds: 2n }).catch(() => {});
    await t.waitText(sessionId, "asked");
    await t.restart();
    await stopping;
    expect((await t.waitExit(sessionId)).exit).toMatchObject({ status: { value: "SIGKILL" }, stopped: true });
  });
});

test.runIf(process.platform === "linux")(
  "200 sessions leave no zombie and no descriptor, and inherit none",
  async () => {
    const { hostPid } = await t.client.daemon.getDaemon({});
    const descriptors = () => readdirSync(`/proc/${hostPid}/fd`).length;
    const children = () => readFileSync(`/proc/${hostPid}/task/${hostPid}/children`, "utf8");
    const before = { descriptors: descriptors(), children: children() };
    for (let round = 0; round < 10; round++) {
      const ids = await Promise.all(Array.from({ length: 20 }, () => t.create({ command: ["cat"] })));
      if (round === 0) {
        const { pid } = await t.session(ids[19]!);
        await expect.poll(() => readdirSync(`/proc/${pid}/fd`)).toEqual(["0", "1", "2"]);
      }
      await Promise.all(ids.map((sessionId) => t.client.sessions.removeSession({ sessionId, force: true })));
      expect(readdirSync(join(t.state, "sessions")).filter((name) => ids.includes(name))).toEqual([]);
    }
    expect(children()).toBe(before.children);
    await expect.poll(descriptors).toBeLessThanOrEqual(before.descriptors);
  },
);

test("a session has the user's umask and default signal handling, not the host's", async () => {
  const id = await t.script("umask; trap -p; yes | head -1; echo ${PIPESTATUS[0]}");
  await t.waitExit(id);
  expect(await t.screen(id)).toEqual([
    execFileSync("sh", ["-c", "umask"], { encoding: "utf8" }).trim(),
    "y",
    "141",
  ]);
});

test("the process table from ps, which macOS uses, finds a session's process", async () => {
  const id = await t.script("echo ready; read");
  await t.waitText(id, "ready");
  const { pid } = await t.session(id);
  const found = (await readPs()).find((entry) => entry.pid === pid)!;
  expect([found.leader, found.parent, found.session()]).toEqual([
    pid,
    (await t.client.daemon.getDaemon({})).hostPid,
    id,
  ]);
});
