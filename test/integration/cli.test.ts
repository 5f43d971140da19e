import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { createConnectClient } from "../../clients/sdk/index.js";
import { MAX_INPUT_BYTES } from "../../proto/limits.js";
import { waitTrimmed } from "../support/journal.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe({ config: "[journal]\nsession_mb = 2\n" });
});
afterAll(() => t.close());

/** Runs a command that must succeed without a word on standard error, and returns its output. */
async function ok(args: string[], options?: Parameters<Troupe["cli"]>[1]) {
  const { code, stdout, stderr } = await t.cli(args, options);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return stdout.replace(/\n$/, "");
}

const json = async (...args: string[]) => JSON.parse(await ok([...args, "--json"]));
const bash = (script: string) => promisify(execFile)("bash", ["-c", script], { env: t.env, cwd: t.project });
const roots = async () => (await t.client.projects.listProjects({})).projects.map(({ root }) => root);

function folder(...parts: string[]) {
  const path = join(t.root, ...parts);
  mkdirSync(path, { recursive: true });
  return path;
}

test("a session goes by its name, which follows a restart and is never guessed", async () => {
  const show = async (key: string) => (await json("show", key)).id;
  const first = await ok(["new", "--name", "web server"]);
  expect(await ok(["run", "web server", "--", "echo $TROUPE_SESSION"])).toBe(first);
  expect(await ok(["log", "--session", "web server"])).toContain("echo $TROUPE_SESSION");
  const second = await ok(["restart", "web server"]);
  await ok(["stop", "web server"]);
  expect(await show("web server")).toBe(second);
  const third = await ok(["new", "--name", "web server"]);
  expect(await show("web server")).toBe(third);

  const twin = await t.cli(["new", "--name", "web server"]);
  const fourth = twin.stdout.trim();
  for (const { stderr } of [twin, await t.cli(["send", "web server", "x"])])
    expect(stderr).toContain(`could mean session ${third} or ${fourth}`);
  const prefix = third.slice(0, 6);
  for (const { stderr } of [await t.cli(["rename", fourth, prefix]), await t.cli(["send", prefix, "x"])])
    expect(stderr).toContain(`could mean session ${fourth} or ${third}`);
  // A short name such as "db" starts some id sooner or later.
  await ok(["rename", fourth, third.slice(0, 3)]);
  expect(await show(third.slice(0, 3))).toBe(fourth);
  await ok(["rename", fourth, third]);
  expect(await show(third)).toBe(third);
  await ok(["rm", "--force", first, second, third, fourth]);
});

test("a session's whole life, named by a prefix", async () => {
  const whole = await ok(["new", "--cols", "60", "--rows", "5"]);
  const id = whole.slice(0, 8);
  await ok(["wait", id, "--text", "^\\$"]);
  const { offset } = JSON.parse(await ok(["send", id, "echo $((6 * 7))", "--enter", "--json"]));
  expect(await json("wait", id, "--output", "^4(\\d)\\n\\$", "--since", offset)).toMatchObject({
    groups: ["2"],
  });
  await ok(["keys", id, "Up", "Enter"]);
  await ok(["wait", id, "--text", "42\\n.*\\n42\\n\\$"]);
  expect(await ok(["screen", id])).toMatch(/^\$ echo \$\(\(6 \* 7\)\)\n42\n.*\n42\n\$ ?$/);
  await ok(["resize", id, "70", "6"]);
  await ok(["rename", id, "sums"]);
  expect(await ok(["ls"])).toMatch(
    new RegExp(`^${whole} +sums +running +70x6 +${t.project} +bash +echo `, "m"),
  );
  expect(await ok(["url", id])).toContain(`session=${whole}`);

  const next = await ok(["restart", id]);
  expect(await json("show", next)).toMatchObject({ replaces: whole, state: "SESSION_STATE_RUNNING" });
  expect(await t.cli(["rm", next])).toMatchObject({ code: 1, stderr: expect.stringContaining("--force") });
  await ok(["stop", next, "--grace", "0.5"]);
  await ok(["wait", next, "--state", "exited"]);
  // One wrong id fails the command, and spares none of the others.
  expect((await t.cli(["rm", id, "nope", next])).code).toBe(1);
  expect((await ok(["ls", "--quiet"])).split("\n")).not.toEqual(
    expect.arrayContaining([expect.stringMatching(`${whole}|${next}`)]),
  );
});

