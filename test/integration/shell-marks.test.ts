import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { MarkKind } from "../../clients/sdk/index.js";
import { driveShell, makeHome, marksOf, SHELLS, startShell } from "../support/marked-shell.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

const { PROMPT, COMMAND, OUTPUT, FINISHED } = MarkKind;
const RC: Record<string, string> = { bash: ".bashrc", zsh: ".zshrc", fish: ".config/fish/config.fish" };
const paste = (text: string) => `\x1b[200~${text}\x1b[201~`;

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe();
});
afterAll(() => t.close());

describe.each(SHELLS)("%s", (name) => {
  test("marks each step once, with the line, the exit code and the directory", async () => {
    const folder = join(t.project, `${name} ñ;%41\x07`);
    mkdirSync(folder);
    const shell = await startShell(t, name);
    expect(marksOf(shell.startUp)).toMatchObject([{ kind: PROMPT, directory: t.project }, { kind: COMMAND }]);
    expect(await t.screen(shell.id)).toEqual([expect.stringMatching(/^\$ ?$/)]);

    // A resize and Ctrl+L each redraw the prompt.
    await t.client.sessions.resizeSession({ sessionId: shell.id, cols: 70, rows: 20 });
    const line = `cd ${name}*; sh -c 'printf "🌵 %s" "a;b"; exit 7'`;
    expect(await shell.run(`\x0c${line}`)).toMatchObject({ command: line, code: 7, text: "🌵 a;b" });
    expect(marksOf(await t.events(shell.id)).slice(2)).toMatchObject([
      { kind: OUTPUT },
      { kind: FINISHED },
      { kind: PROMPT, directory: folder },
      { kind: COMMAND },
    ]);
    await expect
      .poll(() => t.session(shell.id))
      .toMatchObject({ lastCommand: line, currentDirectory: folder });
    expect(marksOf((await shell.run("", 0)).events).map((mark) => mark.kind)).toEqual([PROMPT, COMMAND]);
  });

  test("reports recalled, long and multi-line commands whole, and an interrupt's code", async () => {
    const shell = await startShell(t, name);
    await shell.run("echo one");
    await shell.run("echo two");
    expect(await shell.run("\x1b[A\x1b[A")).toMatchObject({ command: "echo one", text: "one\n" });
    expect(await shell.run("echo 'a\rb'")).toMatchObject({ command: "echo 'a\nb'", text: "a\nb\n" });
    const long = `true ${"x".repeat(20_000)}`;
    expect((await shell.run(paste(long))).command).toBe(long);

    const since = await t.send(shell.id, "sh -c 'echo asleep$0; exec sleep 600' 1\r");
    await t.waitOutput(shell.id, "asleep1", since);
    expect(marksOf(await shell.prompt(await t.send(shell.id, "\x03")))[0]).toMatchObject({ exitCode: 130 });
  });

  test("keeps the secret from programs and files, and takes no mark from a program", async () => {
    const first = name === "fish" ? "" : "set -a; export PS1='$ ' PROMPT_EOL_MARK=";
    const shell = await startShell(t, name, { [RC[name]!]: `${first}\nenv >~/rc-env` });
    await shell.run("true");
    const environments = (await shell.run("env")).text + readFileSync(join(shell.home, "rc-env"), "utf8");
    expect(environments).toContain("TROUPE_SESSION=");
    expect(environments).not.toMatch(/TROUPE_BOOT|\x1f|ZDOTDIR/);
    await shell.run(`printf %s "$__troupe_token" >~/token`);
    const secret = /\x1f([\w-]{16});/.exec(readFileSync(join(shell.home, "token"), "utf8"))![1]!;
    expect(t.filesHolding(secret)).toEqual([]);

    const token = "\\033]7770;\\037AAAAAAAAAAAAAAAA;";
    const forged = await shell.run(`printf '${token}f9${token}\\007\\033]133;D;9\\007'`);
    expect(marksOf(forged.events).map((mark) => mark.exitCode ?? mark.kind)).toEqual([
      OUTPUT,
      0,
      PROMPT,
      COMMAND,
    ]);
  });

  test("gives no text for a line that stays out of the history", async () => {
    const rc = { bash: "HISTCONTROL=ignoreboth", zsh: "setopt hist_ignore_space hist_ignore_dups", fish: "" }[
      name
    ]!;
    const shell = await startShell(t, name, { [RC[name]!]: rc });
    await shell.run("echo seen");
    expect((await shell.run("echo seen")).command).toBe("echo seen");
    expect((await shell.run("\x1b[A")).command).toBe("echo seen");
    expect(await shell.run(" echo unseen")).toMatchObject({ command: "", code: 0, text: "unseen\n" });
    expect((await t.session(shell.id)).lastCommand).toBe("echo seen");
  });

  test("switches off the mouse and focus modes of a killed program", async () => {
    const shell = await startShell(t, name);
    await shell.run(`sh -c 'printf "\\033[?1003h\\033[?1006h\\033[?1004h"; kill -9 $$'`);
    const ask = `sh -c 'stty raw -echo; printf "\\033[?1003\\$p\\033[?1006\\$p\\033[?1004\\$p"; head -c 33 | tr -d "\\033"; stty sane'`;
    expect((await shell.run(ask)).text).toBe("[?1003;2$y[?1006;2$y[?1004;2$y");
  });

  test("shows a start-up file's question, and takes its answer", async () => {
    const home = makeHome(t, { [RC[name]!]: "printf 'Update? '; head -n 1 >~/answer" });
    const id = await t.create({ command: [name], env: { HOME: home } });
    await t.waitText(id, "Update\\?");
    await t.send(id, "clear\r");
    await driveShell(t, id).prompt();
    expect(readFileSync(join(home, "answer"), "utf8")).toBe("clear\n");
    expect((await t.screen(id))[0]).toBe("Update? clear");
  });
});

