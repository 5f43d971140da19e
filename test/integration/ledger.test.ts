import { join } from "node:path";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import Sqlite from "libsql";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createConnectClient, Outcome, RecordKind, SessionState } from "../../clients/sdk/index.js";
import { expectRefusal } from "../support/errors.js";
import { isRunning } from "../support/processes.js";
import { outputOf, startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe({
    config: "[journal]\nsession_mb = 2\n",
    files: { ".bashrc": "PS1='$ '; HISTCONTROL=ignorespace\n" },
  });
});
afterAll(() => t.close());

/** Oldest first. */
const records = async (filter: object) =>
  (await t.client.ledger.listRecords({ filter, pageSize: 1000 })).records.reverse();
const commands = (sessionId: string) => records({ sessionId, kind: RecordKind.COMMAND });
const head = () => t.git("rev-parse", "HEAD").trim();

/** Types a line, and waits for the prompt after it. */
async function run(id: string, line: string) {
  await t.waitOutput(id, "^\\$ $", await t.send(id, `${line}\r`));
}

test("a command's record says who ran what, why, where, when, and where its output lies", async () => {
  const sessionId = await t.shell();
  const { secret } = await t.client.access.createToken({ name: "robot" });
  const robot = createConnectClient({ url: t.origin, token: secret });
  const before = Date.now();
  const line = "echo one; (exit 3)";
  const { offset } = await robot.sessions.sendInput({
    sessionId,
    data: Buffer.from(line),
    enter: true,
    reason: "a check",
  });
  await t.waitOutput(sessionId, "^\\$ $", offset);
  robot.close();

  const [record, ...others] = await commands(sessionId);
  expect(others).toEqual([]);
  expect(record).toMatchObject({
    text: line,
    cause: { author: "robot", client: "sdk", reason: "a check" },
    projectId: (await t.session(sessionId)).projectId,
    ...{ directory: t.project, worktree: t.project, branch: "main", commit: head() },
    ...{ outcome: Outcome.FAILED, exitCode: 3, outputExpired: false },
  });
  const times = [before, timestampMs(record!.startTime!), timestampMs(record!.endTime!), Date.now()];
  expect(times).toEqual(times.toSorted());
  const events = (await t.events(sessionId, record!.startOffset)).filter(
    (event) => event.offset < record!.endOffset,
  );
  expect(outputOf(events).toString()).toBe("one\r\n");
  expect((await t.client.ledger.getRecord({ recordId: record!.id })).record).toEqual(record);
});

test("a command that moves HEAD has the commit and branch that it started on", async () => {
  const id = await t.shell();
  const first = head();
  await run(id, "git commit --quiet --allow-empty -m Second");
  const second = head();
  for (const line of [
    "git pack-refs --all",
    "true",
    "git switch --quiet -c topic",
    "git switch --quiet main",
  ]) {
    await run(id, line);
  }
  const seen = (await commands(id)).map(({ branch, commit }) => [branch, commit]);
  expect(seen).toEqual([["main", first], ...Array(3).fill(["main", second]), ["topic", second]]);
});

test("a hidden command has no text, and what a command reads is never stored", async () => {
  const id = await t.shell();
  await run(id, " true hidden-word");
  await t.send(id, "read -rs -p 'Password: ' p\r");
  await t.waitText(id, "^Password:");
  await run(id, "s3cret-word");
  expect((await commands(id)).map(({ text, exitCode }) => [text, exitCode])).toEqual([
    ["", 0],
    ["read -rs -p 'Password: ' p", 0],
  ]);
  expect(t.filesHolding("hidden-word").filter((path) => path.includes("troupe.db"))).toEqual([]);
  expect(t.filesHolding("s3cret-word")).toEqual([]);
});

