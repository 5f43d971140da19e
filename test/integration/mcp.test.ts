import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { SessionState } from "../../clients/sdk/index.js";
import { logged, startWithAgents, waitAgent } from "../support/agents.js";
import { CHECKOUT } from "../support/examples.js";
import { connectMcp, type Mcp } from "../support/mcp.js";
import { CLI, Troupe } from "../support/troupe.js";

let t: Troupe;
let mcp: Mcp;
beforeAll(async () => {
  t = await startWithAgents();
  mcp = await connectMcp(t);
});
afterAll(async () => {
  await mcp.close();
  await t.close();
});

const start = async (input: object = {}): Promise<string> =>
  (await mcp.call("start_session", input)).session_id;
const numbers = (count: number) => Array.from({ length: count }, (_, index) => `${index + 1}\n`).join("");

async function another(options: Parameters<typeof connectMcp>[1], user = t) {
  const other = await connectMcp(user, options);
  onTestFinished(other.close);
  return other;
}

test("the tools are those of the manual, marked as it says, and each that acts takes a reason", () => {
  const manual = readFileSync(join(CHECKOUT, "docs/api.md"), "utf8");
  const listed = [...manual.matchAll(/^\| `(\w+)` \| (read-only|additive|destructive) \|/gm)];
  expect(
    mcp.tools.map(({ name, annotations }) => [
      name,
      annotations!.readOnlyHint ? "read-only" : annotations!.destructiveHint ? "destructive" : "additive",
    ]),
  ).toEqual(listed.map(([, name, mark]) => [name, mark]));
  const unexplained = mcp.tools.filter(
    ({ annotations, inputSchema }) => !annotations!.readOnlyHint && !inputSchema.properties!.reason,
  );
  // It makes no record of its own.
  expect(unexplained.map(({ name }) => name)).toEqual(["interrupt_command"]);
  expect(mcp.tools.filter(({ outputSchema }) => !outputSchema)).toEqual([]);
});

