import { Argument, type Command, Option } from "commander";
import { examples } from "../arguments.js";
import { complete } from "../completion/candidates.js";
import { SCRIPTS } from "../completion/scripts.js";
import { plain, printLines, write } from "../print.js";

export function addCompletion(program: Command): void {
  const shells = Object.keys(SCRIPTS);
  // Not `choices`, which would refuse the words of --words.
  const shell = Object.assign(new Argument("<shell>", "the shell"), { argChoices: shells });
  program
    .command("completion")
    .description("print a shell's script that completes commands, options and ids")
    .addArgument(shell)
    .addOption(new Option("--words").hideHelp())
    .allowExcessArguments()
    .addHelpText(
      "after",
      examples(
        'eval "$(troupe completion bash)"',
        "source <(troupe completion zsh)",
        "troupe completion fish | source",
      ),
    )
    .action(async (name: string, { words }: { words?: boolean }, command: Command) => {
      if (words) return printCandidates(program, command.args);
      if (!shells.includes(name)) command.error(`error: the shell must be one of ${shells.join(", ")}`);
      await write(SCRIPTS[name] as string);
    });
}

async function printCandidates(program: Command, words: readonly string[]): Promise<void> {
  const found = await complete(program, words);
  if (found) await printLines(found.map((candidate) => candidate.filter(Boolean).map(plain).join("\t")));
  else process.exitCode = 1;
}