describe("new", () => {
  test("and restart start from their caller's environment and directory", async () => {
    const cwd = folder("project", "it's here");
    const args = ["new", "--env", "B=x=y", "--", "sh", "-c", 'echo "$A $B $PWD"'];
    const id = await ok(args, { cwd, env: { A: "one" } });
    await t.waitExit(id);
    expect(await t.screen(id)).toEqual([`one x=y ${cwd}`]);
    await t.waitText(await ok(["restart", id], { env: { A: "two" } }), "^two ");
  });

  test("registers the folder that it is run in, and no other", async () => {
    const [here, there] = [folder("here"), folder("there")];
    expect(await t.cli(["new", "--cwd", there], { cwd: here })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("outside every known project"),
    });
    expect(await roots()).toEqual([t.project]);
    await ok(["new", "true"], { cwd: here });
    expect(await roots()).toEqual([here, t.project]);
  });

  test("--cwd may name any worktree of the repository that it is run in", async () => {
    const [repository, linked] = [join(t.root, "clone"), join(t.root, "linked")];
    t.git("clone", "--quiet", ".", repository);
    t.git("-C", repository, "worktree", "add", "--quiet", linked);
    const id = await ok(["new", "--cwd", "../linked", "true"], { cwd: repository });
    expect((await t.session(id)).cwd).toBe(linked);
    expect(await roots()).toContain(repository);
  });

  test("sends no directory and no variable to TROUPE_URL", async () => {
    const cwd = folder("local");
    const env = { TROUPE_URL: t.origin, TROUPE_TOKEN: t.ready.token, LOCAL: "secret" };
    const id = await ok(["new", "--cwd", t.project, "--", "sh", "-c", 'echo "[$LOCAL]"'], { cwd, env });
    await t.waitText(id, "^\\[\\]$");
    await t.waitText(await ok(["restart", id], { cwd, env }), "^\\[\\]$");
    await ok(["new", "true"], { cwd, env });
    await ok(["--no-open"], { cwd, env });
    expect(await roots()).not.toContain(cwd);
  });
});

describe("send", () => {
  test("streams megabytes of any bytes from standard input, across a restart of the daemon", async () => {
    const input = randomBytes(20_000_000);
    const id = await t.script(
      `mkfifo go; stty raw -echo; echo ready; head -c 1000000 >got; echo half; cat go; head -c 19000001 >>got`,
      { cwd: t.project },
    );
    await t.waitText(id, "ready");
    const sending = t.cli(["send", id, "--enter"], { input });
    await t.waitText(id, "half");
    await t.restart();
    await bash(": >go");
    expect(await sending).toMatchObject({ code: 0, stderr: expect.stringContaining("waiting") });
    await t.waitExit(id);
    expect(readFileSync(join(t.project, "got")).equals(Buffer.concat([input, Buffer.from("\r")]))).toBe(true);
  });

  test("--paste is one paste, and one that is too long sends nothing", async () => {
    const id = await t.script("printf '\\e[?2004h'; stty raw -echo; printf ready; cat -v");
    await t.waitText(id, "ready");
    const tooLong = await t.cli(["send", id, "--paste"], { input: Buffer.alloc(MAX_INPUT_BYTES + 1, "x") });
    expect(tooLong).toMatchObject({ code: 1, stderr: expect.stringContaining("16 MiB") });
    await ok(["send", id, "--paste", "--enter"], { input: "a\nb" });
    await ok(["send", id], { input: "" });
    await ok(["send", id, "--", "--end"]);
    await t.waitText(id, "end");
    expect(await t.screen(id)).toEqual(["ready^[[200~a^Mb^[[201~^M--end"]);
  });
});

