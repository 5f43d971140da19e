import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createConnectClient, SessionState } from "../../clients/sdk/index.js";
import { findHome } from "../../proto/home.js";
import { makeCertificate } from "../support/certificate.js";
import { isRunning } from "../support/processes.js";
import { holdPort } from "../support/servers.js";
import { Troupe, type TroupeOptions } from "../support/troupe.js";

const ANY_PORT = "[server]\nport = 0\n";

/** A user with no daemon. */
function user(options: TroupeOptions = {}) {
  const t = new Troupe({ config: ANY_PORT, ...options });
  onTestFinished(() => t.close());
  return t;
}

const fragment = (link: string) => new URLSearchParams(new URL(link.trim()).hash.slice(1));

test("commands that start at once start one daemon", async () => {
  const t = user();
  const results = await Promise.all([1, 2, 3, 4].map(() => t.cli(["new", "cat"])));
  expect(results.map(({ code, stderr }) => ({ code, stderr }))).toEqual(
    Array(4).fill({ code: 0, stderr: "" }),
  );
  const { sessions } = await t.client.sessions.listSessions({});
  expect(sessions.map(({ id }) => `${id}\n`).sort()).toEqual(results.map(({ stdout }) => stdout).sort());
  expect(readFileSync(join(t.state, "logs/daemon.log"), "utf8").match(/daemon started/g)).toHaveLength(1);
});

test("a background daemon registers no project, and holds nothing of its starter", async () => {
  const t = user();
  writeFileSync(join(t.project, "preload.cjs"), "");
  const env = { TROUPE_HOME: "../state", NODE_OPTIONS: "--require ./preload.cjs" };
  expect(await t.cli(["ls", "--json"], { env })).toMatchObject({
    stdout: '{"sessions":[]}\n',
  });
  expect((await t.client.projects.listProjects({})).projects).toEqual([]);
  const { pid, socket } = await t.client.daemon.getDaemon({});
  expect(socket).toBe(findHome(t.env).socket);
  if (process.platform === "linux") expect(readlinkSync(`/proc/${pid}/cwd`)).toBe("/");
});

test("a daemon that a session started outlives that session", async () => {
  const t = await user().start();
  const id = await t.script("mkfifo go; echo ready; cat go; troupe ls; touch listed; cat");
  await t.waitText(id, "ready");
  await t.kill();
  writeFileSync(join(t.project, "go"), "");
  await expect.poll(() => existsSync(join(t.project, "listed"))).toBe(true);
  const { pid } = await t.client.daemon.getDaemon({});
  await t.client.sessions.stopSession({ sessionId: id });
  expect((await t.client.daemon.getDaemon({})).pid).toBe(pid);
});

test("with no TROUPE_HOME, XDG_RUNTIME_DIR does not choose the daemon", async () => {
  const t = user({ env: { TROUPE_HOME: undefined }, files: { ".config/troupe/config.toml": ANY_PORT } });
  const { stdout: id } = await t.cli(["new", "cat"], { env: { XDG_RUNTIME_DIR: t.root } });
  expect(id).toMatch(/^\w+\n$/);
  expect((await t.cli(["ls", "--quiet"])).stdout).toBe(id);
});

test("a state path that is too long for a socket works", async () => {
  const t = user();
  const env = { TROUPE_HOME: join(t.root, "long".repeat(40)) };
  mkdirSync(env.TROUPE_HOME);
  writeFileSync(join(env.TROUPE_HOME, "config.toml"), ANY_PORT);
  onTestFinished(async () => expect((await t.cli(["shutdown"], { env })).code).toBe(0));
  const id = (await t.cli(["new", "echo", "hello"], { env })).stdout.trim();
  expect(await t.cli(["output", id, "--follow"], { env })).toMatchObject({ code: 0, stdout: "hello\r\n" });
});

test("a start that fails says why, in the foreground and in the background", async () => {
  const t = user();
  const { port } = await holdPort();
  const fails = (cause: string) => ({ code: 1, stdout: "", stderr: expect.stringContaining(cause) });
  expect(await t.cli(["serve", "--port", `${port}`])).toMatchObject(fails(`port ${port} is in use`));
  writeFileSync(join(t.state, "config.toml"), `[server]\nport = ${port}\n`);
  for (const result of await Promise.all([t.cli(["ls"]), t.cli(["ls"])])) {
    expect(result).toMatchObject(fails(`port ${port} is in use`));
  }
  writeFileSync(join(t.state, "config.toml"), "[server]\nprot = 1\n");
  expect(await t.cli(["ls"])).toMatchObject(fails("config.toml:2"));
});

