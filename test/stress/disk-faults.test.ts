import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { RecordKind } from "../../clients/sdk/index.js";
import { expectRefusal } from "../support/errors.js";
import { lockDatabase } from "../support/lock-database.js";
import { driveShell } from "../support/marked-shell.js";
import { isRunning } from "../support/processes.js";
import { Troupe } from "../support/troupe.js";
import { MAY_MOUNT, mountDisk } from "./own-disk.js";

let t: Troupe;
beforeEach(() => {
  t = new Troupe();
});
afterEach(() => t.close());

const ledger = async () =>
  (await t.client.ledger.listRecords({ pageSize: 1000 })).records
    .reverse()
    .map(({ kind, text }) => `${RecordKind[kind]} ${text.split(" (")[0]}`);

describe.runIf(MAY_MOUNT)("on a disk of its own", () => {
  const log = () => readFileSync(join(t.state, "logs/daemon.log"), "utf8");
  let disk: ReturnType<typeof mountDisk>;
  beforeEach(() => {
    disk = mountDisk(t);
  });
  afterEach(() => disk.unmount());

  test("that is full, records wait, which a query says, and are written once there is room", async () => {
    await t.start();
    const { sessions, worktrees, projects, commands } = t.client;
    const projectId = (await projects.listProjects({})).projects[0]!.id;
    const sessionId = await t.shell();
    const shell = driveShell(t, sessionId);
    const { worktree } = await worktrees.createWorktree({ projectId, branch: "work" });
    t.git("-C", worktree!.path, "commit", "--quiet", "--allow-empty", "--message=Work");
    const before = await ledger();
    disk.fill();
    await expect(commands.runCommand({ sessionId, command: "never" })).rejects.toThrow(/no space left/);
    // More than the host keeps in memory, and than the last page of a file has room for.
    const lines = Array.from({ length: 40 }, (_, index) => `: ${index} ${"x".repeat(200)}`);
    for (const line of lines) {
      await shell.run(line);
      await ledger();
    }
    await sessions.renameSession({ sessionId, name: "renamed" });
    await sessions.stopSession({ sessionId });
    await worktrees.mergeWorktree({ projectId, worktree: "work" });
    await worktrees.removeWorktree({ projectId, worktree: "work" });
    expect(await ledger()).toEqual(before);
    expect((await t.cli(["log"])).stderr).toMatch(/records are missing.*disk is full/);

    const abort = new AbortController();
    const watch = t.client.ledger.watchRecords({ filter: { kind: RecordKind.REMOVE_WORKTREE } }, abort);
    const changes = watch[Symbol.asyncIterator]();
    await changes.next();
    disk.makeRoom();
    await changes.next();
    abort.abort();
    await t.restart();
    expect(await ledger()).toEqual([
      ...before,
      ...lines.map((line) => `COMMAND ${line}`),
      ...["STOP bash", "MERGE work into main", "REMOVE_WORKTREE work"],
    ]);
    expect((await t.session(sessionId)).name).toBe("renamed");
  });

  test("that is full, a daemon starts and serves the sessions, and its log goes on once there is room", async () => {
    await t.start();
    const sessionId = await t.shell();
    await t.client.access.createToken({ name: "brief", lifetime: { nanos: 300e6 } });
    await t.kill();
    disk.fill();
    expect((await t.start()).ready.url).toBe("");
    await t.send(sessionId, "echo al''ive\r");
    await t.waitText(sessionId, "alive");
    await expect.poll(async () => (await t.client.access.listTokens({})).tokens).toEqual([]);
    await expect(t.create()).rejects.toThrow(/disk is full/);
    // Each is a line of the log, and together they are more than its last page holds.
    for (let count = 0; count < 60; count++) await t.client.sessions.renameSession({ sessionId, name: "a" });
    disk.makeRoom();
    const later = await t.create();
    await expect.poll(log).toContain(later);
    disk.fill();
    expect((await t.cli(["shutdown"])).stderr).toMatch(/records are lost.*disk is full/);
  });

  test("that is read-only from the start, the daemon refuses and says why, and nothing is harmed", async () => {
    await t.start();
    const sessionId = await t.script("echo kept");
    await t.waitExit(sessionId);
    const { hostPid } = await t.client.daemon.getDaemon({});
    // The kernel does not take writing away from files that are open.
    expect(() => disk.mount("-o", "remount,ro")).toThrow(/busy/);
    await t.cli(["shutdown"]);
    await expect.poll(() => [t.ready.pid, hostPid].filter(isRunning)).toEqual([]);
    disk.mount("-o", "remount,ro");
    for (const command of ["ls", "doctor"]) {
      const { code, stdout, stderr } = await t.cli([command]);
      expect([code, stdout + stderr]).toEqual([1, expect.stringContaining("read-only file system")]);
    }
    disk.mount("-o", "remount,rw");
    await t.start();
    expect(await t.screen(sessionId)).toEqual(["kept"]);
  });

  test("that turns read-only for all but open files, programs run on, and recording recovers", async () => {
    await t.start();
    const [old, ended] = [await t.shell(), await t.script("echo kept")];
    await t.waitExit(ended);
    disk.mount("--bind", "-o", "ro", t.state);
    const sessionId = await t.script("seq 100000; read; echo after; read");
    await t.waitText(sessionId, "^100000$");
    expect((await t.cli(["show", sessionId])).stdout).toMatch(/Not recording.*read-only file system/);
    expect((await driveShell(t, old).run("echo ran")).text).toBe("ran\n");
    await expect(t.client.sessions.removeSession({ sessionId: ended })).rejects.toThrow(/read-only/);
    expect(await t.screen(ended)).toEqual(["kept"]);

    execFileSync("umount", ["--lazy", t.state]);
    await t.send(sessionId, "\r");
    await t.waitText(sessionId, "after");
    await expect.poll(() => t.session(sessionId)).toMatchObject({ recordingFailure: "" });
    expect((await t.events(sessionId))[0]!.kind.case).toBe("gap");
    expect((await t.output(sessionId)).toString()).toMatch(/after\r\n$/);
  });
});

test("past the bound on records that wait, a change that would lose one is refused", async () => {
  await t.start();
  const { sessions, worktrees, projects, commands } = t.client;
  const projectId = (await projects.listProjects({})).projects[0]!.id;
  const sessionId = await t.shell();
  const unlock = lockDatabase(t.state);
  const count = 135;
  try {
    // The ledger keeps 128 KiB of each. The shell is spared drawing them.
    await commands.runCommand({ sessionId, command: "exec 2>/dev/null; set +o history" });
    for (let index = 1; index < count; index++) {
      await commands.runCommand({ sessionId, command: `#${"x".repeat(128 * 1024)}\n:` });
      await ledger();
    }
    await sessions.stopSession({ sessionId });
    for (const change of [
      () => worktrees.createWorktree({ projectId, branch: "work" }),
      () => sessions.removeSession({ sessionId }),
    ])
      await expectRefusal(change(), "ResourceExhausted", "LIMIT_EXCEEDED", "no more records can wait");
  } finally {
    unlock();
  }
  await ledger();
  await sessions.removeSession({ sessionId });
  let found = 0;
  const filter = { kind: RecordKind.COMMAND };
  for (let pageToken: string | undefined; pageToken !== ""; ) {
    const page = await t.client.ledger.listRecords({ filter, pageToken });
    found += page.records.length;
    pageToken = page.nextPageToken;
  }
  expect(found).toBe(count);
});