test("a command ends with its session: by `exit` as the shell did, else cut short", async () => {
  const [leaving, stopped] = [await t.shell(), await t.shell()];
  await t.send(leaving, "exit 4\r");
  await t.waitExit(leaving);
  expect(await commands(leaving)).toMatchObject([{ outcome: Outcome.FAILED, exitCode: 4 }]);
  await t.send(stopped, "echo go''ing; read\r");
  await t.waitText(stopped, "going");
  expect(await commands(stopped)).toMatchObject([{ outcome: Outcome.RUNNING, endOffset: 0n }]);
  process.kill((await t.client.daemon.getDaemon({})).hostPid, "SIGKILL");
  await expect
    .poll(async () => (await commands(stopped).catch(() => []))[0]?.outcome)
    .toBe(Outcome.CUT_SHORT);
  expect((await t.session(stopped)).state).toBe(SessionState.LOST);
});

test("what ran while the daemon was dead is recorded once, though its output has been trimmed", async () => {
  const id = await t.shell();
  const { pid } = await t.session(id);
  const lines = [
    `while kill -0 ${t.ready.pid} 2>/dev/null; do sleep 0.01; done`,
    "echo early",
    "seq 900000",
    "echo late",
    "exit",
  ];
  await t.send(id, `${lines.join("\r")}\r`);
  await expect.poll(() => commands(id)).toHaveLength(1);
  await t.kill();
  await expect.poll(() => isRunning(pid)).toBe(false);
  await t.start();
  await t.waitExit(id);
  const summary = async () =>
    (await commands(id)).map(({ text, outcome, outputExpired }) => [text, outcome, outputExpired]);
  const expected = lines.map((line, index) => [line, Outcome.SUCCEEDED, index < 3]);
  expect(await summary()).toEqual(expected);
  await t.restart();
  expect(await summary()).toEqual(expected);
});

test("changes to sessions and worktrees are recorded once each, and outlast what they concern", async () => {
  const { revision } = await t.client.ledger.listRecords({});
  const { sessions, worktrees } = t.client;
  const { projectId } = await t.session(await t.create({ command: ["true"] }));
  const { worktree } = await worktrees.createWorktree({ projectId, branch: "work" });
  const request = { cwd: worktree!.path, requestId: "again", reason: "to work" };
  const sessionId = await t.shell(request);
  await t.create(request);
  await run(sessionId, "touch new");
  await expectRefusal(sessions.removeSession({ sessionId }), "FailedPrecondition", "SESSION_LIVE");
  for (const _ of [1, 2]) await sessions.stopSession({ sessionId, reason: "done" });
  for (const _ of [1, 2]) await sessions.restartSession({ sessionId });
  await sessions.removeSession({ sessionId });
  await worktrees.mergeWorktree({ projectId, worktree: "work", commitMessage: "Add new", dryRun: true });
  await worktrees.mergeWorktree({ projectId, worktree: "work", commitMessage: "Add new" });
  await worktrees.removeWorktree({ projectId, worktree: "work", force: true });

  const abort = new AbortController();
  const watched = t.client.ledger.watchRecords({ sinceRevision: revision }, { signal: abort.signal });
  const all = (await watched[Symbol.asyncIterator]().next()).value.records.slice(1);
  abort.abort();
  expect(all.map(({ kind, cause, branch }: any) => [RecordKind[kind], cause.reason, branch])).toEqual([
    ["CREATE_WORKTREE", "", "work"],
    ["CREATE", "to work", "work"],
    ["COMMAND", "", "work"],
    ["STOP", "done", "work"],
    ["RESTART", "", "work"],
    ["REMOVE", "", "work"],
    ["MERGE", "", "work"],
    ["REMOVE_WORKTREE", "", "work"],
  ]);
  expect(await commands(sessionId.slice(0, 8))).toMatchObject([{ text: "touch new", outputExpired: true }]);
});

