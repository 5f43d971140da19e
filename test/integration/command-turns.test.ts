import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import {
  createConnectClient,
  createGrpcClient,
  ErrorReason,
  errorReason,
  RecordKind,
} from "../../clients/sdk/index.js";
import { startCommand } from "../support/commands.js";
import { expectRefusal } from "../support/errors.js";
import { makeHome, SHELLS, startShell } from "../support/marked-shell.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe();
});
afterAll(() => t.close());

const run = (sessionId: string, command: string, more = {}) =>
  t.client.commands.runCommand({ sessionId, command, ...more });
const echoes = async (id: string) => expect((await run(id, "echo ok")).output).toBe("ok\n");
const SOON = { timeout: { nanos: 100e6 } };

describe.each(SHELLS)("beside a person in %s", (name) => {
  test("a half-written line refuses a call, and stays as it is", async () => {
    const shell = await startShell(t, name);
    await t.send(shell.id, "echo hlf\x1b[D\x1b[D");
    await expectRefusal(run(shell.id, "echo tool"), "FailedPrecondition", "PROMPT_OCCUPIED");
    expect(await shell.run("a")).toMatchObject({ command: "echo half", text: "half\n" });

    await t.send(shell.id, "\x1b[A");
    await expectRefusal(run(shell.id, "echo tool"), "FailedPrecondition", "PROMPT_OCCUPIED");
    await t.send(shell.id, "\x15");
    await echoes(shell.id);

    await t.send(shell.id, "echo 'open\r");
    await expectRefusal(run(shell.id, "echo tool"), "FailedPrecondition", "PROMPT_OCCUPIED");
    expect((await shell.run("closed'")).text).toBe("open\nclosed\n");
    expect((await t.output(shell.id)).toString()).not.toContain("tool");
    expect(readdirSync(join(t.state, "handover"))).toEqual([]);
  });

  test("a program in the foreground refuses a call, and gets no byte", async () => {
    const shell = await startShell(t, name);
    await t.send(shell.id, `cat > got-${name}\r`);
    await expectRefusal(run(shell.id, "echo tool"), "FailedPrecondition", "SHELL_BUSY");
    await t.send(shell.id, "mine\r\x04");
    await echoes(shell.id);
    expect(readFileSync(join(t.project, `got-${name}`), "utf8")).toBe("mine\n");
  });

  test("keys typed during a tool's command stay the person's", async () => {
    const shell = await startShell(t, name);
    const first = await startCommand(t, shell.id, "sh -c 'echo begun; read line'");
    await t.waitOutput(shell.id, "begun\\n", first.startOffset);
    const queued = expectRefusal(run(shell.id, "echo tool"), "FailedPrecondition", "PROMPT_OCCUPIED");
    await t.send(shell.id, "\recho ahead");
    await queued;
    expect((await shell.run("")).text).toBe("ahead\n");
  });

  test("a key that races with a call lands before its line or after it, never inside", async () => {
    const shell = await startShell(t, name);
    for (let round = 0; round < 12; round++) {
      const call = run(shell.id, "echo tool").then(({ output }) => output, errorReason);
      for (let n = 0; n < round % 4; n++) await t.session(shell.id);
      await t.send(shell.id, "%");
      // While the command runs, the terminal echoes the key.
      const result = await call;
      if (result !== ErrorReason.PROMPT_OCCUPIED) expect(result).toMatch(/^(%?tool\n|tool%\n|tool\n%)$/);
      await t.waitText(shell.id, "^\\$ %\\s*$(?![^]*\\S)");
      await t.send(shell.id, "\x7f");
      await echoes(shell.id);
    }
    expect(
      (await t.screen(shell.id, { history: {} })).filter((row) => /^\$ .*%.*\w|^\$ .*\w.*%/.test(row)),
    ).toEqual([]);
  });

  test("answers to queries that nobody read are not taken for a person's line", async () => {
    const shell = await startShell(t, name);
    await run(shell.id, "printf '\\033[c\\033[6n\\033]11;?\\007'; sleep 0.1");
    await echoes(shell.id);
  });

  test.skipIf(name === "fish")(
    "a background job that resets the terminal costs no command, and no person's line",
    async () => {
      const { id } = await startShell(t, name);
      const terminal = (await run(id, "tty")).output.trim();
      const reset = async () => {
        await t.waitText(id, "^\\$.*\\s*$(?![^]*\\S)");
        execFileSync("sh", ["-c", `stty icanon echo icrnl <${terminal}`]);
      };
      await reset();
      await echoes(id);
      await t.send(id, "echo mine");
      await t.waitText(id, "mine");
      await reset();
      await expectRefusal(run(id, "echo tool"), "FailedPrecondition", "SHELL_BUSY");
      expect((await t.screen(id)).at(-1)).toMatch(/^\$ echo mine/);
    },
  );

  test("vi keys and strict options are no obstacle", async () => {
    const shell = await startShell(t, name);
    const setUp = {
      bash: "set -o vi -eua",
      zsh: "bindkey -v; setopt no_unset ksh_arrays correct_all all_export",
    };
    await run(shell.id, (setUp as Record<string, string>)[name] ?? "fish_vi_key_bindings");
    await echoes(shell.id);
    await t.send(shell.id, "\x1b0");
    await echoes(shell.id);
    expect((await run(shell.id, "env")).output).not.toMatch(/7770|^__troupe/m);
  });

  test("a call waits for the first prompt, and answers no question of a start-up file", async () => {
    const ask = `sh -c 'echo Update?; read answer; echo "[$answer]" > answer-${name}'\n`;
    const HOME = makeHome(t, { ".bashrc": ask, ".zshrc": ask, ".config/fish/config.fish": ask });
    const id = await t.create({ command: [name], env: { HOME } });
    const waiting = echoes(id);
    await t.waitText(id, "Update");
    await t.send(id, "no\r");
    await waiting;
    expect(readFileSync(join(t.project, `answer-${name}`), "utf8")).toBe("[no]\n");
  });

  test("1,000 seeded commands from four clients each give their own output and code", async () => {
    const { id } = await startShell(t, name);
    const target = { url: t.origin, token: t.ready.token };
    const clients = [
      t.client,
      createConnectClient(target),
      createGrpcClient(target),
      createGrpcClient({ socket: t.ready.socket }),
    ];
    const word = fc.string({ unit: fc.constantFrom(...'ab !#$&*;<>()`"\t\né世'), maxLength: 30 });
    const cases = fc.sample(
      fc.tuple(word, fc.nat(255), fc.constantFrom("; ", "\n"), fc.constantFrom("", "\n")),
      {
        seed: 6,
        numRuns: 1000,
      },
    );
    await run(id, name === "fish" ? "function end_with; return $argv; end" : "end_with() { return $1; }");
    await Promise.all(
      clients.map(async (client, lane) => {
        for (const [n, [text, code, between, end]] of cases.entries()) {
          if (n % clients.length !== lane) continue;
          const command = `printf %s '${n}:${text}${end}'${between}end_with ${code}`;
          const { output, exitCode } = await client.commands.runCommand({ sessionId: id, command });
          expect([output, exitCode], command).toEqual([`${n}:${text}${end}`, code]);
        }
      }),
    );
    for (const client of clients.slice(1)) client.close();
    const filter = { sessionId: id, kind: RecordKind.COMMAND, text: "printf" };
    const { records, nextPageToken } = await t.client.ledger.listRecords({ filter, pageSize: 1000 });
    expect([new Set(records.map(({ text }) => text)).size, nextPageToken]).toEqual([1000, ""]);
  }, 180_000);
});

