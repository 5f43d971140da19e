import { readFileSync } from "node:fs";
import { join } from "node:path";
import { durationMs } from "@bufbuild/protobuf/wkt";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { RecordKind } from "../../clients/sdk/index.js";
import { startCommand } from "../support/commands.js";
import { SHELLS, startShell } from "../support/marked-shell.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe();
});
afterAll(() => t.close());

describe.each(SHELLS)("a command in %s", (name) => {
  const fish = name === "fish";
  let shell: Awaited<ReturnType<typeof startShell>>;
  beforeAll(async () => {
    shell = await startShell(t, name);
  });

  /** Runs it, and checks that it has made exactly one record. */
  async function run(command: string, more = {}) {
    const sessionId = shell.id;
    const filter = { sessionId, kind: RecordKind.COMMAND };
    const [previous] = (await t.client.ledger.listRecords({ filter, pageSize: 1 })).records;
    const result = await t.client.commands.runCommand({
      sessionId,
      command,
      timeout: { seconds: 30n },
      ...more,
    });
    expect(result.running, (await t.screen(sessionId)).join("\n")).toBe(false);
    const [record, before] = (await t.client.ledger.listRecords({ filter, pageSize: 2 })).records;
    const { exitCode, startOffset, endOffset, directory, startTime } = result;
    expect(record).toMatchObject({ text: command, exitCode, startOffset, endOffset, directory, startTime });
    expect(before?.id).toBe(previous?.id);
    return { ...result, record: record! };
  }
  const gives = async (command: string, output: string, exitCode = 0) => {
    const result = await run(command);
    expect([result.output, result.exitCode]).toEqual([output, exitCode]);
  };

  /** A parser that is left in disorder shows it at the next reserved word, a tool's or a person's. */
  async function staysUsable(after: string) {
    const loop = fish ? "for i in 1; echo $i; end" : "for i in 1; do echo $i; done";
    await gives(loop, "1\n");
    await run(after);
    expect((await shell.run(loop)).text).toBe("1\n");
  }

  test("gives its output and code, with who ran it and why, and looks as if typed", async () => {
    const result = await run("sh -c 'sleep 0.05; echo out; echo err >&2; exit 3'", {
      reason: "why",
      requestId: "r",
    });
    expect(result).toMatchObject({
      output: "out\nerr\n",
      exitCode: 3,
      directory: t.project,
      sessionEnded: false,
    });
    expect(durationMs(result.duration!)).toBeGreaterThan(0);
    expect(result.record.cause).toMatchObject({
      author: "owner",
      client: "sdk",
      reason: "why",
      requestId: "r",
    });
    await gives("printf unfinished", "unfinished");
    await gives("echo last", "last\n");
    await t.waitText(shell.id, "^last\\n\\$ ?$");
    expect((await t.screen(shell.id)).map((row) => row.trimEnd())).toEqual([
      ...["$ sh -c 'sleep 0.05; echo out; echo err >&2; exit 3'", "out", "err", "$ printf unfinished"],
      ...[expect.stringMatching(/^unfinished.?$/), "$ echo last", "last", "$"],
    ]);
    expect(await shell.run("\x1b[A")).toMatchObject({ command: "echo last", text: "last\n" });
  });

  test("keeps variables, the directory and the last status", async () => {
    await gives(`mkdir -p ${name}; cd ${name}; ${fish ? "set kept 7" : "kept=7"}; false`, "", 1);
    expect(await run(`echo ${fish ? "$status" : "$?"} $kept; cd ..`)).toMatchObject({
      output: "1 7\n",
      directory: join(t.project, name),
    });
  });

  test.each([
    ["several lines", "echo a\nfalse\n\necho b\nsh -c 'exit 4'\n", "a\nb\n", 4],
    ["a leading space", " echo hidden", "hidden\n", 0],
    ["! and ^", `echo "a!b" !! 'c!' !$HOME/ | cut -c -11`, "a!b !! c! !\n", 0],
    ["quotes and tabs", `printf '%s\\n' "it's" '"a\tb"' 'é世界🙂'`, `it's\n"a\tb"\né世界🙂\n`, 0],
    ["control characters", "printf %s 'a\x03\x04\x1b[201~\x15\x7f' | wc -c | tr -d ' '", "11\n", 0],
    ["comments", "# it's one\necho a # and another", "a\n", 0],
    ["a continued line", "echo a \\\n  b |\n  cat", "a b\n", 0],
    ["a long line of output", "printf '%0500d\\n' 7", `${"7".padStart(500, "0")}\n`, 0],
    ["a progress bar", "printf '10%%\\r\\033[32m100%%\\033[0m done\\n'", "100% done\n", 0],
    [
      "marks of its own",
      "printf '\\033]133;D;9\\007\\033]133;A\\007\\033]7770;\\037x;f9\\007a\\n'; echo b",
      "a\nb\n",
      0,
    ],
  ])("may have %s", (_, command, output, code) => gives(command, output, code));

  test("may be only a comment", async () => {
    await gives("true", "");
    await gives("# nothing", "");
  });

  test.skipIf(fish)("may have a here-document with tabs", () =>
    gives("cat <<'END'\n\ta\tb!\n\n$HOME\nEND\ncat <<-END\n\tc\n\tEND", "\ta\tb!\n\n$HOME\nc\n"),
  );

  test("may have 100 KB, in one line or in many", async () => {
    const lines = Array.from({ length: 2000 }, (_, i) => `${i}\t`.padEnd(49, "x"));
    for (const text of [lines.join(" "), lines.join("\n")]) {
      await gives(`printf %s '${text}' > big-${name}`, "");
      expect(readFileSync(join(t.project, `big-${name}`), "utf8")).toBe(text);
    }
  });

  test.each([
    'echo "unclosed',
    "echo 'unclosed\nline",
    "if true",
    "echo a |",
    "echo )",
    "echo $(date",
    "echo ${a",
    "a=(b",
    "[[ a",
    "((1",
    "}\necho '",
  ])("that does not parse is an error: %j", async (command) => {
    const { exitCode, output } = await run(command);
    expect(exitCode).toBeGreaterThan(0);
    expect(output).not.toBe("");
    await staysUsable(command);
  });

  test.each(["echo a \\", "cat <<END\nunended", "true &&", "true ||", "for a in b", "foo()", "echo a; !"])(
    "that stops short never hangs: %j",
    async (command) => {
      await run(command);
      await staysUsable(command);
    },
  );

  test.skipIf(fish)("leaves history expansion on for people", async () => {
    await gives("echo again", "again\n");
    expect((await shell.run("!!")).text).toContain("again\n");
  });

  test("that is interrupted runs none of its later lines", async () => {
    const sessionId = shell.id;
    const command = "sh -c 'echo begun; exec sleep 100'\necho never";
    const { startOffset } = await startCommand(t, sessionId, command);
    await t.waitOutput(sessionId, "begun\\n", startOffset);
    expect(await t.client.commands.interruptCommand({ sessionId, startOffset })).toMatchObject({
      interrupted: true,
    });
    const result = await t.client.commands.waitCommand({ sessionId, startOffset });
    expect(result).toMatchObject({ running: false, exitCode: 130 });
    expect(result.output).not.toContain("never");
    expect(await t.client.commands.interruptCommand({ sessionId, startOffset })).toMatchObject({
      interrupted: false,
    });
  });

  test.skipIf(fish)("may send the shell's errors and output to files, and back", async () => {
    const file = join(t.project, `${name}.errors`);
    await gives(`exec 2>${file}`, "");
    await gives("echo out; echo hidden >&2; (exit 3)", "out\n", 3);
    await gives("printf 'a\\n'\nprintf b", "a\nb");
    expect(await shell.run("echo typed; false")).toMatchObject({ text: "typed\n", code: 1 });
    await gives("exec >/dev/null; echo gone", "");
    await gives("echo gone; exec >/dev/tty 2>&1", "");
    await gives("echo back >&2", "back\n");
    expect(readFileSync(file, "utf8")).toContain("hidden\n");
    // Whoever printed the file would print marks.
    expect(readFileSync(file, "utf8")).not.toContain("\x1b]7770");
    await gives("exec 2> >(cat >/dev/tty)", "");
    expect((await run("echo piped; (exit 4)")).exitCode).toBe(4);
    await run("exec 2>/dev/tty");
  });

  test.skipIf(fish)("is refused after an unfinished line, also while the prompts go to a file", async () => {
    await gives("exec 2>/dev/null", "");
    await t.send(shell.id, "echo 'open\r");
    await expect(run("true")).rejects.toThrow(/unfinished|half-written/);
    expect((await shell.run("'")).text).toBe("open\n\n");
    await gives("exec 2>/dev/tty", "");
  });

  test.runIf(name === "bash").each([
    ["false; exit", "", 1],
    ["echo exit; printf more; exit 2", "exit\nmore", 2],
    ["trap 'echo cleaned >&2; exit' EXIT; exit 3", "cleaned\n", 3],
    ["sleep 987 & f() { exit 4; }; f; echo never", expect.stringMatching(/^\[1\] \d+\n$/), 4],
    ["exit() { builtin exit 6; }; echo defined", "defined\n", 0],
  ])("that ends the shell has only its own output: %s", async (command, output, exitCode) => {
    const { id: sessionId, home } = await startShell(t, name);
    const run = (line: string) => t.client.commands.runCommand({ sessionId, command: line });
    await run(": exit");
    expect((await run("type -t ex''it")).output).toBe("builtin\n");
    expect(await run(command)).toMatchObject({ output, exitCode });
    if (exitCode === 0) expect((await run("exit")).exitCode).toBe(6);
    await t.waitExit(sessionId);
    expect(readFileSync(join(home, ".bash_history"), "utf8")).toContain(command);
  });

  test("may end the shell", async () => {
    const result = await t.client.commands.runCommand({ sessionId: shell.id, command: "echo bye; exit 5" });
    expect(result).toMatchObject({ exitCode: 5, running: false, output: "bye\n" });
    await t.waitExit(shell.id);
  });
});