describe("reading", () => {
  test("output gives the exact bytes, and events the whole story", async () => {
    const id = await t.script("printf 'x\\xfe\\xc0\\e[1m'; read -rs; printf y; exit 3");
    await t.waitText(id, "x");
    const first = Buffer.from("x\xfe\xc0\x1b[1m", "latin1");
    expect((await t.cli(["output", id])).bytes).toEqual(first);
    expect(await ok(["events", id, "--no-follow"])).toMatch(
      /^0\t\S+\tresize\t120x40\n.*running\n.*output\tx.*\\e\[1m$/,
    );
    const [output, events] = [t.cli(["output", id, "--follow"]), ok(["events", id, "--json"])];
    await t.send(id, "\r");
    expect((await output).bytes.toString("latin1")).toMatch(/^x\xfe\xc0\x1b\[1m(\r\n)?y$/);
    expect(JSON.parse((await events).split("\n").at(-1)!)).toMatchObject({ exit: { code: 3 } });
    expect(await ok(["output", id, "--since", "5"])).toMatch(/^\x1b\[1m/);
  });

  test("output says where retention left a gap", async () => {
    const id = await t.script("seq 1000000");
    await waitTrimmed(t, id);
    const { code, stdout, stderr } = await t.cli(["output", id]);
    expect(code).toBe(0);
    expect(stderr).toMatch(/^troupe: gap: offsets 0 to \d+ are no longer retained\n$/);
    expect(stdout.endsWith("\r\n1000000\r\n")).toBe(true);
  });

  test("screen takes every option of ReadScreen", async () => {
    const id = await t.script("seq 5; printf '\\e[31mabcdefgh'", { cols: 5, rows: 3 });
    await t.waitExit(id);
    const screen = async (...args: string[]) => (await ok(["screen", id, ...args])).split("\n").join(" ");
    expect(await screen()).toBe("5 abcde fgh");
    expect(await screen("--history", "--join")).toBe("1 2 3 4 5 abcdefgh");
    expect(await screen("--start", "-3", "--count", "2", "--history-only")).toBe("2 3");
    expect(await screen("--styled")).toMatch(/\x1b\[[\d;]*31mabcde/);
    expect(await json("screen", id)).toMatchObject({
      cursor: { row: 2, col: 3 },
      historyRows: 4,
      alternate: false,
    });
  });

  test("show and inspect sequences count what the program wrote", async () => {
    const id = await t.script("printf '\\e[?7777h\\e[?7777h\\e[H'; kill -9 $$");
    await t.waitExit(id);
    const shown = await ok(["show", id]);
    expect(shown).toMatch(/^State +killed SIGKILL$/m);
    expect(shown).toMatch(/^Unhandled sequences +CSI \? 7777 h \(2\)$/m);
    expect(await ok(["inspect", "sequences", id])).toMatch(/^CSI H +1 +0 +3$/m);
  });

  test("text from programs and folders cannot steer the user's terminal", async () => {
    const nasty = "\x1b]0;x\x07\x9b2J\u202e\n";
    const cwd = folder(`a${nasty}b`);
    const id = await ok(["new", "--", "sh", "-c", `printf '${nasty}'`], { cwd });
    await t.waitExit(id);
    const commands = [
      ["ls"],
      ["ls", "--json"],
      ["show", id],
      ["project", "ls"],
      ["events", id],
      ["new", nasty],
    ];
    for (const { stdout, stderr } of await Promise.all(commands.map((args) => t.cli(args)))) {
      expect(stdout + stderr).toMatch(/\\e]0;x|\\u001b]0;x/);
      expect(stdout + stderr).not.toMatch(/[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]/);
    }
    expect((await json("show", id)).cwd).toBe(cwd);
  });

  test("ls keeps its columns under wide characters", async () => {
    const project = await ok(["project", "add", folder("wide")]);
    for (const name of ["漢字漢", "sixsix"]) await t.create({ projectId: project, command: ["cat"], name });
    const listed = await ok(["ls", "--project", project]);
    expect(listed).toContain("漢字漢  running");
    expect(listed).toContain("sixsix  running");
  });

  test("a closed pipe ends a command quietly", async () => {
    const id = await t.script("while :; do seq 1000; sleep 0.01; done");
    for (const command of [`output ${id} --follow`, `events ${id}`]) {
      const { stdout, stderr } = await bash(
        `troupe ${command} | head -n 1 >/dev/null; echo \${PIPESTATUS[0]}`,
      );
      expect({ stdout, stderr }).toEqual({ stdout: "0\n", stderr: "" });
    }
    await ok(["rm", "--force", id]);
  });
});

test("wait outlasts a restart of the daemon, and times out while it is away", async () => {
  // A relay shows when a call has reached the daemon.
  let relayed = "";
  const relay = createServer((near) => {
    const far = connect(Number(new URL(t.origin).port), "127.0.0.1");
    near.on("data", (bytes) => (relayed += bytes));
    pipeline(near, far, near, () => {});
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  onTestFinished(() => void relay.close());
  const env = {
    TROUPE_URL: `http://127.0.0.1:${(relay.address() as AddressInfo).port}`,
    TROUPE_TOKEN: t.ready.token,
  };

  const id = await t.script("cat");
  const patient = t.cli(["wait", id, "--text", "at last", "--json"], { env });
  await expect.poll(() => relayed).toContain("at last");
  const hasty = t.cli(["wait", id, "--text", "never", "--timeout", "1"], { env });
  await expect.poll(() => relayed).toContain("never");
  await t.kill();
  expect((await hasty).code).toBe(124);
  await t.start();
  await t.send(id, "at last");
  expect(JSON.parse((await patient).stdout).match).toBe("at last");
});

test("projects are added, listed and removed, by id or by path", async () => {
  const [one, two] = [folder("one"), folder("two")];
  const id = await ok(["project", "add"], { cwd: one });
  expect(await json("project", "add", "../two")).toMatchObject({ root: two, git: false });
  expect(await ok(["project", "ls"])).toMatch(new RegExp(`^${id} +one +folder +${one}$`, "m"));
  await ok(["project", "rm", id.slice(0, 8)]);
  await ok(["project", "rm", "../two/"]);
  expect((await roots()).filter((root) => root === one || root === two)).toEqual([]);
});

test("a page's token is listed and revoked", async () => {
  const code = new URLSearchParams(new URL(await ok(["url"])).hash.slice(1)).get("code")!;
  const page = createConnectClient({ url: t.origin, token: code });
  const { token } = await page.access.redeemLink({});
  page.close();
  const env = { TROUPE_URL: t.origin, TROUPE_TOKEN: token };
  const [{ id }] = (await json("token", "ls")).tokens;
  expect(await ok(["token", "ls"], { env })).toContain(id);
  await ok(["token", "revoke", id]);
  expect(await t.cli(["ls"], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("TROUPE_TOKEN"),
  });
});

test("a token keeps to its limits, on the socket too", async () => {
  const id = await t.script("cat", { cwd: t.project });
  const TROUPE_TOKEN = await ok([
    "token",
    "create",
    "watcher",
    "--read-only",
    "--session",
    id,
    "--expires",
    "2h",
  ]);
  expect(await ok(["ls", "--quiet"], { env: { TROUPE_TOKEN } })).toBe(id);
  expect((await t.cli(["send", id, "x"], { env: { TROUPE_TOKEN } })).code).toBe(1);
  const row = (await ok(["token", "ls"])).split("\n").at(-1)!.split(/ {2,}/);
  expect(row.slice(3)).toEqual([`read-only, session ${id}`, "watcher"]);
  expect(Date.parse(row[2]!) - Date.parse(row[1]!)).toBeCloseTo(7_200_000, -4);

  const env = { TROUPE_TOKEN: await ok(["token", "create", "builder", "--project", "."]) };
  await ok(["new", "true"], { env });
  expect((await t.cli(["new", "true"], { env, cwd: folder("foreign") })).code).toBe(1);

  const code = new URLSearchParams(new URL(await ok(["url", id, "--read-only"])).hash.slice(1)).get("code")!;
  const page = createConnectClient({ url: t.origin, token: code });
  await page.access.redeemLink({});
  page.close();
  expect((await json("token", "ls")).tokens.at(-1).grant).toMatchObject({ readOnly: true, sessionId: id });
});

test("the ledger is told that it was the CLI, and why", async () => {
  const id = await ok(["new", "--reason", "for new"]);
  await t.waitText(id, "^\\$");
  await ok(["send", id, "echo one", "--enter", "--reason", "for send"]);
  await t.waitText(id, "^one\\n\\$");
  await ok(["send", id, "echo two"]);
  await ok(["keys", id, "Enter", "--reason", "for keys"]);
  await t.waitText(id, "^two\\n\\$");
  const next = await ok(["restart", id, "--reason", "for restart"]);
  await ok(["stop", next, "--reason", "for stop"]);
  await ok(["rm", next, "--reason", "for rm"]);
  const causes = (await t.client.ledger.listRecords({})).records.map(
    ({ cause }) => `${cause?.client} ${cause?.reason}`,
  );
  for (const command of ["new", "send", "keys", "restart", "stop", "rm"])
    expect(causes).toContain(`cli for ${command}`);
});