describe("calls", () => {
  test("run in the order in which they came", async () => {
    const id = await t.shell();
    const results = await Promise.all([1, 2, 3, 4, 5].map((n) => run(id, `order+=${n}; echo $order`)));
    expect(results.map(({ output }) => output.trim())).toEqual(["1", "12", "123", "1234", "12345"]);
  });

  test("that time out say whether the command runs, and one that does not is withdrawn", async () => {
    const id = await t.shell();
    const command = "echo so far; read line; echo $line";
    const named = await startCommand(t, id, command, { requestId: "slow" });
    await t.waitOutput(id, "far\\n", named.startOffset);
    const soFar = await run(id, command, { requestId: "slow", ...SOON });
    expect([soFar.running, soFar.exitCode, soFar.output]).toEqual([true, undefined, "so far\n"]);
    await expectRefusal(run(id, "touch withdrawn", SOON), "DeadlineExceeded", "COMMAND_NOT_STARTED");
    const cancelled = t.client.commands.runCommand(
      { sessionId: id, command: "touch withdrawn" },
      { timeoutMs: 50 },
    );
    await expect(cancelled).rejects.toThrow();
    expect(await t.client.commands.waitCommand({ ...named, ...SOON })).toMatchObject({ running: true });
    await t.send(id, "on\r");
    expect(await t.client.commands.waitCommand(named)).toMatchObject({
      exitCode: 0,
      output: "so far\non\non\n",
    });
    await echoes(id);
    expect(existsSync(join(t.project, "withdrawn"))).toBe(false);
  });

  test("with one request id run once, also across a crash of the daemon", async () => {
    const id = await t.shell();
    const command = "until [ -e go ]; do sleep 0.02; done; echo $((++count))";
    const once = () => run(id, command, { requestId: "once" });
    await startCommand(t, id, command, { requestId: "once" });
    await t.restart();
    const retries = Promise.all([once(), once()]);
    writeFileSync(join(t.project, "go"), "");
    expect([...(await retries), await once()].map(({ output }) => output)).toEqual(["1\n", "1\n", "1\n"]);
    await expectRefusal(run(id, "true", { requestId: "once" }), "AlreadyExists", "REQUEST_ID_REUSED");
  });

  test("may reuse the request id of one that was refused", async () => {
    const id = await t.shell();
    await t.send(id, "x");
    await expectRefusal(run(id, "echo 1", { requestId: "again" }), "FailedPrecondition", "PROMPT_OCCUPIED");
    await t.send(id, "\x7f");
    expect((await run(id, "echo 1", { requestId: "again" })).output).toBe("1\n");
  });

  test("end when the session is stopped", async () => {
    const id = await t.shell();
    const named = await startCommand(t, id, "sleep 100");
    const queued = expectRefusal(run(id, "true"), "FailedPrecondition", "SESSION_ENDED");
    await t.client.sessions.stopSession({ sessionId: id });
    await queued;
    const { running, sessionEnded, exitCode } = await t.client.commands.waitCommand(named);
    expect([running, sessionEnded, exitCode]).toEqual([false, true, undefined]);
  });

  test("are refused by what is not a shell with marks and a line editor", async () => {
    for (const command of [["cat"], ["sh"], ["bash", "--noediting"], ["zsh", "-f", "+o", "zle"]]) {
      const id = await t.create({ command });
      await expectRefusal(run(id, "echo tool"), "FailedPrecondition", "NO_SHELL_MARKS");
      expect((await t.output(id)).toString()).not.toMatch(/tool|7770/);
    }
  });

  test("are refused for bad input", async () => {
    const id = await t.shell();
    await expectRefusal(run(id, " \n"), "InvalidArgument", "INVALID_REQUEST");
    await expectRefusal(run(id, "echo \0"), "InvalidArgument", "INVALID_REQUEST");
    await expectRefusal(run(id, "é".repeat(300_000)), "ResourceExhausted", "LIMIT_EXCEEDED");
    await expectRefusal(run(id, "true", { timeout: { seconds: -1n } }), "InvalidArgument", "INVALID_REQUEST");
    for (const startOffset of [0n, 1n, 2n ** 60n])
      await expectRefusal(
        t.client.commands.waitCommand({ sessionId: id, startOffset }),
        "NotFound",
        "NO_COMMAND_THERE",
      );
  });
});