describe("a query", () => {
  let sessionId: string;
  const lines = ["echo Alpha", "false", 'echo "100%_b*ta"', "echo ÄÖÜ", "echo alphabet"];
  const texts = async (filter: object) =>
    (await records({ sessionId, kind: RecordKind.COMMAND, ...filter })).map(({ text }) => text);
  beforeAll(async () => {
    sessionId = await t.shell();
    for (const line of lines) {
      await run(sessionId, line);
      // So that no two start in the same millisecond.
      await t.client.sessions.wait({ sessionId, condition: { case: "idle", value: { nanos: 2e6 } } });
    }
  });

  test.each([
    [{ text: "ALPHA" }, [0, 4]],
    [{ text: "äöü" }, [3]],
    [{ text: '%_b*ta"' }, [2]],
    [{ text: "%" }, [2]],
    [{ text: "alpha OR false" }, []],
    [{ failed: true }, [1]],
    [{ failed: true, text: "echo" }, []],
    [{ author: "owner" }, [0, 1, 2, 3, 4]],
    [{ author: "nobody" }, []],
    [{ projectId: "zzz" }, []],
  ])("by %j finds the lines %j", async (filter, indexes) => {
    expect(await texts(filter)).toEqual(indexes.map((index) => lines[index]));
  });

  test("by time includes its start and not its end", async () => {
    const all = await commands(sessionId);
    expect(await texts({ since: all[1]!.startTime, until: all[3]!.startTime })).toEqual(lines.slice(1, 3));
  });

  test("in pages gives each record once", async () => {
    const ids = [];
    let pageToken = "";
    do {
      const page = await t.client.ledger.listRecords({ pageSize: 4, pageToken });
      ids.push(...page.records.map(({ id }) => id));
      pageToken = page.nextPageToken;
    } while (pageToken);
    expect(ids.reverse()).toEqual((await records({})).map(({ id }) => id));
    await expectRefusal(
      t.client.ledger.listRecords({ pageToken: "x" }),
      "InvalidArgument",
      "INVALID_REQUEST",
    );
  });

  test("with a limited token finds nothing of other sessions", async () => {
    const { secret } = await t.client.access.createToken({
      name: "narrow",
      grant: { sessionId, readOnly: true },
    });
    const { ledger, close } = createConnectClient({ url: t.origin, token: secret });
    expect(new Set((await ledger.listRecords({})).records.map((record) => record.sessionId))).toEqual(
      new Set([sessionId]),
    );
    const [other] = await records({});
    await expectRefusal(ledger.getRecord({ recordId: other!.id }), "PermissionDenied", "NOT_ALLOWED");
    await expectRefusal(
      ledger.listRecords({ filter: { sessionId: other!.sessionId } }),
      "PermissionDenied",
      "NOT_ALLOWED",
    );
    close();
  });

  test("from the CLI prints a table or JSON, oldest first", async () => {
    const table = await t.cli(["log", "--session", sessionId, "--failed"]);
    expect(table.stdout).toMatch(/^ID +STARTED.*\n\d+ .* owner\/sdk .* exit 1 +false\n$/);
    const json = await t.cli(["log", "--text", "alpha", "--since", "1h", "--project", ".", "--json"]);
    expect(
      json.stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).text),
    ).toEqual([lines[0], lines[4]]);
  });
});

test("a watcher sees a command start and end", async () => {
  const sessionId = await t.shell();
  const abort = new AbortController();
  const stream = t.client.ledger
    .watchRecords({ filter: { sessionId } }, { signal: abort.signal })
    [Symbol.asyncIterator]();
  expect((await stream.next()).value.records).toEqual([]);
  await t.send(sessionId, "read\r");
  expect((await stream.next()).value.records).toMatchObject([{ text: "read", outcome: Outcome.RUNNING }]);
  await t.send(sessionId, "\r");
  expect((await stream.next()).value.records).toMatchObject([{ text: "read", outcome: Outcome.SUCCEEDED }]);
  abort.abort();
});

test("records older than a year are dropped", async () => {
  const [oldest, ...rest] = await records({});
  await t.kill();
  const database = new Sqlite(join(t.state, "troupe.db"));
  database.exec(`INSERT INTO records SELECT id - 366 * 86400000000, 0, kind, author, client, reason, request_id, session_id,
    project_id, directory, worktree, branch, head, 0, 0, outcome, 0, 0, 0, 'ancient' FROM records WHERE id = ${oldest!.id}`);
  expect(database.prepare("SELECT 1 FROM records_text('ancient')").all()).toHaveLength(1);
  database.close();
  await t.start();
  expect(await records({ text: "ancient" })).toEqual([]);
  expect(await records({})).toHaveLength(rest.length + 1);
});
