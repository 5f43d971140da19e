import { Command } from "commander";
import { settleEnvironment } from "./environment.js";
import { report } from "./failure.js";
import { flush } from "./print.js";

/** The program with no command yet, and the settings that each inherits. */
export function createRoot(): Command {
  return new Command("troupe")
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, "troupe:")) })
    .showHelpAfterError("Add --help for usage and examples.");
}

/** Runs a command line, and ends the process with its exit code. */
export async function execute(program: Command, args: readonly string[]): Promise<never> {
  // A failed write is reported to whoever awaits it.
  process.stdout.on("error", () => {});
  process.stderr.on("error", () => {});
  try {
    settleEnvironment();
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    process.exitCode = report(error);
  }
  await flush();
  // Standard input may still be open, and must not keep a finished command waiting.
  process.exit();
}
