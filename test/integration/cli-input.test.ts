import { spawnSync } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CLI, startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
let id: string;
beforeAll(async () => {
  t = await startTroupe();
  id = await t.shell();
});
afterAll(() => t.close());

function readingFrom(path: string, args: string[]) {
  const file = openSync(path, "r");
  const { status, stderr } = spawnSync(process.execPath, [CLI, ...args], {
    env: t.env,
    stdio: [file, "pipe", "pipe"],
    encoding: "utf8",
    timeout: 30_000,
  });
  closeSync(file);
  return [status, stderr];
}

test.each([
  ["send", ["--paste"], "16 MiB at most"],
  ["prompt", [], "at most 1 MiB"],
  ["run", ["--", "-"], "at most 512 KiB"],
])("%s refuses a standard input that is endless, or is a directory", (command, rest, limit) => {
  const args = [command, id, ...rest];
  expect(readingFrom("/dev/zero", args)).toEqual([1, expect.stringContaining(limit)]);
  expect(readingFrom(t.project, args)).toEqual([1, expect.stringContaining("standard input is a directory")]);
});