test.each([
  ["bash", 'set -u\nPROMPT_COMMAND=\'hook a\'\nhook() { echo "$1$?" >>~/log; PS1="$ "; }', "a0 a3 a0"],
  [
    "bash",
    // Before 5.1, bash runs only the first element.
    'set -u\nhook() { echo "$1$?" >>~/log; PS1="$ "; }\nPROMPT_COMMAND=("hook a" "hook b")',
    /^a0 b0 a3 b3 a0 b0$|^a0 a3 a0$/,
  ],
  [
    "zsh",
    'set -u\nsetopt ksh_arrays\nprecmd() { echo "a$?" >>~/log; }\nhook() { echo "b$?" >>~/log; PS1="$ "; }\nprecmd_functions=(hook)',
    "a0 b0 a3 b3 a0 b0",
  ],
  [
    "fish",
    "set fish_greeting\nfunction fish_prompt; echo '$ '; end\nfunction a -e fish_postexec; echo a$status >>~/log; end",
    "a3 a0",
  ],
])("the user's hooks in %s run once and see the true status, as we do (%#)", async (name, rc, log) => {
  const shell = await startShell(t, name, { [RC[name]!]: rc });
  expect(await t.screen(shell.id)).toEqual([expect.stringMatching(/^\$ ?$/)]);
  expect((await shell.run("sh -c 'exit 3'")).code).toBe(3);
  expect((await shell.run("true")).code).toBe(0);
  const seen = readFileSync(join(shell.home, "log"), "utf8").trim().replaceAll("\n", " ");
  expect(seen).toMatch(typeof log === "string" ? new RegExp(`^${log}$`) : log);
});

test.each([
  ["bash", "PS1='$? $ '"],
  ["zsh", "PS1='%? $ '"],
  ["fish", "function fish_prompt; echo $status '$ '; end"],
])("a prompt in %s shows the true status, also one that is set at the prompt", async (name, line) => {
  const shell = await startShell(t, name);
  await shell.run(line);
  await shell.run("sh -c 'exit 3'");
  expect((await t.screen(shell.id)).at(-1)).toMatch(/^3 \$ ?$/);
});

test.each([
  ["bash", 'PROMPT_COMMAND="echo noise;$PROMPT_COMMAND"'],
  ["zsh", "noise() { echo noise; }; precmd_functions=(noise); preexec_functions+=(noise)"],
])("what a hook added at %s's prompt prints is no part of a command's output", async (name, line) => {
  const shell = await startShell(t, name);
  await shell.run(line);
  expect(await shell.run("echo a; false")).toMatchObject({ text: "a\n", code: 1 });
  expect((await t.screen(shell.id)).slice(-3, -1)).toEqual(["a", "noise"]);
});

test.each(["bash", "zsh"])("set -x in %s shows nothing of ours", async (name) => {
  const shell = await startShell(t, name);
  await shell.run("set -x");
  expect((await shell.run("false")).code).toBe(1);
  expect((await t.output(shell.id)).toString()).not.toMatch(/__troupe|7770/);
});

test.each([
  ["bash", "rc"],
  ["bash -l", "profile"],
  ["bash --norc", ""],
  ["bash --noprofile --login", ""],
  ["zsh", "env rc"],
  ["zsh -l", "env profile rc login"],
  ["zsh -f", ""],
  ["fish -l", "rc"],
  ["fish --no-config", ""],
])("%s reads the files that it always does: %j", async (command, read) => {
  const note = (word: string) => `printf '${word} ' >>~/read\n`;
  const files = {
    ...Object.fromEntries(Object.values(RC).map((file) => [file, note("rc")])),
    ...{
      ".profile": note("profile"),
      ".zprofile": note("profile"),
      ".zshenv": note("env"),
      ".zlogin": note("login"),
    },
  };
  const shell = await startShell(t, command, { ...files, read: "" });
  expect(await shell.run("cat ~/read")).toMatchObject({ text: read && `${read} `, code: 0 });
});

test("bash -l is left in its usual mode, with its usual history", async () => {
  const shell = await startShell(t, "bash -l", {}, () => ({ ENV: "mine" }));
  const { text } = await shell.run("[[ -o posix ]] || echo $ENV $HISTFILE");
  expect(text).toBe(`mine ${shell.home}/.bash_history\n`);
});

test.each(["the environment", ".zshenv"])(
  "a ZDOTDIR from %s and zsh's history stay the user's",
  async (from) => {
    const files = {
      ".zshenv": "export ZDOTDIR=~/z",
      "z/.zshrc": "HISTFILE=$ZDOTDIR/history SAVEHIST=9; setopt inc_append_history",
    };
    const shell = await startShell(t, "zsh", files, (home) =>
      from === ".zshenv" ? {} : { ZDOTDIR: `${home}/z` },
    );
    expect((await shell.run("printenv ZDOTDIR")).text).toBe(`${shell.home}/z\n`);
    expect(readFileSync(join(shell.home, "z/history"), "utf8")).toBe("printenv ZDOTDIR\n");
    expect(readdirSync(new URL("../../dist/shell/zsh", import.meta.url))).toEqual([".zshenv"]);
  },
);

test("another shell works, without marks", async () => {
  const id = await t.shell({ command: ["sh"], env: { PS1: "$ " } });
  await t.send(id, "echo $((6 * 7))\r");
  await t.waitText(id, "42$");
  expect(marksOf(await t.events(id))).toEqual([]);
  expect((await t.session(id)).lastCommand).toBe("");
});
