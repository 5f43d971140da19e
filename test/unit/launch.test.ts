import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import which from "which";
import { createLauncher, type LaunchRequest } from "../../daemon/profiles/launch.js";
import { captureLoginEnvironment, SYSTEM_PATH } from "../../daemon/profiles/login-environment.js";
import { errorMessage, errorReason } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { ClearScope } from "../../proto/gen/troupe/v1/event_pb.js";
import { Profile } from "../../proto/gen/troupe/v1/session_pb.js";
import { findHome } from "../../proto/home.js";

let home: string;
let launcher: ReturnType<typeof createLauncher>;

function put(name: string, content = "#!/bin/sh\n", mode = 0o755) {
  const file = join(home, name);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content, { mode });
  return file;
}

beforeEach(() => {
  // A login shell has five seconds to answer, which a busy machine could miss.
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  home = realpathSync(mkdtempSync(join(tmpdir(), "troupe-launch-")));
  const env = {
    HOME: home,
    SHELL: "/bin/bash",
    TROUPE_HOME: join(home, "state"),
    XDG_CONFIG_HOME: "",
    ZDOTDIR: "",
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  // No agent that is installed on this machine is ever found.
  put(".bash_profile", "PATH=$HOME/login-bin\n");
  launcher = createLauncher({ home: findHome(), shellScripts: "/scripts" });
});
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
  rmSync(home, { recursive: true });
});

const plan = async (request: Partial<LaunchRequest>) =>
  (
    await launcher.plan({
      sessionId: "id",
      profile: Profile.TERMINAL,
      provider: "",
      prompt: "",
      command: [],
      cwd: home,
      environment: { PATH: join(home, "bin") },
      env: {},
      ...request,
    })
  ).launch;
const refused = (request: Partial<LaunchRequest>) =>
  plan(request).then(
    () => "accepted",
    (error) => `${ErrorReason[errorReason(error)]}: ${errorMessage(error).replaceAll(home, "~")}`,
  );

describe("the environment", () => {
  test("loses nesting markers and Troupe's tokens, and keeps the user's variables", async () => {
    const kept = {
      PATH: "/bin",
      ANTHROPIC_API_KEY: "k",
      CLAUDE_CODE_USE_BEDROCK: "1",
      TMUX_TMPDIR: "/t",
      LANG: "de_DE",
    };
    const gone = "CLAUDECODE TMUX TMUX_PANE STY COLUMNS LINES TERM_PROGRAM KITTY_PID TROUPE_TOKEN TROUPE_URL";
    const environment = {
      ...kept,
      ...Object.fromEntries(
        `${gone} TERM PWD TROUPE_SESSION TROUPE_HOME`.split(" ").map((name) => [name, "x"]),
      ),
    };
    expect((await plan({ command: ["/bin/sh"], environment, env: { EXTRA: "1" } })).env).toEqual({
      ...kept,
      EXTRA: "1",
      TERM: "xterm-256color",
      COLORTERM: "truecolor",
      PWD: home,
      TROUPE_SESSION: "id",
      TROUPE_HOME: join(home, "state"),
    });
  });

  test("gets a UTF-8 locale and a PATH if it has none", async () => {
    const { env } = await plan({ command: ["sh"], environment: {} });
    expect(env).toMatchObject({ LANG: expect.stringMatching(/\.UTF-8$/), PATH: SYSTEM_PATH });
  });

  test("is otherwise the login's, captured once, with nothing of the daemon's", async () => {
    vi.stubEnv("PROJECT_KEY", "leak");
    put(".bash_profile", "echo ran >>~/runs; printf '{banner'; read -p 'Update? ' x; export MINE=$'a\\nñ'");
    const ask = () => plan({ command: ["/bin/sh"], environment: undefined });
    for (const { env } of await Promise.all([ask(), ask()])) {
      expect(env.MINE).toBe("a\nñ");
      expect(Object.keys(env).filter((name) => /PROJECT_KEY|PROBE/.test(name))).toEqual([]);
    }
    expect(readFileSync(join(home, "runs"), "utf8")).toBe("ran\n");
  });

  test.each([
    ["zsh", ".zshrc", "export MINE=1"],
    ["fish", ".config/fish/config.fish", "set -gx MINE 1"],
    ["sh", ".profile", "export MINE=1"],
  ])("of a login is read from %s too", async (shell, file, content) => {
    vi.stubEnv("SHELL", which.sync(shell));
    put(file, content);
    // Otherwise fish would start to build its completions in the background.
    put(".local/share/fish/generated_completions/none", "");
    expect((await captureLoginEnvironment()).MINE).toBe("1");
  });

  test("of a login survives files that replace an interactive shell, or that hang", async () => {
    put(".bash_profile", "export MINE=1; case $- in *i*) exec false;; esac");
    expect((await captureLoginEnvironment()).MINE).toBe("1");
    put(".bash_profile", "until read answer; do sleep 1; done");
    vi.useRealTimers();
    expect(await captureLoginEnvironment(100)).toMatchObject({ HOME: home, PATH: SYSTEM_PATH });
  });
});

