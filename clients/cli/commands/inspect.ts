import type { Command } from "commander";
import { addInspectActors } from "./inspect-actors.js";
import { addInspectSequences } from "./inspect-sequences.js";

export function addInspect(program: Command): void {
  const inspect = program.command("inspect").description("look inside the daemon and its sessions");
  addInspectActors(inspect);
  addInspectSequences(inspect);
}
