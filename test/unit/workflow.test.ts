import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { CHECKOUT } from "../support/examples.js";
import { isInstalled, program } from "../support/programs.js";

test.runIf(isInstalled("actionlint"))("actionlint accepts the workflow", () => {
  const result = spawnSync(program("actionlint"), [".github/workflows/ci.yml"], {
    cwd: CHECKOUT,
    encoding: "utf8",
  });
  expect(result).toMatchObject({ status: 0, stdout: "", stderr: "" });
});
