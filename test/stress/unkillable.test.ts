// The daemon lacks the right to signal other users' processes, as anyone but root does, and a session becomes another user, as sudo does.
import { spawnSync } from "node:child_process";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { SessionState } from "../../clients/sdk/index.js";
import { expectRefusal } from "../support/errors.js";
import { isRunning } from "../support/processes.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

const UNPRIVILEGED = ["setpriv", "--bounding-set=-kill", "--inh-caps=-kill"];
const AS_NOBODY = "setpriv --reuid=65534";
const possible = spawnSync("sh", ["-c", `${UNPRIVILEGED.join(" ")} ${AS_NOBODY} true`]).status === 0;

describe.runIf(possible)("a process that may not be signalled", () => {
  let t: Troupe;
  let pid: number;
  beforeEach(async () => {
    t = await startTroupe({ under: UNPRIVILEGED });
  });
  afterEach(async () => {
    if (isRunning(pid)) process.kill(pid, "SIGKILL");
    await t.close();
  });

  async function start(line: (program: string) => string, first = "trap '' HUP") {
    const sessionId = await t.script(line(`${AS_NOBODY} sh -pc "${first}; echo pid=\\$\\$; exec sleep 987"`));
    pid = Number((await t.waitOutput(sessionId, "pid=(\\d+)\n")).groups[0]);
    return sessionId;
  }
  const stop = (sessionId: string) => t.client.sessions.stopSession({ sessionId, grace: {} });
  const refused = (call: Promise<unknown>) =>
    expectRefusal(call, "FailedPrecondition", "PROCESS_SURVIVED", `process ${pid} `);

  test("is ended by hanging its terminal up", async () => {
    const { session } = await stop(await start((program) => `exec ${program}`, ":"));
    expect(session!.exit).toMatchObject({ status: { value: "SIGHUP" }, stopped: true });
  });

  test("that outlasts this too is named, and its session is stopping until it ends", async () => {
    const sessionId = await start((program) => `exec ${program}`);
    const { sessions } = t.client;
    await refused(stop(sessionId));
    await Promise.all([
      refused(sessions.restartSession({ sessionId })),
      refused(sessions.removeSession({ sessionId, force: true })),
    ]);
    expect((await sessions.listSessions({})).sessions).toMatchObject([{ state: SessionState.STOPPING }]);
    process.kill(pid, "SIGKILL");
    expect((await t.waitExit(sessionId)).exit).toMatchObject({ status: { value: "SIGKILL" }, stopped: true });
    await stop(sessionId);
  });

  test("is named also if the session's own program has ended", async () => {
    const sessionId = await start((program) => `${program} & wait`);
    await refused(stop(sessionId));
    expect((await t.session(sessionId)).state).toBe(SessionState.EXITED);
    await t.client.sessions.removeSession({ sessionId });
  });

  test("is named by a shutdown, which ends all else", async () => {
    const sessionId = await start((program) => `exec ${program}`);
    const other = await t.session(await t.shell());
    const { hostPid } = await t.client.daemon.getDaemon({});
    expect(await t.cli(["shutdown"])).toMatchObject({ code: 1, stderr: expect.stringContaining(`${pid}`) });
    await expect.poll(() => [other.pid, hostPid, t.ready.pid].filter(isRunning)).toEqual([]);
    await t.start();
    expect((await t.session(sessionId)).state).toBe(SessionState.LOST);
  });
});
