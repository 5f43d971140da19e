// The quick commands alone. They use `connectQuickly`, and must not import connection.ts.
import type { Command } from "commander";
import { addKeys } from "./commands/keys.js";
import { addLs } from "./commands/ls.js";
import { addScreen } from "./commands/screen.js";
import { addSend } from "./commands/send.js";
import { addShow } from "./commands/show.js";
import { addWait } from "./commands/wait.js";
import { createRoot, execute } from "./execute.js";
import type { QuickCommand } from "./quick-commands.js";

const COMMANDS: Record<QuickCommand, (program: Command) => void> = {
  ls: addLs,
  show: addShow,
  screen: addScreen,
  send: addSend,
  keys: addKeys,
  wait: addWait,
};

const program: Command = createRoot();
COMMANDS[process.argv[2] as QuickCommand](program);
void execute(program, process.argv.slice(2));
