import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openLog } from "../../daemon/log.js";

test("an error is logged with its cause, and without what a library hung on it", async () => {
  const state = mkdtempSync(join(tmpdir(), "troupe-log-"));
  onTestFinished(() => rmSync(state, { recursive: true }));
  const { log, close } = openLog(state, "daemon");
  const err = Object.assign(new Error("spawn failed"), { code: "ENOENT", spawnargs: ["--key=secret"] });
  log.error({ err }, "call failed");
  await close();
  expect(JSON.parse(readFileSync(join(state, "logs", "daemon.log"), "utf8")).err).toEqual({
    type: "Error",
    message: "spawn failed",
    code: "ENOENT",
    stack: err.stack,
  });
});