describe("terminals", () => {
  test("a program is started, waited for, answered and read, and the ledger says who did it and why", async () => {
    const command = ["bash", "-c", 'read -p "$ASK " name; echo "Hello, $name"; read'];
    const session_id = await start({ command, env: { ASK: "Name?" }, name: "greeter", reason: "greet" });
    expect(await mcp.call("wait", { session_id, until: "screen_matches", pattern: "^N\\w+" })).toMatchObject({
      met: true,
      match: "Name",
      session: { name: "greeter", state: "running", directory: t.project },
    });
    const typing = { session_id, text: "Zoë", keys: ["Enter"], request_id: "once" };
    const { offset } = await mcp.call("send_keys", typing);
    // A second Enter would end the program.
    expect((await mcp.call("send_keys", typing)).offset).toBe(offset);
    await mcp.call("wait", { session_id, until: "output_matches", pattern: "Hello.*\\n", since: offset });
    expect(await mcp.call("read_screen", { session_id })).toEqual({
      screen: "Name? Zoë\nHello, Zoë",
      cursor: { row: 2, col: 0 },
      full_screen: false,
      history_rows: 0,
    });
    const late = await mcp.call("wait", { session_id, until: "exit", timeout_seconds: 0.1 });
    expect(late).toMatchObject({ met: false, note: expect.stringContaining("Not within 0.1 s") });

    await mcp.call("stop_session", { session_id, reason: "done" });
    const never = await mcp.call("wait", { session_id, until: "screen_matches", pattern: "Bye" });
    expect(never).toMatchObject({ met: false, note: expect.stringContaining("has ended") });
    expect((await mcp.call("read_ledger", { session_id })).records).toMatchObject([
      { kind: "stop", author: "owner/mcp", reason: "done" },
      { kind: "create", author: "owner/mcp", reason: "greet" },
    ]);
    const ids = async (input: object) =>
      (await mcp.call("list_sessions", input)).sessions.map((session: any) => session.session_id);
    expect(await ids({})).not.toContain(session_id);
    expect(await ids({ include_ended: true, project: "project" })).toContain(session_id);
  });

  test("a log is followed from each result's end_offset, with nothing missed or repeated", async () => {
    const session_id = await start({
      command: ["sh", "-c", "stty -echo; for n in 1 2 3; do echo built $n; read _; done"],
    });
    const built = (since?: number) =>
      mcp.call("wait", { session_id, until: "output_matches", pattern: "built \\d\\n", since });
    const first = await built();
    const read = await mcp.call("read_output", { session_id });
    expect(read).toEqual({ output: "built 1\n", end_offset: first.end_offset });
    const second = built(first.end_offset);
    await t.send(session_id, "\r");
    expect((await second).match).toBe("built 2\n");
    expect((await mcp.call("read_output", { session_id, start_offset: read.end_offset })).output).toBe(
      "built 2\n",
    );
  });

  test("a wait by name keeps to its session, though the name means two once that has ended", async () => {
    await mcp.call("stop_session", { session_id: await start({ name: "job", command: ["cat"] }) });
    const session_id = await start({ name: "job", command: ["cat"] });
    let ended;
    // Progress shows that the wait is under way.
    const onprogress = () => {
      ended ??= t.send(session_id, "\x04");
    };
    expect(await mcp.call("wait", { session_id: "job", until: "exit" }, { onprogress })).toMatchObject({
      met: true,
      session: { session_id, state: "exited 0" },
    });
    await ended;
    expect(await mcp.refusal("read_screen", { session_id: "job" })).toMatch(
      /^AMBIGUOUS_ID: .*include_ended/s,
    );
  });

  test("a long history comes in pages that add up to it", async () => {
    const session_id = await start({ command: ["seq", "9000"] });
    await mcp.call("wait", { session_id, until: "exit" });
    const pages = await mcp.pages(mcp.call("read_screen", { session_id, history_rows: 10_000 }));
    expect(pages.length).toBeGreaterThan(2);
    expect(`${pages.map(({ screen }) => screen).join("")}\n`).toBe(numbers(9000));
  });

  test("long lists come in pages that miss nothing, and a long record can be read whole", async () => {
    const words = "漢".repeat(400);
    const made: string[] = [];
    for (let n = 0; n < 20; n++) made.unshift(await t.create({ command: ["true", words], reason: words }));
    const sessions = await mcp.pages(mcp.call("list_sessions", { include_ended: true }));
    const records = await mcp.pages(
      mcp.call("read_ledger", { text: "漢漢漢", limit: 100, last_minutes: 60 }),
    );
    expect(Math.min(sessions.length, records.length)).toBeGreaterThan(1);
    const ids = (items: any[]) => items.map(({ session_id }) => session_id);
    expect(ids(sessions.flatMap((page) => page.sessions)).slice(0, 20)).toEqual(made);
    expect(ids(records.flatMap((page) => page.records))).toEqual(made);
    const [{ record_id, text }] = records[0].records;
    expect(text).toMatch(/more characters\]$/);
    expect((await mcp.call("read_ledger", { record_id })).records[0].text).toContain(words);
  });
});

