import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { readOutput } from "../support/commands.js";
import { expectRefusal } from "../support/errors.js";
import { program } from "../support/programs.js";
import { CLI, startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
let sessionId: string;
beforeAll(async () => {
  t = await startTroupe();
  sessionId = await t.shell();
});
afterAll(() => t.close());

const run = (command: string, more = {}) => t.client.commands.runCommand({ sessionId, command, ...more });
const count = (last: number) => Array.from({ length: last }, (_, n) => `${n + 1}\n`).join("");

describe("output", () => {
  test("is read at the size that it was printed at, whatever the size is now", async () => {
    const sessionId = await t.shell({ cols: 200 });
    const resize = (cols: number) => t.client.sessions.resizeSession({ sessionId, cols, rows: 40 });
    await resize(20);
    // At 20 columns the digits take two rows, and at more the cursor goes up to the line before them.
    const request = { sessionId, command: String.raw`printf 'top\n%030d\n\e[2AX\n\n' 0`, requestId: "sized" };
    const { output, startOffset, endOffset } = await t.client.commands.runCommand(request);
    expect(output).toMatch(/^top\nX0{29}\n/);
    await resize(100);
    const read = async () => [
      (await readOutput(t, { sessionId, startOffset, endOffset })).text,
      (await t.client.commands.waitCommand({ sessionId, startOffset })).output,
    ];
    expect([...(await read()), (await t.client.commands.runCommand(request)).output]).toEqual(
      Array(3).fill(output),
    );
    await t.client.sessions.stopSession({ sessionId });
    expect(await read()).toEqual([output, output]);
    await t.client.sessions.removeSession({ sessionId });
  });

  test("is there as bytes too, and can be read again from its range", async () => {
    const result = await run("printf '\\033[1mx\\377\\ry\\n'", { raw: true });
    const bytes = Buffer.from("\x1b[1mx\xff\ry\r\n", "latin1");
    expect([Buffer.from(result.rawOutput), result.output]).toEqual([bytes, ""]);
    const { startOffset, endOffset } = result;
    expect((await readOutput(t, { sessionId, startOffset, endOffset })).text).toBe("y\n");
    const inner = { sessionId, startOffset: startOffset + 1n, endOffset: endOffset - 2n, raw: true };
    expect((await readOutput(t, inner)).raw).toEqual(bytes.subarray(1, -2));
    expect((await readOutput(t, { sessionId, startOffset, endOffset: startOffset })).text).toBe("");
    await expectRefusal(
      readOutput(t, { sessionId, startOffset: 9n, endOffset: 8n }),
      "InvalidArgument",
      "INVALID_REQUEST",
    );
    await expectRefusal(
      readOutput(t, { sessionId, startOffset: 2n ** 50n }),
      "OutOfRange",
      "OFFSET_OUT_OF_RANGE",
    );
  });

  test("past the limit is its head and tail, with the range that holds the rest", async () => {
    const { output, omitted } = await run("seq 30000", { maxOutputBytes: 10_000 });
    const { startOffset, endOffset, headBytes, bytes } = omitted!;
    const notice = `[${bytes} bytes left out, at offsets ${startOffset} to ${endOffset}]\n`;
    expect(output.indexOf(notice)).toBe(headBytes);
    expect(output.length - notice.length).toSatisfy((size: number) => size > 9000 && size <= 10_000);
    const rest = await readOutput(t, { sessionId, startOffset, endOffset });
    expect(output.replace(notice, rest.text)).toBe(count(30_000));
  });

  test("may have 100 MB", async () => {
    const { output, omitted, exitCode } = await run(`yes ${"x".repeat(99)} | head -n 1000000; echo end`);
    const kept = output.replace(/^\[.*\n/m, "");
    expect([exitCode, BigInt(kept.length) + omitted!.bytes]).toEqual([0, 100_000_004n]);
    expect(kept.replaceAll(`${"x".repeat(99)}\n`, "")).toBe("end\n");
  }, 180_000);

  test("that has expired is said to be, and the reader still gets the command's own end", async () => {
    const small = await startTroupe({ config: "[journal]\nsession_mb = 2\n" });
    try {
      const sessionId = await small.shell();
      const { commands } = small.client;
      const flood = "head -c 30000000 /dev/zero | tr '\\0' x";
      const stream = commands
        .streamCommand({ sessionId, command: `${flood}; false` })
        [Symbol.asyncIterator]();
      const { startOffset } = (await stream.next()).value.kind.value;
      await commands.runCommand({ sessionId, command: flood });
      let last: any;
      for (let next = await stream.next(); !next.done; next = await stream.next()) last = next.value.kind;
      expect(last).toMatchObject({ case: "result", value: { exitCode: 1, outputExpired: true } });
      const again = await readOutput(small, { sessionId, startOffset, endOffset: last.value.endOffset });
      expect([again.text, again.expired]).toEqual(["", last.value.endOffset - startOffset]);
    } finally {
      await small.close();
    }
  }, 180_000);
});

describe("troupe run", () => {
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
    expect([stdout === count(400_000), code]).toEqual([true, 7]);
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
    const { code, stderr } = await t.cli(["run", sessionId, "--timeout", "1", "--", line]);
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

  test("prints while the command runs, and passes Ctrl+C on", async () => {
    const { child, printed, ended } = start(sessionId, "--", "echo begun; sleep 100");
    await printed;
    child.kill("SIGINT");
    expect(await ended).toEqual([130, "begun\n^C\n"]);
  });

  test("outlasts a crash of the daemon, and prints nothing twice", async () => {
    const { printed, ended } = start(sessionId, "--", "echo begun; read -s line; echo $line");
    await printed;
    await t.restart();
    await t.send(sessionId, "ended\r");
    expect(await ended).toEqual([0, "begun\nended\n"]);
  });
});
