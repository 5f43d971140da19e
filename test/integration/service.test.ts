import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "plist";
import { afterEach, beforeEach, expect, onTestFinished, test } from "vitest";
import { write } from "../../clients/cli/service/systemd.js";
import { CHECKOUT } from "../support/examples.js";
import { program } from "../support/programs.js";
import { CLI, Troupe } from "../support/troupe.js";

const AWKWARD = `a b %h "q" 's' $HOME <é&>`;

let t: Troupe;
beforeEach(() => {
  t = new Troupe({ config: "[server]\nport = 0\n" });
});
afterEach(() => t.close());

/** Prints the service of an installation, and for a home, in a folder with an awkward name. */
function printAwkward(supervisor: string) {
  const folder = join(t.root, AWKWARD);
  cpSync(dirname(CLI), join(folder, "dist"), { recursive: true });
  cpSync(join(CHECKOUT, "package.json"), join(folder, "package.json"));
  const cli = join(folder, "dist/troupe.js");
  const env = { ...t.env, TROUPE_HOME: folder, TROUPE_TOKEN: "secret", API_KEY: "secret" };
  const text = String(
    execFileSync(process.execPath, [cli, "service", "install", "--print", "--for", supervisor], { env }),
  );
  expect(text).not.toContain("secret");
  return { text, folder, command: [process.execPath, cli, "serve", "--supervised"] };
}

/** What systemd's own parser makes of a unit, which must draw no complaint. */
function readAsSystemd(text: string) {
  const unit = join(t.root, "troupe.service");
  writeFileSync(unit, text);
  const verify = (env: object) =>
    spawnSync(program("systemd-analyze"), ["--user", "--man=no", "verify", unit], {
      env: { HOME: t.home, XDG_RUNTIME_DIR: t.root, ...env },
      encoding: "utf8",
    });
  const { status, stderr } = verify({});
  expect([status, stderr.split("\n").filter((line) => line.includes("troupe.service"))]).toEqual([0, []]);
  const dump = verify({ SYSTEMD_LOG_LEVEL: "debug" }).stdout;
  // It prints the command quoted for a shell, and halves each $$ only when it runs it.
  const words = execFileSync("bash", ["-c", `printf '%s\\0' ${/Command Line: (.*)/.exec(dump)![1]}`], {
    encoding: "utf8",
  });
  return { dump, command: words.replaceAll("$$", "$").split("\0").slice(0, -1) };
}

test.runIf(process.platform === "linux")(
  "systemd reads the unit as it is meant, whatever the paths hold",
  () => {
    const { text, folder, command } = printAwkward("systemd");
    const read = readAsSystemd(text);
    expect(read.command).toEqual(command);
    for (const line of [`Environment: TROUPE_HOME=${folder}`, "KillMode: process", "OOMPolicy: continue"])
      expect(read.dump).toContain(`${line}\n`);
    expect(text).toContain("$$HOME");

    for (const name of ["a b %h", `${AWKWARD} \\n`]) {
      const node = join(t.root, name, "node");
      mkdirSync(dirname(node));
      symlinkSync(process.execPath, node);
      const job = { name: "troupe", command: [node, "serve"], variables: {} };
      expect(readAsSystemd(write(job)).command.slice(-2)).toEqual(job.command);
    }
  },
);

test("the launchd job holds the paths as they are", () => {
  const { text, folder, command } = printAwkward("launchd");
  expect(parse(text)).toMatchObject({
    ProgramArguments: command,
    EnvironmentVariables: { TROUPE_HOME: folder },
    KeepAlive: { SuccessfulExit: false },
    AbandonProcessGroup: true,
  });
});

test("it writes the file, and keeps one that was changed", async () => {
  const install = (...args: string[]) => t.cli(["service", "install", "--for=systemd", ...args]);
  const file = join(t.home, ".config/systemd/user/troupe.service");
  expect(await install()).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("systemctl --user enable troupe"),
  });
  expect((await install()).code).toBe(0);
  appendFileSync(file, "# mine\n");
  expect(await install()).toMatchObject({ code: 1, stderr: expect.stringContaining("--force") });
  expect(readFileSync(file, "utf8")).toContain("# mine");
  await install("--force");
  expect(readFileSync(file, "utf8")).toBe((await install("--print")).stdout);
  expect((await install("--name=../x")).code).toBe(2);
});

test("its command takes over from a daemon, keeps sessions through a crash, and exits 0 only when told to", async () => {
  const job: any = parse((await t.cli(["service", "install", "--print", "--for=launchd"])).stdout);
  const run = () => {
    const env = { HOME: t.home, ...job.EnvironmentVariables };
    const child = spawn(job.ProgramArguments[0], job.ProgramArguments.slice(1), { cwd: "/", env });
    onTestFinished(() => void child.kill());
    const inCharge = () => expect.poll(async () => (await t.client.daemon.getDaemon({})).pid).toBe(child.pid);
    return { child, inCharge, exit: once(child, "exit"), printed: child.stdout.toArray() };
  };
  await t.start();
  const id = await t.shell();
  await t.send(id, "kept=42\r");

  const first = run();
  await first.inCharge();
  first.child.kill("SIGKILL");
  await first.exit;
  const second = run();
  await second.inCharge();
  await t.send(id, "echo $kept\r");
  await t.waitText(id, "^42$");
  expect((await t.client.projects.listProjects({})).projects.map(({ root }) => root)).toEqual([t.project]);

  await t.cli(["shutdown", "--keep-sessions"]);
  expect([await second.exit, await second.printed]).toEqual([[0, null], []]);
  expect((await t.cli(["ls"])).stdout).toContain("running");
  await t.cli(["shutdown"]);
  writeFileSync(join(t.state, "config.toml"), "broken");
  expect(await run().exit).toEqual([1, null]);
});
