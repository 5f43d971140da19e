import { settleEnvironment } from "./environment.js";
import { report } from "./failure.js";
import { flush } from "./print.js";
import { createProgram, withDefaultCommand } from "./program.js";

/** Runs a command line, and ends the process with its exit code. */
async function execute(args: readonly string[]): Promise<never> {
  // A failed write is reported to whoever awaits it.
  process.stdout.on("error", () => {});
  process.stderr.on("error", () => {});
  try {
    settleEnvironment();
    await (await createProgram(args[0])).parseAsync(args, { from: "user" });
  } catch (error) {
    process.exitCode = report(error);
  }
  await flush();
  // Standard input may still be open, and must not keep a finished command waiting.
  process.exit();
}

void execute(withDefaultCommand(process.argv.slice(2)));