test("serve prints one line, refuses a second, and leaves sessions running on a signal", async () => {
  const t = await user().start();
  expect(Object.keys(t.ready)).toEqual(["url", "address", "socket", "token", "pid"]);
  expect(t.ready.address).toMatch(/^127\.0\.0\.1:\d+$/);
  expect(await t.cli(["serve"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("already running"),
  });
  const id = await t.script("cat");
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    await t.restart(signal);
    expect((await t.session(id)).state).toBe(SessionState.RUNNING);
  }
});

test("the CLI and both clients reach a daemon that serves TLS", async () => {
  const t = user({ serve: ["--tls-cert", "cert.pem", "--tls-key", "key.pem"] });
  const { cert } = makeCertificate(t.project);
  await t.start();
  const env = { TROUPE_URL: t.origin, TROUPE_TOKEN: t.ready.token };
  expect(await t.cli(["ls"], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("certificate"),
  });

  const trusting = { ...t.env, ...env, NODE_EXTRA_CA_CERTS: cert };
  expect(await t.cli(["ls"], { env: trusting })).toMatchObject({ code: 0, stderr: "" });
  const script = `
    import { createConnectClient, createGrpcClient } from "${new URL("../../dist/sdk.js", import.meta.url)}";
    for (const client of [createConnectClient(), createGrpcClient()]) console.log((await client.daemon.getDaemon({})).pid);`;
  const ran = spawnSync(process.execPath, ["--input-type=module", "-e", script], {
    env: trusting,
    encoding: "utf8",
  });
  expect(ran.stdout, ran.stderr).toBe(`${t.ready.pid}\n`.repeat(2));
});

test("shutdown ends everything, with a daemon, with a host alone, and with neither", async () => {
  const t = user();
  for (const daemonAlive of [true, false]) {
    await t.start();
    const session = await t.session(await t.script("cat"));
    const { pid, hostPid } = await t.client.daemon.getDaemon({});
    if (!daemonAlive) await t.kill();
    expect(await t.cli(["shutdown"])).toMatchObject({ code: 0, stderr: "" });
    expect([pid, hostPid, session.pid].filter(isRunning)).toEqual([]);
  }
  expect(await t.cli(["shutdown"])).toMatchObject({ code: 0, stderr: "troupe: nothing is running\n" });
});

test("shutdown works from inside a session", async () => {
  const t = await user().start();
  await t.script("troupe shutdown; cat");
  await expect.poll(() => isRunning(t.ready.pid)).toBe(false);
});

test("an address where no daemon answers fails at once, and starts none", async () => {
  const t = await user().start();
  await t.kill();
  const env = { TROUPE_URL: t.origin, TROUPE_TOKEN: t.ready.token };
  const { code, stderr } = await t.cli(["output", "abc", "--follow"], { env });
  expect({ code, stderr }).toEqual({
    code: 1,
    stderr: expect.stringContaining(`cannot reach the daemon at ${t.origin}`),
  });
});

test.runIf(process.platform === "linux")(
  "troupe prints one link and opens another, if there is a display",
  async () => {
    const t = user();
    const cwd = join(t.project, "src");
    mkdirSync(cwd);
    const opened = join(t.root, "opened");
    writeFileSync(join(t.root, "bin/xdg-open"), `#!/bin/sh\necho "$1" >>'${opened}'\n`, { mode: 0o755 });
    await t.cli([], { cwd });
    await t.cli(["--no-open"], { cwd, env: { DISPLAY: ":0" } });
    const { stdout: printed } = await t.cli([], { cwd, env: { DISPLAY: ":0" } });
    await expect.poll(() => readFileSync(opened, "utf8")).toMatch(/^http\S+\n$/);

    const [project] = (await t.client.projects.listProjects({})).projects;
    for (const link of [readFileSync(opened, "utf8"), printed]) {
      expect(Object.fromEntries(fragment(link))).toMatchObject({ project: project!.id, cwd });
      const page = createConnectClient({ url: link.trim(), token: fragment(link).get("code")! });
      expect((await page.access.redeemLink({})).token).not.toBe("");
      page.close();
    }
    expect(await t.cli([], { env: { DISPLAY: ":0", PATH: "/nowhere" } })).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^http/),
    });
  },
);

test("under npm start, the project and the environment are the user's, not npm's", async () => {
  const t = user();
  const npm = {
    npm_lifecycle_event: "start",
    npm_package_name: "troupe",
    npm_config_prefix: "/npm",
    INIT_CWD: t.project,
    PATH: `/checkout/node_modules/.bin:/npm/node-gyp-bin:${t.env.PATH}`,
  };
  await t.cli([], { cwd: t.home, env: npm });
  expect((await t.client.projects.listProjects({})).projects).toMatchObject([{ root: t.project }]);
  const id = await t.script('echo "[$INIT_CWD$npm_config_prefix]"; echo $PATH', { cols: 500 });
  await t.waitExit(id);
  expect(await t.screen(id)).toEqual(["[]", t.env.PATH]);
});
