#!/usr/bin/env node
import { settleEnvironment } from "./environment.js";
import { report } from "./failure.js";
import { flush } from "./print.js";
import { createProgram, withDefaultCommand } from "./program.js";

// A failed write is reported to whoever awaits it.
process.stdout.on("error", () => {});
process.stderr.on("error", () => {});

try {
  settleEnvironment();
  await createProgram().parseAsync(withDefaultCommand(process.argv.slice(2)), { from: "user" });
} catch (error) {
  process.exitCode = report(error);
}
await flush();
// Standard input may still be open, and must not keep a finished command waiting.
process.exit();