describe("commands", () => {
  /** Times out only once the command shows `text`: a short timeout from the start could withdraw it instead. */
  async function leftRunning(session_id: string, command: string, text: string) {
    const input = { session_id, command, request_id: text };
    const cancel = new AbortController();
    const first = mcp.call("run_command", input, { signal: cancel.signal }).catch(() => {});
    await t.waitText(session_id, text);
    cancel.abort();
    await first;
    return mcp.call("run_command", { ...input, timeout_seconds: 0.001 });
  }

  test("a new shell runs commands at once, keeps its state, and runs a repeated one once", async () => {
    const session_id = await start();
    const first = { session_id, command: "n=$((n + 1)); cd ..; printf 'a\\tb'; (exit 3)", request_id: "r1" };
    const result = await mcp.call("run_command", { ...first, reason: "count" });
    expect(result).toMatchObject({ exit_code: 3, running: false, output: "a\tb", directory: t.project });
    expect(await mcp.call("run_command", { ...first, reason: "count" })).toEqual(result);
    expect(await mcp.call("run_command", { session_id, command: "echo $n" })).toMatchObject({
      output: "1\n",
      directory: t.root,
    });
    const { records } = await mcp.call("read_ledger", { session_id, failed: true });
    expect(records).toMatchObject([
      { text: first.command, author: "owner/mcp", reason: "count", exit_code: 3 },
    ]);
    const { start_offset, end_offset } = records[0];
    expect(await mcp.call("read_output", { session_id, start_offset, end_offset })).toEqual({
      output: "a\tb",
      end_offset,
    });
  });

  test("a new shell has no pager, unless the call gives one, and a program keeps the user's", async () => {
    const command = "git -c core.pager=less var GIT_PAGER";
    const pagerWith = async (input: object) =>
      (await mcp.call("run_command", { session_id: await start(input), command })).output;
    expect(await pagerWith({})).toBe("cat\n");
    expect(await pagerWith({ env: { GIT_PAGER: "more" } })).toBe("more\n");
    expect(await pagerWith({ command: ["bash"] })).toBe("less\n");
  });

  test("a long output has its head and tail, and its note leads to all the rest", async () => {
    const whole = `🌵\n${numbers(12_000)}`;
    const result = await mcp.call("run_command", {
      session_id: await start(),
      command: "echo 🌵; seq 12000",
    });
    expect(result.output).toMatch(/^🌵\n1\n2\n.*\n12000\n$/s);
    const rest = (await mcp.pages(mcp.follow(result))).map(({ output }) => output).join("");
    const head = whole.slice(0, -rest.length);
    expect(head + rest).toBe(whole);
    expect(result.output.startsWith(head)).toBe(true);
    expect(head.length).toBeGreaterThan(1000);
  });

  test("past its timeout a command runs on, and can be answered, waited for or interrupted", async () => {
    const session_id = await start();
    const asking = await leftRunning(session_id, "echo asking; head -n 1", "^asking");
    expect(asking).toMatchObject({ running: true });
    const ended = mcp.follow(asking);
    await mcp.call("send_keys", { session_id, text: "yes", keys: ["Enter"] });
    expect(await ended).toMatchObject({ running: false, exit_code: 0, output: "asking\nyes\nyes\n" });

    const { start_offset } = await leftRunning(session_id, "sh -c 'echo asleep; exec sleep 600'", "^asleep");
    expect(await mcp.refusal("run_command", { session_id, command: "true", timeout_seconds: 0.1 })).toMatch(
      /^COMMAND_NOT_STARTED: .*\nread_ledger/,
    );
    expect(await mcp.call("interrupt_command", { session_id, start_offset })).toMatchObject({
      exit_code: 130,
    });
  });

  test("a command that outlasts Ctrl+C is not said to end by it", async () => {
    const session_id = await start();
    const { start_offset } = await leftRunning(
      session_id,
      `sh -c 'trap "" INT; echo deaf; exec cat'`,
      "^deaf",
    );
    const { running, note } = await mcp.call("interrupt_command", { session_id, start_offset });
    expect([running, /stop_session/.test(note), /interrupt_command/.test(note)]).toEqual([true, true, false]);
  });

  test("a person's half-written line is left alone", async () => {
    const session_id = await t.shell();
    await t.send(session_id, "echo mine");
    await t.waitText(session_id, "mine");
    expect(await mcp.refusal("run_command", { session_id, command: "true" })).toMatch(
      /^PROMPT_OCCUPIED: .*\n.*start_session/,
    );
    expect(await t.screen(session_id)).toEqual(["$ echo mine"]);
  });

  test("a long call reports progress, and a cancelled one that still queues never runs", async () => {
    const session_id = await start();
    const blocker = mcp.call("run_command", { session_id, command: "echo holding; read" });
    await t.waitText(session_id, "^holding");
    const cancel = new AbortController();
    const queued = { session_id, command: "touch cancelled" };
    const options = { signal: cancel.signal, onprogress: () => cancel.abort("enough") };
    await expect(mcp.call("run_command", queued, options)).rejects.toThrow("enough");
    await mcp.call("send_keys", { session_id, keys: ["Enter"] });
    await blocker;
    await mcp.call("run_command", { session_id, command: "true" });
    expect(existsSync(join(t.project, "cancelled"))).toBe(false);
  });

  test("a command outlasts a restart of the daemon, and runs once", async () => {
    const session_id = await start();
    const result = mcp.call("run_command", {
      session_id,
      command: "echo run $((++runs)); read -s; echo over",
    });
    await t.waitText(session_id, "^run 1");
    await t.restart();
    await t.send(session_id, "\r");
    expect(await result).toMatchObject({ exit_code: 0, output: "run 1\nover\n" });
  });

  test("after a long outage the error gives a request id, with which a retry does not run it again", async () => {
    const input = { session_id: await start(), command: "echo run $((++runs)); read -s" };
    const failure = mcp.refusal("run_command", input);
    await t.waitText(input.session_id, "^run 1");
    await t.kill();
    const words = await failure.finally(() => t.start());
    const [, request_id] = /^cannot reach the daemon.*request_id "(.*)"/s.exec(words)!;
    await t.send(input.session_id, "\r");
    expect(await mcp.call("run_command", { ...input, request_id })).toMatchObject({ output: "run 1\n" });
  });
});

