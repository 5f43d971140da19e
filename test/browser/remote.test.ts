// The recipes of docs/access.md, with real servers on loopback.
import { execFileSync } from "node:child_process";
import { chownSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { dirname, join } from "node:path";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { launchBrowser, openLink, type TroupeWindow } from "../support/browser.js";
import { CHECKOUT } from "../support/examples.js";
import { isInstalled, program } from "../support/programs.js";
import { freePort, recipe, startServer } from "../support/servers.js";
import { Troupe } from "../support/troupe.js";

const NAME = "troupe.example.com";
const keys = mkdtempSync(join(tmpdir(), "troupe-keys-"));
const cert = join(keys, "cert.pem");
let browser: Browser;

beforeAll(async () => {
  // Node has no way to map the name, so its clients use the address.
  const command = recipe("openssl req", { "/etc/troupe": keys, "=DNS:": "=IP:127.0.0.1,DNS:" });
  execFileSync("sh", ["-c", command.replace("openssl", '"$0"'), program("openssl")], { stdio: "ignore" });
  browser = await launchBrowser({
    args: [`--host-resolver-rules=MAP ${NAME} 127.0.0.1`, "--no-proxy-server"],
  });
});

afterAll(async () => {
  await browser?.close();
  rmSync(keys, { recursive: true });
});

/** Starts the daemon as `troupe` does, with nothing but its configuration. Returns a link to the project. */
async function start(config: string) {
  const t = new Troupe({ config });
  onTestFinished(() => t.close());
  const { stdout, stderr } = await t.cli(["--no-open"]);
  expect(stderr).toBe("");
  return { t, link: new URL(stdout), token: readFileSync(join(t.state, "token"), "utf8").trim() };
}

async function openShell(link: URL, origin: string) {
  const window = await openLink(browser, origin + link.pathname + link.hash, { ignoreHTTPSErrors: true });
  onTestFinished(() => window.close());
  await window.waitText(/^\$$/);
  await expectAnswer(window, 7);
  return window;
}

async function expectAnswer(window: TroupeWindow, factor: number) {
  await window.type(`echo $((6 * ${factor}))\n`);
  await window.waitText(new RegExp(`^${6 * factor}$`));
}

/** Unary calls, a large request, a server stream and a two-way stream, by the CLI and both of the SDK's clients. */
async function expectTools(t: Troupe, url: string, token: string) {
  const env = { TROUPE_URL: url, TROUPE_TOKEN: token, NODE_EXTRA_CA_CERTS: cert };
  const id = await t.script("stty raw -echo; echo ready; head -c 2000000 | wc -c");
  await t.waitText(id, "ready");
  expect(await t.cli(["send", id], { env, input: "x".repeat(2_000_000) })).toMatchObject({
    code: 0,
    stderr: "",
  });
  expect((await t.cli(["output", id, "--follow"], { env })).stdout).toContain("2000000");
  expect((await t.cli(["ls"], { env: { ...env, TROUPE_TOKEN: "wrong" } })).stderr).toContain("TROUPE_TOKEN");

  const script = `
    import * as sdk from ${JSON.stringify(join(CHECKOUT, "dist/sdk.js"))};
    for (const create of [sdk.createGrpcClient, sdk.createConnectClient]) {
      const client = create(sdk.findTarget());
      async function* requests() {
        yield { kind: { case: "start", value: { sessionId: process.argv[1] } } };
        await new Promise(() => {});
      }
      // An answer while the request is still open shows that nothing on the way buffers.
      for await (const _ of client.sessions.attach(requests())) break;
      console.log((await client.sessions.getSession({ sessionId: process.argv[1] })).session.id);
      client.close();
    }`;
  const live = await t.script("cat");
  const args = ["--input-type=module", "--no-deprecation", "--eval", script, live];
  expect(execFileSync(process.execPath, args, { env, encoding: "utf8", timeout: 60_000 })).toBe(
    `${live}\n${live}\n`,
  );
}

/** An sshd that is root's needs an account and a folder of the system's, so root's runs as "daemon". It allows no shell. */
async function startSshd(folder: string) {
  const idOf = (flag: string) => Number(execFileSync("id", [flag, "daemon"]));
  const account =
    userInfo().uid === 0 ? { username: "daemon", uid: idOf("-u"), gid: idOf("-g") } : userInfo();
  for (const key of ["host", "user"])
    execFileSync(program("ssh-keygen"), ["-q", "-t", "ed25519", "-N", "", "-f", join(folder, key)]);
  const port = await freePort();
  const server = [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${folder}/host`,
    `AuthorizedKeysFile ${folder}/user.pub`,
  ];
  const closed = ["AuthenticationMethods publickey", "MaxSessions 0", "StrictModes no", "PidFile none"];
  writeFileSync(join(folder, "sshd_config"), [...server, ...closed].join("\n"));
  for (const name of ["", ...readdirSync(folder).filter((name) => name !== "user")])
    chownSync(join(folder, name), account.uid, account.gid);
  const command = [program("sshd"), "-D", "-e", "-f", join(folder, "sshd_config")];
  await startServer(port, command, { uid: account.uid, gid: account.gid, cwd: folder, env: {} });

  writeFileSync(join(folder, "known_hosts"), `[127.0.0.1]:${port} ${readFileSync(join(folder, "host.pub"))}`);
  const client = [
    "Host devbox",
    "HostName 127.0.0.1",
    `Port ${port}`,
    `User ${account.username}`,
    "BatchMode yes",
  ];
  const identity = [
    `IdentityFile ${folder}/user`,
    "IdentityAgent none",
    `UserKnownHostsFile ${folder}/known_hosts`,
  ];
  writeFileSync(join(folder, "ssh_config"), [...client, ...identity].join("\n"));
  return join(folder, "ssh_config");
}

test.runIf(isInstalled("sshd"))("through an OpenSSH port forward, which breaks and returns", async () => {
  const { t, link, token } = await start("[server]\nport = 0\n");
  const folder = mkdtempSync(join(tmpdir(), "troupe-sshd-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const sshConfig = await startSshd(folder);
  const local = await freePort();
  const [, ...args] = recipe("ssh -N", { "7687:127.0.0.1:7687": `${local}:${link.host}` })
    .trim()
    .split(" ");
  const forward = () => startServer(local, [program("ssh"), "-F", sshConfig, ...args]);

  const first = await forward();
  const window = await openShell(link, `http://127.0.0.1:${local}`);
  await expectTools(t, `http://127.0.0.1:${local}`, token);

  const sessionId = (await t.client.sessions.listSessions({})).sessions[0]!.id;
  await first.stop();
  await t.send(sessionId, "echo while $((1 + 1)) away\r");
  await forward();
  await window.waitText("while 2 away");
  await expectAnswer(window, 8);
});

test.runIf(isInstalled("nginx", "grpcurl"))("behind nginx with TLS", async () => {
  const { t, link, token } = await start(recipe("port = 7687\npublic_hosts", { 7687: 0 }));
  const port = await freePort();
  const changes = { 7687: link.port, "listen 443": `listen 127.0.0.1:${port}`, "/etc/troupe": keys };
  let site = recipe("server {", changes);
  const version = execFileSync("sh", ["-c", '"$0" -v 2>&1', program("nginx")], { encoding: "utf8" });
  if (version.split("/")[1]!.localeCompare("1.25.1", "en", { numeric: true }) < 0)
    site = site.replace("ssl;\n  http2 on;", "ssl http2;");
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${t.root}/${kind};`,
  );
  const file = join(t.root, "nginx.conf");
  // As root it looks up its workers' account, whose default group not every system has.
  const user = userInfo().uid === 0 ? `user root ${String(execFileSync("id", ["-gn"])).trim()};` : "";
  const main = `${user} daemon off; master_process off; pid ${t.root}/nginx.pid; events {}`;
  writeFileSync(file, `${main} http { access_log off; ${temporary.join(" ")}\n${site} }`);
  await startServer(port, [program("nginx"), "-e", "stderr", "-c", file], { cwd: dirname(file) });

  await openShell(link, `https://${NAME}:${port}`);
  await expectTools(t, `https://127.0.0.1:${port}`, token);
  const options = ["-cacert", cert, "-authority", NAME, "-H", `authorization: Bearer ${token}`];
  const listed = execFileSync(program("grpcurl"), [...options, `127.0.0.1:${port}`, "list"], { env: {} });
  expect(String(listed)).toContain("troupe.v1.SessionService");

  const curl = (path: string, type: string, input: string) => {
    const request = [
      "--http1.1",
      "--silent",
      "--cacert",
      cert,
      "--data-binary",
      "@-",
      "-H",
      `content-type: ${type}`,
    ];
    const args = [...request, "-H", `authorization: Bearer ${token}`, `https://127.0.0.1:${port}/${path}`];
    return execFileSync(program("curl"), args, { env: {}, input, encoding: "utf8" });
  };
  expect(curl("troupe.v1.DaemonService/GetDaemon", "application/json", "{}")).toContain('"hostPid"');
  expect(curl("troupe.v1.DaemonService/GetDaemon", "application/grpc-web", "\0".repeat(5))).toContain(
    "grpc-status: 0",
  );
});

test("with its own TLS", async () => {
  const { t, link, token } = await start(
    recipe("tls_cert", { "0.0.0.0": "127.0.0.1", 7687: 0, "/etc/troupe": keys }),
  );
  expect(link.protocol).toBe("https:");
  await openShell(link, `https://${NAME}:${link.port}`);
  await expectTools(t, link.origin, token);
});
