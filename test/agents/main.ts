// Installs the real agents into a scratch folder, and runs *.check.ts where they can reach only the mock model.
// Arguments go to vitest, such as -t codex.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { program, requirePrograms } from "../support/programs.js";

/** The versions from which the provider table was made. AGENT_VERSION=latest tries others. */
const PACKAGES = {
  "@anthropic-ai/claude-code": "2.1.358",
  "@openai/codex": "0.177.4",
  "@google/gemini-cli": "0.72.0",
};

const root = fileURLToPath(new URL("../..", import.meta.url));
const scratch = process.env.AGENT_FOLDER ?? join(root, ".agents-scratch");

if (process.platform !== "linux") {
  console.error("The real agents are run in a network namespace, which needs Linux.");
  process.exit(1);
}
requirePrograms(["chromium", "git", "ip", "unshare"]);

mkdirSync(scratch, { recursive: true });
const wanted = Object.entries(PACKAGES).map(
  ([name, version]) => `${name}@${process.env.AGENT_VERSION ?? version}`,
);
// With no install scripts, none of their code runs outside the namespace.
const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
const installed = spawnSync("npm", ["install", "--prefix", scratch, ...flags, ...wanted], {
  stdio: "inherit",
});
if (installed.status !== 0) process.exit(1);

const home = mkdtempSync(join(tmpdir(), "troupe-agents-"));
const vitest = [join(root, "node_modules/vitest/vitest.mjs"), "run", "--config=test/agents/vitest.config.ts"];
const { status } = spawnSync(
  program("unshare"),
  [
    ...["--user", "--map-root-user", "--net"],
    ...["/bin/sh", "-c", '"$0" link set lo up && exec "$@"', program("ip")],
    ...[process.execPath, ...vitest, ...process.argv.slice(2)],
  ],
  {
    cwd: root,
    stdio: "inherit",
    env: {
      PATH: "/usr/bin:/bin",
      HOME: home,
      NO_COLOR: "1",
      AGENT_FOLDER: scratch,
      CHROMIUM: program("chromium"),
    },
  },
);
rmSync(home, { recursive: true, force: true });
process.exit(status ?? 1);