test("an agent is prompted, and the model learns when it asks a question or works on", async () => {
  const session_id = await start({ provider: "claude", prompt: "first" });
  const prompt = (prompt: string, more = {}) => mcp.call("prompt_agent", { session_id, prompt, ...more });
  expect((await mcp.call("wait", { session_id, until: "agent_stops" })).screen).toContain("answered first");
  expect(await prompt("two\nlines", { reason: "delegate" })).toMatchObject({
    outcome: "completed",
    screen: expect.stringContaining("answered lines"),
  });
  const blocked = await prompt("ask");
  expect(blocked.session).toMatchObject({ state: "blocked", message: "run rm" });
  expect(await mcp.refusal("prompt_agent", { session_id, prompt: "more" })).toMatch(
    /^AGENT_BLOCKED: .*\nread_screen/,
  );
  expect((await mcp.follow(blocked)).session.state).toBe("blocked");
  await mcp.call("send_keys", { session_id, keys: ["Escape"] });
  await t.waitText(session_id, "approval closed");

  // The short timeout starts once the turn has, or it could withdraw the prompt.
  await t.client.agents.prompt({ sessionId: session_id, text: "hold", requestId: "held" });
  const working = await prompt("hold", { request_id: "held", timeout_seconds: 0.001 });
  expect(working.session.state).toBe("working");
  const stopped = mcp.follow(working);
  process.kill((await t.session(session_id)).pid, "SIGUSR2");
  expect(await stopped).toMatchObject({ met: true, session: { state: "idle" } });
  expect(logged(t, session_id, "prompt")).toEqual(["first", "two\nlines", "ask", "hold"]);
  expect((await mcp.call("read_ledger", { session_id, text: "delegate" })).records).toMatchObject([
    { kind: "turn", text: "two\nlines", author: "owner/mcp", outcome: "succeeded" },
  ]);
});

test("a wait for an agent that never signals advises another kind of wait", async () => {
  const session_id = await start({ provider: "mine", env: { SIGNALS: "none" } });
  await waitAgent(t, session_id, "UNKNOWN");
  expect(await mcp.call("wait", { session_id, until: "agent_stops", timeout_seconds: 0.001 })).toMatchObject({
    met: false,
    note: expect.stringContaining("a pattern or for silence"),
  });
});

test("a worktree is made, reviewed, merged and removed, and each refusal says what to do", async () => {
  const worktree = "numbers";
  const { path } = await mcp.call("create_worktree", { branch: worktree, reason: "make" });
  writeFileSync(join(path, "list"), numbers(5000));
  expect((await mcp.call("list_worktrees")).worktrees[1]).toMatchObject({
    path,
    base: "main",
    uncommitted_files: 1,
  });
  expect((await mcp.call("diff_worktree", { worktree })).patch).toContain("Name it in paths");
  const pages = await mcp.pages(mcp.call("diff_worktree", { worktree, paths: ["list"] }));
  expect(pages[0].files).toEqual(["untracked +5000 -0 list"]);
  expect(pages.map(({ patch }) => patch).join("")).toContain(numbers(5000).replace(/^\d/gm, "+$&"));

  expect(await mcp.refusal("merge_worktree", { worktree })).toMatch(
    /^UNCOMMITTED_CHANGES: .*\["list"\].*commit_message/s,
  );
  const merge = { worktree, commit_message: "List numbers", revision: pages[0].revision, reason: "merge" };
  expect(await mcp.call("merge_worktree", merge)).toMatchObject({ outcome: "fast-forward", into: "main" });
  expect(t.git("log", "-1", "--format=%s")).toBe("List numbers\n");

  const session = await mcp.call("start_session", { worktree });
  expect(session.directory).toBe(path);
  const [, consent] = /^CONSENT_REQUIRED: .*consent "(.*)"/s.exec(
    await mcp.refusal("remove_worktree", { worktree, delete_branch: true }),
  )!;
  expect(existsSync(path)).toBe(true);
  await mcp.call("remove_worktree", { worktree, consent, delete_branch: true, reason: "remove" });
  expect(existsSync(path)).toBe(false);
  const { records } = await mcp.call("read_ledger", { text: worktree });
  expect(records.map(({ kind, author, reason }: any) => `${kind} ${author} ${reason}`)).toEqual([
    "remove-worktree owner/mcp remove",
    "merge owner/mcp merge",
    "create-worktree owner/mcp make",
  ]);
});

