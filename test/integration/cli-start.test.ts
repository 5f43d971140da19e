import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
let id: string;
const folder = () => join(t.state, "cache");
const file = () => join(folder(), "ls");
const list = async () =>
  expect(await t.cli(["ls", "-q"])).toMatchObject({ code: 0, stdout: `${id}\n`, stderr: "" });

beforeAll(async () => {
  t = await startTroupe();
  id = await t.shell();
});
beforeEach(() => rmSync(folder(), { recursive: true, force: true }));
afterAll(() => t.close());

test("a command leaves a private cache, which the next one accepts", async () => {
  await Promise.all([list(), list(), list()]);
  expect(readdirSync(folder())).toEqual(["ls"]);
  const { ino, mode } = statSync(file());
  expect(mode & 0o077).toBe(0);
  await list();
  expect(statSync(file()).ino).toBe(ino);
});

test.each<[string, (good: Buffer) => Buffer]>([
  ["empty", () => Buffer.alloc(0)],
  ["cut short", (good) => good.subarray(0, good.length >> 1)],
  ["from another build", (good) => Buffer.from(good.toString("latin1").replace(/cli-./, "cli-_"), "latin1")],
])("a cache that is %s is replaced", async (_, spoil) => {
  await list();
  const spoilt = spoil(readFileSync(file()));
  writeFileSync(file(), spoilt);
  await list();
  expect(readFileSync(file()).equals(spoilt)).toBe(false);
});

test("a cache that cannot be written fails no command, and leaves nothing", async () => {
  mkdirSync(file(), { recursive: true });
  await list();
  expect(readdirSync(folder())).toEqual(["ls"]);
});

test("help, a mistake, and a state folder that others can enter leave none", async () => {
  await t.cli(["ls", "--help"]);
  await t.cli(["sl"]);
  chmodSync(t.state, 0o755);
  await list().finally(() => chmodSync(t.state, 0o700));
  expect(existsSync(folder())).toBe(false);
});

test.each(["ls", "send ID x", "screen ID", "output ID", "run SHELL -- true", "new -- true"])(
  "troupe %s loads none of Node's slow modules",
  async (line) => {
    const script = join(t.root, "loaded.cjs");
    writeFileSync(script, 'process.on("exit", () => console.error(process.moduleLoadList.join("\\n")))');
    const args = line
      .replace("ID", id)
      .replace("SHELL", await t.shell())
      .split(" ");
    const { code, stderr } = await t.cli(args, { env: { NODE_OPTIONS: `--require ${script}` } });
    expect(code).toBe(0);
    expect(stderr).toMatch(/^NativeModule http$/m);
    expect(stderr).not.toMatch(/^NativeModule (.*undici|http2|tls|crypto|child_process)$/m);
  },
);
