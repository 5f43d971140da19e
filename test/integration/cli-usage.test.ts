import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createProgram } from "../../clients/cli/program.js";
import manifest from "../../package.json" with { type: "json" };
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe();
});
afterAll(() => t.close());

describe("failures go to standard error, with their exit code", () => {
  let live: string;
  beforeAll(async () => {
    live = await t.script("cat");
    writeFileSync(join(t.project, "file"), "");
  });

  test.each([
    [2, "wiat", "Did you mean wait"],
    [2, "--bogus", "unknown option"],
    [2, "project", "Usage"],
    [2, "show", "missing required argument"],
    [2, "resize ID 80 tall", "whole number"],
    [2, "resize ID 99999999999 24", "whole number"],
    [2, "new --env A", "NAME=VALUE"],
    [2, "new npm -v", "What follows -- is the command"],
    [2, "run ID ls -l", "What follows -- is the line"],
    [2, "send ID -x", "What follows -- is the text"],
    [2, "wait ID", "give one of"],
    [2, "wait ID --exit --idle 5", "give one of"],
    [2, "wait ID --exit --since 5", "--since needs --output"],
    [2, "wait ID --state asleep", "running"],
    [2, "wait ID --exit --timeout soon", "seconds"],
    [2, "attach ID --detach-key q", "control key"],
    [2, "token create x --expires 5", "30m"],
    [2, "token create x --session ", "empty"],
    [1, "show nope", "nope"],
    [1, "stop ", "id"],
    [1, "send nope", "nope"],
    [1, "new no-such-program", "no-such-program"],
    [1, "new --cwd missing", "missing"],
    [1, "new --cwd file", "file"],
    [1, "new --cols 100000", "1000 columns"],
    [1, "resize ID 0 0", "0x0"],
    [1, "wait ID --text (", "regular expression"],
    [1, "keys ID Bogus", "Bogus"],
    [1, "attach ID", "needs a terminal"],
    [124, "wait ID --text never --timeout 0.1", "timed out"],
  ])("%i for troupe %s", async (code, line, cause) => {
    const args = line.split(" ").map((word) => (word === "ID" ? live : word));
    expect(await t.cli(args)).toMatchObject({ code, stdout: "", stderr: expect.stringContaining(cause) });
  });

  test("in a folder that was deleted", () => {
    const script = "mkdir gone; cd gone; rmdir ../gone; troupe ls >/dev/null && ! troupe new";
    const { status, stderr } = spawnSync("bash", ["-c", script], {
      env: t.env,
      cwd: t.project,
      encoding: "utf8",
    });
    expect(status).toBe(0);
    expect(stderr).toContain("troupe: the current directory no longer exists");
  });
});

test("--version prints the package's, and every command's help has an example", async () => {
  expect(await t.cli(["--version"])).toMatchObject({ code: 0, stdout: `${manifest.version}\n`, stderr: "" });
  const all = (command: Command): Command[] => [command, ...command.commands.flatMap(all)];
  for (const command of all(await createProgram())) {
    let help = "";
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(help, command.name()).toMatch(/Examples?:\n.*troupe/);
  }
});
