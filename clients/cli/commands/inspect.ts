import type { Command } from "commander";
import { addInspectSequences } from "./inspect-sequences.js";

export function addInspect(program: Command): void {
  const inspect = program.command("inspect").description("look inside the daemon and its sessions");
  addInspectSequences(inspect);
}
