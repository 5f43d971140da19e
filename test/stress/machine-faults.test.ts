import { spawn } from "node:child_process";
import {
  appendFileSync,
  cpSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import Sqlite from "libsql";
import { afterEach, beforeEach, expect, test } from "vitest";
import { RecordKind, SessionState } from "../../clients/sdk/index.js";
import { CHECKOUT } from "../support/examples.js";
import { isRunning, powerCut } from "../support/processes.js";
import { CLI, Troupe } from "../support/troupe.js";

let t: Troupe;
beforeEach(() => {
  t = new Troupe();
});
afterEach(() => t.close());

const daemon = () => t.client.daemon.getDaemon({});

test("after a reboot sessions are lost but readable, and a process that now has their pid is never signalled", async () => {
  await t.start();
  const sessionId = await t.shell();
  await t.send(sessionId, "echo be''fore; sleep 987\r");
  await t.waitText(sessionId, "before");
  const [screen, output] = [await t.screen(sessionId), await t.output(sessionId)];
  await powerCut(t);
  const stranger = spawn("sleep", ["987"], { detached: true });
  try {
    const database = new Sqlite(join(t.state, "troupe.db"));
    database.exec(`UPDATE sessions SET description = json_set(description, '$.pid', ${stranger.pid})`);
    database.close();
    await t.start();
    expect(await t.session(sessionId)).toMatchObject({ state: SessionState.LOST, pid: stranger.pid });
    expect([await t.screen(sessionId), await t.output(sessionId)]).toEqual([screen, output]);
    const { records } = await t.client.ledger.listRecords({ filter: { kind: RecordKind.COMMAND } });
    expect(records.map(({ text }) => text)).toEqual(["echo be''fore; sleep 987"]);
    await t.client.sessions.stopSession({ sessionId, grace: {} });
    await t.waitText((await t.client.sessions.restartSession({ sessionId })).session!.id, "^\\$");
    await t.client.sessions.removeSession({ sessionId, force: true });
    await t.cli(["shutdown"]);
    expect(isRunning(stranger.pid!)).toBe(true);
  } finally {
    stranger.kill();
  }
});

test("after an upgrade sessions carry on, and the host is replaced once none is live", async () => {
  await t.start();
  const sessionId = await t.shell();
  const old = await daemon();
  const installed = join(t.root, "installed");
  cpSync(dirname(CLI), join(installed, "dist"), { recursive: true });
  for (const name of ["node_modules", "package.json"])
    symlinkSync(join(CHECKOUT, name), join(installed, name));
  appendFileSync(join(installed, "dist/host.js"), "// The next build.\n");
  t.build = join(installed, "dist/troupe.js");
  await t.restart("SIGTERM");

  await expect.poll(daemon).toMatchObject({ hostPid: old.hostPid, hostOutdated: true });
  await t.send(sessionId, "echo car''ried; exit\r");
  await t.waitExit(sessionId);
  await expect.poll(() => isRunning(old.hostPid)).toBe(false);
  expect(await t.screen(sessionId)).toContain("carried");
  await t.shell();
  expect(await daemon()).toMatchObject({ hostOutdated: false });
});

test("of damaged or newer files, all that is intact opens, and nothing is changed", async () => {
  await t.start();
  const ids = [];
  for (let count = 0; count < 4; count++) {
    const id = await t.script("echo first; read; echo second; read; echo third; read");
    for (const word of ["first", "second"]) await t.waitText(id, word).then(() => t.send(id, "\r"));
    await t.waitText(id, "third");
    ids.push(id);
  }
  const [torn, damaged, newer, unharmed] = ids as [string, string, string, string];
  await powerCut(t);
  const journal = (id: string) => {
    const folder = join(t.state, "sessions", id);
    return join(folder, readdirSync(folder).find((name) => name.endsWith(".journal"))!);
  };
  const edit = (id: string, from: string, to: string) =>
    writeFileSync(journal(id), readFileSync(journal(id), "latin1").replace(from, to), "latin1");
  truncateSync(journal(torn), readFileSync(journal(torn)).indexOf("third") + 2);
  edit(damaged, "second", "sXcond");
  edit(newer, "TROUPEJ\x01", "TROUPEJ\x09");
  const before = ids.map((id) => readFileSync(journal(id)));

  await t.start();
  const words = async (id: string) => (await t.screen(id)).filter(Boolean);
  expect(await words(torn)).toEqual(["first", "second"]);
  expect(await words(damaged)).toEqual(["first", "third"]);
  expect((await t.events(damaged)).filter(({ kind }) => kind.case === "gap")).toHaveLength(1);
  await expect(words(newer)).rejects.toThrow(/newer Troupe. Upgrade/);
  expect(await words(unharmed)).toEqual(["first", "second", "third"]);
  expect(ids.map((id) => readFileSync(journal(id)))).toEqual(before);
});

test.each([
  ["sessions", false],
  ["records", true],
])(
  "with a damaged page of the table %s, the rest is served if it can be, and the message says what to do",
  async (table, serves) => {
    await t.start();
    const sessionId = await t.script("echo intact");
    await t.waitExit(sessionId);
    await t.cli(["shutdown"]);
    const path = join(t.state, "troupe.db");
    const database = new Sqlite(path);
    database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    const query = "SELECT rootpage, (SELECT * FROM pragma_page_size) FROM sqlite_schema WHERE name = ?";
    const [[page, size]] = database.prepare(query).raw().all([table]) as [[number, number]];
    database.close();
    const intact = readFileSync(path);
    const damaged = Buffer.from(intact).fill(0xff, (page - 1) * size, page * size);
    writeFileSync(path, damaged);
    try {
      const screen = await t.cli(["screen", sessionId]);
      expect(screen.stdout.trim(), screen.stderr).toBe(serves ? "intact" : "");
      expect((await t.cli(["log"])).stderr).toMatch(/troupe.db is damaged.*backup.*move (it|the file) aside/);
      expect(readFileSync(path).equals(damaged)).toBe(true);
    } finally {
      await t.cli(["shutdown"]);
    }
  },
);

test("a damaged database is left as it is, and the message says what to do", async () => {
  const path = join(t.state, "troupe.db");
  writeFileSync(path, "not a database ".repeat(500));
  const { code, stderr } = await t.cli(["ls"]);
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/troupe.db cannot be opened.*move the file aside/),
  ]);
  expect(readFileSync(path, "utf8")).toBe("not a database ".repeat(500));
  rmSync(path);
});
