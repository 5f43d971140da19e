import type { Command } from "commander";
import { examples } from "../arguments.js";
import { addInspectActors } from "./inspect-actors.js";
import { addInspectSequences } from "./inspect-sequences.js";

export function addInspect(program: Command): void {
  const inspect = program
    .command("inspect")
    .description("look inside the daemon and its sessions")
    .addHelpText("after", examples("troupe inspect actors", "troupe inspect sequences $id"));
  addInspectActors(inspect);
  addInspectSequences(inspect);
}
