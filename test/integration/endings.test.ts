import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createTunnelClient, Outcome, RecordKind, SessionState } from "../../clients/sdk/index.js";
import { expectRefusal } from "../support/errors.js";
import { isRunning } from "../support/processes.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe({ config: "[journal]\nsession_mb = 8\ntotal_mb = 3\n" });
});
afterAll(() => t.close());

test("a wait for a state that has passed is refused at once", async () => {
  const sessionId = await t.create({ command: ["cat"] });
  const wait = (value: SessionState) =>
    t.client.sessions.wait({ sessionId, condition: { case: "state", value }, timeout: { seconds: 3n } });
  await expectRefusal(wait(SessionState.STARTING), "FailedPrecondition", "SESSION_LIVE", "is running");
  await expectRefusal(wait(SessionState.UNSPECIFIED), "InvalidArgument", "INVALID_REQUEST");
});

test("a session's own records say who ended it by a restart", async () => {
  const sessionId = await t.create({ command: ["cat"] });
  await t.client.sessions.restartSession({ sessionId, reason: "it hung" });
  const { records } = await t.client.ledger.listRecords({ filter: { sessionId } });
  expect(records.map(({ kind, cause }) => [kind, cause!.reason])).toEqual([
    [RecordKind.STOP, "it hung"],
    [RecordKind.CREATE, ""],
  ]);
});

test("ending the daemon alone records no stop", async () => {
  const sessionId = await t.shell();
  await t.cli(["shutdown", "--keep-sessions"]);
  await t.start();
  const { records } = await t.client.ledger.listRecords({ filter: { sessionId } });
  expect(records.map(({ kind }) => kind)).toEqual([RecordKind.CREATE]);
});

test("a removal that the host's death cuts short can be repeated, and leaves no output behind", async () => {
  const sessionId = await t.script("echo private");
  await t.waitExit(sessionId);
  await t.client.ledger.listRecords({});
  // Its calls arrive in order.
  const { sessions, daemon, close } = createTunnelClient({ socket: t.ready.socket });
  const { hostPid } = await daemon.getDaemon({});
  process.kill(hostPid, "SIGSTOP");
  const cut = expectRefusal(sessions.removeSession({ sessionId }), "Unavailable", "HOST_UNAVAILABLE");
  await daemon.getDaemon({});
  process.kill(hostPid, "SIGKILL");
  await cut;
  await sessions.removeSession({ sessionId });
  expect(existsSync(join(t.state, "sessions", sessionId))).toBe(false);
  close();
});

test("a command does not run for ever in the ledger when its session is removed unread", async () => {
  const sessionId = await t.shell();
  const outcome = async () =>
    (await t.client.ledger.listRecords({ filter: { sessionId, kind: RecordKind.COMMAND } })).records[0]
      ?.outcome;
  await t.send(sessionId, "read\r");
  await expect.poll(outcome).toBe(Outcome.RUNNING);
  const { hostPid } = await t.client.daemon.getDaemon({});
  await t.kill();
  process.kill(hostPid, "SIGKILL");
  await expect.poll(() => isRunning(hostPid)).toBe(false);
  writeFileSync(join(t.state, "sessions", sessionId, "000000000000000.journal"), "TROUPEJ\x02");
  await t.start();
  await t.client.sessions.removeSession({ sessionId });
  expect(await outcome()).toBe(Outcome.CUT_SHORT);
});

test("with no room for a new session, a restart leaves the old one running and no worktree is made", async () => {
  const sessionId = await t.create({ command: ["cat"] });
  const large = await t.script("seq 700000; read");
  await expect.poll(async () => (await t.session(large)).storedBytes > 3 * 2 ** 20).toBe(true);
  await expectRefusal(t.client.sessions.restartSession({ sessionId }), "ResourceExhausted", "LIMIT_EXCEEDED");
  expect((await t.session(sessionId)).state).toBe(SessionState.RUNNING);
  await expectRefusal(t.create({ worktree: "topic" }), "ResourceExhausted", "LIMIT_EXCEEDED");
  expect(t.git("branch", "--list", "topic")).toBe("");
});