describe("guards", () => {
  test.each([
    ["read_screen", { session_id: "nosuch" }, /^SESSION_NOT_FOUND: .*\nlist_sessions/],
    ["start_session", { command: ["echo hi"] }, /^COMMAND_NOT_FOUND: .*one item each/s],
    ["start_session", { cwd: ".." }, /^OUTSIDE_PROJECT: /],
    ["start_session", { directory: "src" }, /Unrecognized key.*directory/],
    ["list_worktrees", { project: "nosuch" }, /^PROJECT_NOT_FOUND: no project fits "nosuch"/],
    ["wait", { session_id: "a", until: "screen_matches" }, /need a pattern/],
    ["wait", { session_id: "a", until: "exit", timeout_seconds: 30_000 }, /600.*timeout_seconds/],
    ["wait", { session_id: "a", until: "screen_matches", pattern: "a", since: 5 }, /Only output_matches/],
    ["send_keys", { session_id: "a" }, /text, keys or both/],
  ])("%s refuses %j", async (name, input, words) => {
    expect(await mcp.refusal(name, input)).toMatch(words);
  });

  test("a token's name is the author, and its limits hold", async () => {
    const tokenOf = async (...args: string[]) => ({
      env: { TROUPE_TOKEN: (await t.cli(["token", "create", ...args])).stdout },
    });
    const helper = await another(await tokenOf("helper", "--project", t.project));
    const { session_id } = await helper.call("start_session", { command: ["cat"] });
    const reader = await another(await tokenOf("reader", "--read-only"));
    expect((await reader.call("read_ledger", { session_id })).records).toMatchObject([
      { author: "helper/mcp" },
    ]);
    expect((await reader.call("list_worktrees")).worktrees[0].path).toBe(t.project);
    expect(await reader.refusal("stop_session", { session_id })).toMatch(/^NOT_ALLOWED: .*tell the user/s);
  });

  test("inside a session, it starts others in its own directory, and does not drive its own", async () => {
    const cwd = join(t.project, "deep");
    mkdirSync(cwd);
    const own = await t.create({ command: ["cat"] });
    const inside = await another({ cwd, env: { TROUPE_SESSION: own } });
    expect((await inside.call("list_sessions")).sessions[0]).toMatchObject({ session_id: own, is_you: true });
    expect(await inside.refusal("send_keys", { session_id: own.slice(0, 8), text: "y" })).toContain(
      "in which you run",
    );
    expect((await inside.call("start_session", { command: ["true"] })).directory).toBe(cwd);
  });
});

describe("the process", () => {
  test("starts the daemon at the first call, makes no project of /, and leaves its sessions running", async () => {
    const user = new Troupe({ config: "[server]\nport = 0\n" });
    onTestFinished(() => user.close());
    const desktop = await another({ cwd: "/" }, user);
    await expect(user.client.daemon.getDaemon({})).rejects.toThrow("cannot reach");
    expect(await desktop.refusal("start_session", {})).toMatch(/^PROJECT_NOT_FOUND/);
    await user.cli(["project", "add"]);
    const { session_id } = await desktop.call("start_session", { command: ["cat"] });
    await desktop.close();
    expect(await user.session(session_id)).toMatchObject({ cwd: user.project, state: SessionState.RUNNING });
  });

  test("goes on after a line that is no message, and exits when its input ends during a wait", async () => {
    const session_id = await t.create({ command: ["cat"] });
    const server = spawn(process.execPath, [CLI, "mcp"], { cwd: t.project, env: t.env });
    const wait = { name: "wait", arguments: { session_id, until: "exit", timeout_seconds: 600 } };
    const messages = [
      { jsonrpc: "2.0", id: 1, method: "tools/call", params: wait },
      { jsonrpc: "2.0", id: 2, method: "ping" },
    ];
    server.stdin.write(`nonsense\n${messages.map((message) => `${JSON.stringify(message)}\n`).join("")}`);
    expect(JSON.parse((await once(server.stdout, "data"))[0])).toMatchObject({ id: 2, result: {} });
    server.stdin.end();
    expect(await once(server, "exit")).toEqual([0, null]);
  });
});
