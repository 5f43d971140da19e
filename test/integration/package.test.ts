// Everything here is built and installed in a copy, so the checkout's own dist/ is left alone.
import { execFile } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { launchBrowser, openLink } from "../support/browser.js";
import { CHECKOUT } from "../support/examples.js";
import { Troupe } from "../support/troupe.js";

/** An install from Git fetches the build's tools and builds. */
const INSTALL_TIMEOUT_MS = 15 * 60_000;
/** The user's own settings for npm stay, and what `npm test` says of this checkout goes. */
const NPM_ENV = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package|lifecycle|config_local)|INIT_CWD|NODE_ENV)/.test(name),
  ),
);

const CONSUMER = `
import { createConnectClient, createGrpcClient, createSession, ensureDaemon, followEvents, SessionState } from "troupe";

const target = await ensureDaemon();
for (const client of [createConnectClient(target), createGrpcClient(target)]) {
  const { id } = await createSession(client, { command: ["echo", "from the SDK"] });
  let text = "";
  for await (const { kind } of followEvents(client, { sessionId: id })) {
    if (kind.case === "output") text += new TextDecoder().decode(kind.value);
  }
  const { session } = await client.sessions.stopSession({ sessionId: id });
  console.log(text.trim(), session?.state === SessionState.EXITED);
}

export function wrong() {
  // @ts-expect-error: this holds only if the types are more than "any".
  return createConnectClient(target).sessions.getSession({ sessionId: 1 });
}
`;

const scratch = mkdtempSync(join(tmpdir(), "troupe-package-"));
const source = join(scratch, "source");
let browser: Browser;

async function run(cwd: string, command: string[], env = NPM_ENV) {
  const { stdout } = await promisify(execFile)(command[0]!, command.slice(1), { cwd, env }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

beforeAll(async () => {
  const files = await run(CHECKOUT, ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of files.split("\0")) {
    if (file && existsSync(join(CHECKOUT, file))) cpSync(join(CHECKOUT, file), join(source, file));
  }
  const git = [
    "git",
    "-c",
    "user.name=Test",
    "-c",
    "user.email=test@example.com",
    "-c",
    "commit.gpgSign=false",
  ];
  for (const step of [["init"], ["add", "."], ["commit", "--no-verify", "--message=Copy"]])
    await run(source, [...git, ...step]);
  browser = await launchBrowser();
});

afterAll(async () => {
  await browser?.close();
  rmSync(scratch, { recursive: true, force: true });
});

let packed: Promise<string> | undefined;

const SPECIFIERS = {
  tarball: () => (packed ??= pack()),
  git: async () => `git+file://${source}`,
};

async function pack() {
  symlinkSync(join(CHECKOUT, "node_modules"), join(source, "node_modules"));
  const printed = await run(source, ["npm", "pack", "--silent", "--pack-destination", scratch]);
  // The package must not lean on the folder that it was built in.
  for (const built of ["node_modules", "dist"]) rmSync(join(source, built), { recursive: true });
  return join(scratch, printed.trim().split("\n").at(-1)!);
}

test("the package passes publint and are-the-types-wrong", { timeout: INSTALL_TIMEOUT_MS }, async () => {
  const tarball = await SPECIFIERS.tarball();
  const tool = (name: string) => join(CHECKOUT, "node_modules/.bin", name);
  expect(await run(scratch, [tool("publint"), "run", "--strict", tarball])).toContain("All good!");
  const types = [tool("attw"), tarball, "--profile=esm-only", "--no-definitely-typed", "--format=ascii"];
  expect(await run(scratch, types)).toContain("troupe v");
});

test("it holds only what it needs, with the licences of what is bundled", {
  timeout: INSTALL_TIMEOUT_MS,
}, async () => {
  const tarball = await SPECIFIERS.tarball();
  const needed = [
    /^(package\.json|LICENSE|(README|CHANGELOG|SKILL)\.md|dist\/LICENSES\.txt)$/,
    /^dist\/([\w-]+\.c?js|shell\/.*|web\/.*\.(html|js|css)(\.gz)?)$/,
    /^dist\/types\/(clients\/sdk|proto)\/.*\.d\.ts$/,
    /^proto\/troupe\/v1\/\w+\.proto$/,
  ];
  const files = (await run(scratch, ["tar", "-tzf", tarball])).match(/(?<=^package\/).*/gm)!;
  expect(files.filter((file) => !needed.some((kind) => kind.test(file)))).toEqual([]);
  expect(files).toEqual(expect.arrayContaining(["LICENSE", "CHANGELOG.md"]));
  const scripts = files.filter((file) => /^dist\/web\/.*\.(js|css)$/.test(file));
  expect(scripts.filter((file) => !files.includes(`${file}.gz`))).toEqual([]);

  await run(scratch, ["tar", "-xzf", tarball]);
  const licences = readFileSync(join(scratch, "package/dist/LICENSES.txt"), "utf8");
  for (const name of ["commander", "simple-git", "react-dom", "@xterm/xterm", "elkjs"])
    expect(licences).toMatch(new RegExp(`^${name} \\d`, "m"));
  expect(licences).toContain(readFileSync(join(CHECKOUT, "node_modules/commander/LICENSE"), "utf8").trim());
});

test.each(["tarball", "git"] as const)(
  "installed from %s, troupe runs a shell in the page, and the SDK has its types and runs",
  { timeout: INSTALL_TIMEOUT_MS },
  async (origin) => {
    const app = join(scratch, origin);
    mkdirSync(app);
    writeFileSync(join(app, "package.json"), '{ "private": true, "type": "module" }');
    await run(app, [
      "npm",
      "install",
      "--prefer-offline",
      "--no-audit",
      "--no-fund",
      await SPECIFIERS[origin](),
    ]);

    const t = new Troupe({ config: "[server]\nport = 0\n" });
    onTestFinished(() => t.close());
    const troupe = (...args: string[]) =>
      run(t.project, [join(app, "node_modules/.bin/troupe"), ...args], t.env);
    const window = await openLink(browser, (await troupe()).trim());
    await window.waitText(/^\$$/);
    await window.type("echo $((6 * 7)) $PWD\n");
    await window.waitText(`42 ${t.project}`);
    await window.close();
    await troupe("shutdown");

    writeFileSync(join(app, "main.ts"), CONSUMER);
    const tsc = join(CHECKOUT, "node_modules/.bin/tsc");
    await run(app, [tsc, "--strict", "--module", "nodenext", "--target", "es2022", "main.ts"]);
    expect(await run(app, [process.execPath, "main.js"], t.env)).toBe("from the SDK true\n".repeat(2));
  },
);

test("a global install from Git works as the README has it, and otherwise says what to add", {
  timeout: INSTALL_TIMEOUT_MS,
}, async () => {
  const prefix = join(scratch, "global");
  const options = ["--prefix", prefix, "--prefer-offline", "--no-audit", "--no-fund", await SPECIFIERS.git()];
  await expect(run(scratch, ["npm", "install", "--global", ...options])).rejects.toThrow(
    "add --install-links",
  );
  const [, command] = /`(npm install --global .*?) \.`/.exec(
    readFileSync(join(source, "README.md"), "utf8"),
  )!;
  await run(scratch, [...command!.split(" "), ...options]);
  expect(await run(scratch, [join(prefix, "bin/troupe"), "--version"])).toMatch(/^\d+\.\d+\.\d+\n$/);
});