describe("the executable", () => {
  test("is found on the PATH, from the directory, and on the login's PATH", async () => {
    const [onPath, local, atLogin] = [put("bin/a"), put("sub/b"), put("login-bin/c")];
    expect(await plan({ command: ["a", "$x", ""] })).toMatchObject({ file: onPath, args: ["$x", ""] });
    expect((await plan({ command: ["sub/b"] })).file).toBe(local);
    expect((await plan({ command: ["b"], environment: { PATH: "sub" } })).file).toBe(local);
    expect(await plan({ command: ["c"] })).toMatchObject({
      file: atLogin,
      env: { PATH: `${home}/bin:${home}/login-bin` },
    });
  });

  test.each([
    [["nope"], 'COMMAND_NOT_FOUND: The command "nope" is not on the PATH: ~/bin:~/login-bin'],
    [["./nope"], "COMMAND_NOT_FOUND: The command ~/nope does not exist."],
    [["./bin"], "COMMAND_NOT_FOUND: ~/bin is a directory"],
    [["plain"], "COMMAND_NOT_FOUND: ~/bin/plain is not executable"],
    [
      ["orphan"],
      "~/bin/orphan needs the interpreter that its #! line names. The command /no/python does not",
    ],
    [["via-env"], 'names. The command "no-python" is not on the PATH'],
    [["dos"], "~/bin/dos has Windows line endings"],
    [[""], "INVALID_REQUEST: The command's name is empty."],
    [["/bin/sh", "a\0b"], "INVALID_REQUEST: Argument 1 holds a NUL character."],
    [["/bin/sh", "ñ".repeat(65_536)], "LIMIT_EXCEEDED: Argument 1 has 131072 bytes; the limit is 131071."],
    [["/bin/sh", ...Array(200_000).fill("")], "LIMIT_EXCEEDED: The arguments and the environment"],
  ])("that cannot start is refused with the cause (%#)", async (command, message) => {
    put("bin/plain", "", 0o644);
    put("bin/orphan", "#! /no/python -u\n");
    put("bin/via-env", "#!/usr/bin/env no-python\n");
    put("bin/dos", "#!/bin/sh\r\n");
    expect(await refused({ command })).toContain(message);
  });

  test("is refused a malformed variable, whose value stays out of the message", async () => {
    expect(await refused({ env: { "KEY=secret": "" } })).toBe(
      'INVALID_REQUEST: "KEY=" cannot be the name of a variable.',
    );
    expect(await refused({ env: { KEY: "secret\0" } })).toBe(
      'INVALID_REQUEST: The variable "KEY" holds a NUL character.',
    );
  });

  test("is the configured shell, else the environment's, and edits apply at once", async () => {
    const environment = { SHELL: put("bin/ksh") };
    expect((await plan({ environment })).file).toBe(environment.SHELL);
    put("state/config.toml", 'shell = ["/bin/sh", "-l"]');
    expect(await plan({ environment })).toMatchObject({ file: "/bin/sh", args: ["-l"], markSecret: "" });
  });

  test.each([
    ...["bash", "bash -il", "bash --norc -o vi", "bash --rcfile x", "zsh -f", "zsh-5.9 -l", "fish -C x"].map(
      (line) => [line, true] as const,
    ),
    ...[
      "bash -c x",
      "bash -lc x",
      "bash x.sh",
      "bash --version",
      "bash --posix",
      "zsh -ic x",
      "zsh -o norcs",
      "fish x",
      "dash",
    ].map((line) => [line, false] as const),
  ])("%s gets marks: %s", async (line, marked) => {
    const command = line.split(" ");
    put(`bin/${command[0]}`);
    const { markSecret, args } = await plan({ command });
    expect(markSecret !== "").toBe(marked);
    if (marked) expect(args.join()).not.toContain(markSecret);
    else expect(args).toEqual(command.slice(1));
  });
});

describe("an agent", () => {
  const profile = Profile.AGENT;
  const prompt = "-x $& {} $(y)";

  test.each([
    ["", ["--session-id", expect.any(String), "--", prompt]],
    ["codex", ["--no-daemon", "--", prompt]],
    ["gemini", ["--session-id", expect.any(String), `--prompt-interactive=${prompt}`]],
  ])("of provider %j takes its first prompt as an argument", async (provider, args) => {
    const file = put(`bin/${provider || "claude"}`);
    const agent = { clear: ClearScope.SCROLLBACK, firstPaste: "" };
    expect(await plan({ profile, provider, prompt })).toMatchObject({ file, args, agent, markSecret: "" });
    expect(await plan({ profile, command: [file], prompt })).toMatchObject({ file, args, agent });
  });

  test("of the user's own provider takes it as a paste, and a built-in one can be changed", async () => {
    const file = put("bin/wrap");
    put(
      "state/config.toml",
      '[providers.mine]\ncommand = "wrap"\nargs = ["a"]\n[providers.codex]\ncommand = "wrap"\nargs = ["b"]\nclear = "none"',
    );
    expect(await plan({ profile, provider: "mine", prompt })).toMatchObject({
      file,
      args: ["a"],
      agent: { clear: ClearScope.ALL, firstPaste: prompt },
    });
    expect(await plan({ profile, provider: "codex" })).toMatchObject({
      args: ["b", "--no-daemon"],
      agent: { clear: ClearScope.UNSPECIFIED },
    });
  });

  test("is refused if its provider is unknown or not installed, or the profile is wrong", async () => {
    expect(await refused({ profile, provider: "constructor" })).toMatch(
      /^PROVIDER_NOT_FOUND: .*claude, codex, gemini/,
    );
    expect(await refused({ profile, provider: "codex" })).toContain("npm install -g @openai/codex");
    expect(await refused({ prompt })).toMatch(/^INVALID_REQUEST: .*agent profile/);
    expect(await refused({ profile: 99 as Profile })).toMatch(/^INVALID_REQUEST/);
  });
});
