import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startCommand } from "../support/commands.js";
import { program } from "../support/programs.js";
import { CLI, startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
let sessionId: string;
beforeAll(async () => {
  t = await startTroupe();
  sessionId = await t.shell();
});
afterAll(() => t.close());

function start(...args: string[]) {
  const child = spawn(process.execPath, [CLI, "run", ...args], { cwd: t.project, env: t.env });
  let stdout = "";
  child.stdout.on("data", (data) => {
    stdout += data;
  });
  return {
    child,
    printed: once(child.stdout, "data"),
    ended: once(child, "close").then(([code]) => [code, stdout]),
  };
}

test("prints all of the output, and exits with the code", async () => {
  const { stdout, code } = await t.cli(["run", sessionId.slice(0, 6), "--", "seq 400000; (exit 7)"]);
  const numbers = Array.from({ length: 400_000 }, (_, n) => `${n + 1}\n`).join("");
  expect([stdout === numbers, code]).toEqual([true, 7]);
});

test("takes several words, standard input, and --json", async () => {
  expect((await t.cli(["run", sessionId, "--", "echo", "--raw", "--", "b"])).stdout).toBe("--raw -- b\n");
  const { stdout } = await t.cli(["run", "--json", sessionId, "--", "-"], { input: "echo a\necho b\n" });
  expect(JSON.parse(stdout)).toMatchObject({ exitCode: 0, output: "a\nb\n", directory: t.project });
  for (const args of [
    [sessionId, "--"],
    ["a", "b", "--", "true"],
  ])
    expect((await t.cli(["run", ...args])).code).toBe(2);
});

test.each(["bash", "zsh", "fish"] as const)(
  "hands several words to a program as they are, in %s",
  async (shell) => {
    const id = await t.create({ command: [program(shell)] });
    const words = ["two  words", "it's", "$HOME", "*", "", "a\\\\b\\", "=ls", "!!", "a;b", "~", "é\nè"];
    const { stdout } = await t.cli(["run", id, "--", "printf", "<%s>", ...words]);
    await t.client.sessions.removeSession({ sessionId: id, force: true });
    expect(stdout.trimEnd()).toBe(words.map((word) => `<${word}>`).join(""));
  },
);

test("with no id starts no pager, which nobody could leave", async () => {
  const line = `git -c core.pager=${program("less")} -p config --file /dev/stdin --list < <(seq -f a%g=1 99 | sed '1i[s]')`;
  const { code, stdout } = await t.cli(["run", "--timeout", "20", "--", line]);
  expect([code, stdout.split("\n").at(-2)]).toEqual([0, "s.a99=1"]);
});

test("with no id uses a shell in the project, and removes it", async () => {
  expect(
    await t.cli(["run", "--", "pwd; echo $MINE; false"], { env: { MINE: "1", SHELL: "/bin/sh" } }),
  ).toMatchObject({
    stdout: `${t.project}\n1\n`,
    code: 1,
  });
  expect((await t.client.sessions.listSessions({})).sessions).toHaveLength(1);
});

test("exits 124 on a timeout, and waits again with the request id that it names", async () => {
  const line = "until [ -e ready ]; do sleep 0.02; done; echo $((++runs))";
  // However slow the machine, it has started when the timeout passes.
  await startCommand(t, sessionId, line, { requestId: "slow" });
  const { code, stderr } = await t.cli(["run", sessionId, "--request-id=slow", "--timeout=0.1", "--", line]);
  expect([code, stderr]).toEqual([124, expect.stringContaining("still runs")]);
  writeFileSync(join(t.project, "ready"), "");
  const id = /--request-id ([\w-]+)/.exec(stderr)![1]!;
  expect(await t.cli(["run", sessionId, "--request-id", id, "--", line])).toMatchObject({
    code: 0,
    stdout: "1\n",
  });
});

test("leaves piped input unread, and says so while the command waits", async () => {
  const script = `echo piped | { troupe run ${sessionId} -- 'wc -c'; cat; }`;
  const child = spawn("bash", ["-c", script], { env: t.env });
  const stdout = child.stdout.toArray();
  expect(String(await once(child.stderr, "data"))).toContain("standard input is not passed on");
  await t.send(sessionId, "\x04");
  expect((await stdout).join("")).toMatch(/^ *0\npiped\n$/);
});

test.each([
  ["an unfinished line", "read -p 'Go on? '", 'stands at "Go on\\?"'],
  ["a full-screen program", "printf '\\e[?1049h'; read; printf '\\e[?1049l'", "shows a full-screen program"],
])("tells a person of %s, which the output leaves out", async (_what, line, advice) => {
  const person = await t.create({ command: ["troupe", "run", sessionId, "--", line] });
  await t.waitText(person, `${advice}.*troupe attach ${sessionId}`);
  await t.send(sessionId, "\r");
  expect((await t.waitExit(person)).exit?.status.value).toBe(0);
  await t.client.sessions.removeSession({ sessionId: person });
});

test("prints while the command runs, and passes Ctrl+C on", async () => {
  const { child, printed, ended } = start(sessionId, "--", "sh -c 'echo begun; exec sleep 100'");
  await printed;
  child.kill("SIGINT");
  expect(await ended).toEqual([130, "begun\n^C\n"]);
});

test("gives up at a second Ctrl+C, and says that the command was left", async () => {
  const { child, printed, ended } = start(sessionId, "--", `sh -c 'trap "" INT; echo deaf; read line'`);
  const stderr = child.stderr.toArray();
  await printed;
  child.kill("SIGINT");
  await t.waitText(sessionId, "^deaf\\n\\^C");
  child.kill("SIGINT");
  expect([(await ended)[0], (await stderr).join("")]).toEqual([
    130,
    expect.stringContaining("may still run"),
  ]);
  await t.send(sessionId, "\r");
});

test("outlasts a crash of the daemon, and prints nothing twice", async () => {
  const { printed, ended } = start(sessionId, "--", "read -sp $'begun\\n' line; echo $line");
  await printed;
  await t.restart();
  await t.send(sessionId, "ended\r");
  expect(await ended).toEqual([0, "begun\nended\n"]);
});
