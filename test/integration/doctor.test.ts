import { execFileSync, spawnSync } from "node:child_process";
import {
  appendFileSync,
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import Sqlite from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { judgeRoom } from "../../daemon/doctor/state.js";
import { Verdict } from "../../proto/gen/troupe/v1/doctor_pb.js";
import { makeCertificate } from "../support/certificate.js";
import { CHECKOUT } from "../support/examples.js";
import { holdPort } from "../support/servers.js";
import { CLI, Troupe, type TroupeOptions } from "../support/troupe.js";

const ANY_PORT = "[server]\nport = 0\n";

function setUp(options: TroupeOptions = {}) {
  const t = new Troupe({ config: ANY_PORT, ...options });
  chmodSync(t.state, 0o700);
  onTestFinished(() => t.close());
  return t;
}

/** Its warnings and failures, as "verdict check: summary => fix". Room on the tests' own disk is not at issue. */
function complaints(t: Troupe, env: Record<string, string> = {}, cli = CLI) {
  const { stdout, stderr, status } = spawnSync(process.execPath, [cli, "doctor", "--json"], {
    env: { ...t.env, ...env },
    encoding: "utf8",
  });
  expect(stderr).toBe("");
  expect(status).toBe(stdout.includes("VERDICT_FAILURE") ? 1 : 0);
  return (JSON.parse(stdout).findings as Record<string, string>[])
    .filter(({ verdict, check }) => /WARNING|FAILURE/.test(verdict!) && check !== "disk")
    .map(
      ({ verdict, check, summary, fix }) =>
        `${verdict!.slice(8).toLowerCase()} ${check}: ${summary} => ${fix}`,
    );
}

const only = (pattern: RegExp) => [expect.stringMatching(pattern)];
const configure = (t: Troupe, text: string) => writeFileSync(join(t.state, "config.toml"), text);
const addProgram = (t: Troupe, name: string, text: string) =>
  writeFileSync(join(t.root, "bin", name), text, { mode: 0o755 });

/** A second installation, which a test may change. */
function copyBuild(t: Troupe) {
  cpSync(dirname(CLI), join(t.root, "copy/dist"), { recursive: true });
  cpSync(join(CHECKOUT, "package.json"), join(t.root, "copy/package.json"));
  return join(t.root, "copy/dist/troupe.js");
}

test("on a sound machine it starts no daemon, runs no agent and makes no file", async () => {
  const t = setUp();
  addProgram(t, "claude", `#!/bin/sh\ntouch '${t.root}/ran'\n`);
  const { code, stdout } = await t.cli(["doctor"]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^note +daemon +not running$/m);
  expect(stdout).toMatch(/^ok +pty /m);
  expect(stdout).toContain(`claude is ${t.root}/bin/claude`);
  expect(complaints(t)).toEqual([]);
  expect(readdirSync(t.state)).toEqual(["config.toml"]);
  expect(existsSync(join(t.root, "ran"))).toBe(false);
});

test("it finds each fault of the configuration that keeps the daemon or a session from starting", async () => {
  const t = setUp();
  configure(t, "[server]\nprot = 1\n");
  expect(complaints(t)).toEqual(only(/^failure config: .*config.toml:2: server.prot is not a setting/));
  const { port } = await holdPort();
  configure(t, `[server]\nport = ${port}\n`);
  expect(complaints(t)).toEqual(only(new RegExp(`^failure port: ${port} is in use.*lsof`)));
  configure(t, `shell = "nosuchsh"\n${ANY_PORT}`);
  expect(complaints(t)).toEqual(only(/^failure shell: .*"nosuchsh" is not on the PATH/));

  const [cert, key] = [join(t.root, "cert.pem"), join(t.root, "key.pem")];
  configure(t, `${ANY_PORT}tls_cert = "${cert}"\ntls_key = "${key}"\n`);
  expect(complaints(t)).toEqual(only(/^failure tls: .*ENOENT/));
  makeCertificate(t.root);
  expect(complaints(t)).toEqual(only(/^warning tls: .*expires on.*Renew/));
});

test("it finds an old git, and an agent that lacks its interpreter", () => {
  const t = setUp();
  addProgram(t, "git", "#!/bin/sh\necho git version 2.9.5\n");
  addProgram(t, "codex", "#!/usr/bin/env nosuchnode\n");
  expect(complaints(t)).toEqual([
    ...only(/^warning git: 2.9.5 .*2.38/),
    ...only(/^warning provider: .*nosuchnode/),
  ]);
});

test("it finds faults of the state folder and the database, and changes neither", () => {
  const t = setUp();
  const file = join(t.state, "troupe.db");
  chmodSync(t.state, 0o755);
  expect(complaints(t)).toEqual(only(/^warning state: other users.*chmod 700/));
  chmodSync(t.state, 0o1777);
  expect(complaints(t)).toEqual(only(/^failure state: .*shared.*TROUPE_HOME/));
  chmodSync(t.state, 0o700);
  writeFileSync(join(t.state, "daemon.lock"), "damaged ".repeat(100));
  expect(complaints(t)).toEqual(only(/^failure state: .*cannot be locked.*Delete it/));
  rmSync(join(t.state, "daemon.lock"));
  const database = new Sqlite(file);
  database.exec("PRAGMA user_version = 9999");
  database.close();
  expect(complaints(t)).toEqual(only(/^failure database: a newer Troupe.*Upgrade/));
  writeFileSync(file, "not a database ".repeat(100));
  expect(complaints(t)).toEqual(only(/^failure database: .*damaged.*move it aside/));
  expect(readFileSync(file, "utf8")).toBe("not a database ".repeat(100));
});

test("a low disk is a warning, and a full one a failure", () => {
  expect([1024, 1023, 15].map((mib) => judgeRoom(mib).verdict)).toEqual([
    Verdict.OK,
    Verdict.WARNING,
    Verdict.FAILURE,
  ]);
});

test("it says so when a dependency or the native terminal module is missing", () => {
  const t = setUp();
  const cli = copyBuild(t);
  expect(complaints(t, {}, cli)).toEqual(only(/^failure installation: .*Install Troupe again/));
  mkdirSync(join(t.root, "copy/node_modules"));
  for (const name of readdirSync(join(CHECKOUT, "node_modules")).filter((name) => name !== "node-pty"))
    symlinkSync(join(CHECKOUT, "node_modules", name), join(t.root, "copy/node_modules", name));
  expect(complaints(t, {}, cli)).toEqual(only(/^failure pty: node-pty does not load.*Install Troupe again/));
});

test.each(["daemon.js", "host.js"])(
  "it and troupe say when %s has been replaced under a running daemon",
  async (script) => {
    const t = setUp();
    const cli = copyBuild(t);
    symlinkSync(join(CHECKOUT, "node_modules"), join(t.root, "copy/node_modules"));
    const open = () =>
      spawnSync(process.execPath, [cli], { env: t.env, cwd: t.project, encoding: "utf8" }).stderr;
    expect(open()).toBe("");
    // Until the host has answered, it may still be loading its script.
    await t.waitExit(await t.create({ command: ["true"] }));
    expect(complaints(t, {}, cli)).toEqual([]);
    const file = join(dirname(cli), script);
    writeFileSync(file, readFileSync(file));
    expect(open()).toBe("");

    appendFileSync(file, "// a later build\n");
    expect(open()).toMatch(/the daemon runs an earlier build.*troupe shutdown --keep-sessions/s);
    expect(complaints(t, {}, cli)).toEqual(only(/^warning daemon: it runs an earlier build/));
    await t.cli(["shutdown", "--keep-sessions"]);
    expect(open()).toBe("");
  },
);

test("it says when the host is from another build, here and from afar", async () => {
  const t = setUp();
  await t.start();
  await t.script("cat");
  expect(complaints(t)).toEqual([]);
  const cli = copyBuild(t);
  symlinkSync(join(CHECKOUT, "node_modules"), join(t.root, "copy/node_modules"));
  appendFileSync(join(dirname(cli), "host.js"), "// a later build\n");
  await t.kill();
  execFileSync(process.execPath, [cli, "ls"], { env: t.env });
  const outdated = only(
    /^warning host: pid \d+, with 1 live session, is from another build.*once no session/,
  );
  expect(complaints(t)).toEqual(outdated);

  const remote = {
    TROUPE_URL: `http://${(await t.client.daemon.getDaemon({})).address}`,
    TROUPE_TOKEN: t.ready.token,
  };
  expect(complaints(t, remote)).toEqual(outdated);
  expect(complaints(t, { ...remote, TROUPE_TOKEN: "wrong" })).toEqual(
    only(/^failure daemon: .*TROUPE_TOKEN/),
  );
});

test("it finds a daemon whose socket was deleted", async () => {
  const t = setUp();
  await t.start();
  rmSync(t.ready.socket);
  const found = complaints(t);
  await t.kill("SIGTERM");
  expect(found).toEqual(only(/^failure state: a daemon holds the state folder/));
});

test("it finds a service that runs another installation", async () => {
  const t = setUp();
  execFileSync(process.execPath, [copyBuild(t), "service", "install"], { env: t.env, stdio: "ignore" });
  expect(complaints(t)).toEqual(only(/^warning service: .*--force/));
  await t.cli(["service", "install", "--force"]);
  expect(complaints(t)).toEqual([]);
});
