import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { program } from "../support/programs.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe({
    env: { CLAUDECODE: "1", TMUX: "/tmp/x,1,0", COLUMNS: "7", FIRST_API_KEY: "first-project-key" },
    files: { ".bash_profile": "echo Welcome; export FROM_LOGIN=yes PATH=$HOME/tools:/usr/bin:/bin\n" },
  });
});
afterAll(() => t.close());

async function outputOf(id: string) {
  await t.waitExit(id);
  return (await t.output(id)).toString().replaceAll("\r", "");
}

async function variables(request: Parameters<Troupe["create"]>[0]) {
  const lines = (await outputOf(await t.create({ command: ["env"], cwd: t.project, ...request }))).split(
    "\n",
  );
  return Object.fromEntries(lines.map((line) => line.split(/=(.*)/)));
}

test("a session has the user's variables and keys, and no nesting marker or token", async () => {
  const env = await variables({});
  expect(env).toMatchObject({
    FIRST_API_KEY: "first-project-key",
    TERM: "xterm-256color",
    TROUPE_HOME: t.state,
  });
  expect(Object.keys(env).filter((name) => /CLAUDECODE|TMUX|COLUMNS/.test(name))).toEqual([]);
  const given = await variables({ environment: { variables: { TROUPE_TOKEN: t.ready.token, OWN: "1" } } });
  expect([given.TROUPE_TOKEN, given.FIRST_API_KEY, given.OWN]).toEqual([undefined, undefined, "1"]);
});

test("troupe new passes on its own environment", async () => {
  const { stdout } = await t.cli(["new", "--", "printenv", "MINE", "TROUPE_SESSION"], { env: { MINE: "ñ" } });
  expect(await outputOf(stdout.trim())).toBe(`ñ\n${stdout}`);
});

test("another project gets the login environment, and nothing of the one that started the daemon", async () => {
  const path = join(t.root, "second");
  mkdirSync(path);
  await t.client.projects.openProject({ path });
  const env = await variables({ cwd: path });
  expect([env.FROM_LOGIN, env.HOME, env.FIRST_API_KEY]).toEqual(["yes", t.home, undefined]);

  await t.client.projects.openProject({
    path,
    environment: { variables: { SECOND_KEY: "second-project-key" } },
  });
  expect((await variables({ cwd: path })).SECOND_KEY).toBe("second-project-key");
  expect((await variables({})).SECOND_KEY).toBeUndefined();
});

test("a session reaches the ssh-agent under which its project was last opened", async () => {
  const path = join(t.root, "third");
  mkdirSync(path);
  const openUnderAgent = async (name: string) => {
    const SSH_AUTH_SOCK = join(t.root, name);
    const agent = spawn(program("ssh-agent"), ["-D", "-a", SSH_AUTH_SOCK], { stdio: "ignore" });
    onTestFinished(() => void agent.kill());
    await expect.poll(() => existsSync(SSH_AUTH_SOCK)).toBe(true);
    expect((await t.cli(["project", "add", path], { env: { SSH_AUTH_SOCK } })).code).toBe(0);
    return agent;
  };
  const old = await openUnderAgent("old");
  old.kill();
  await once(old, "exit");
  await openUnderAgent("new");
  expect(await outputOf(await t.create({ command: ["ssh-add", "-l"], cwd: path }))).toMatch(
    /has no identities/,
  );
});

test("a command that only the login shell's PATH has is found, and a missing one is named", async () => {
  mkdirSync(join(t.home, "tools"));
  writeFileSync(join(t.home, "tools/only-here"), "#!/bin/sh\necho found\n", { mode: 0o755 });
  expect(await outputOf(await t.create({ command: ["only-here"], cwd: t.project }))).toBe("found\n");
  const { code, stderr } = await t.cli(["new", "--", "nowhere-at-all"]);
  expect(code).toBe(1);
  expect(stderr).toContain(`"nowhere-at-all" is not on the PATH: ${t.env.PATH}:${t.home}/tools`);
});

test("a fault in config.toml refuses new sessions with its place, until it is mended", async () => {
  const running = await t.create({ command: ["cat"], cwd: t.project });
  const file = join(t.state, "config.toml");
  writeFileSync(file, '\ufeff# mine\r\nshel = "env"\r\n');
  expect(await t.cli(["new"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`${file}:2: shel is`),
  });
  await t.send(running, "alive");
  await t.waitText(running, "alive");
  writeFileSync(file, '\ufeffshell = ["echo", "mended"]\r\n');
  expect(await outputOf((await t.cli(["new"])).stdout.trim())).toBe("mended\n");
});
