import type { Command } from "commander";
import { examples } from "../arguments.js";
import { loadBuilt } from "../load.js";

export function addMcp(program: Command): void {
  program
    .command("mcp")
    .summary("serve the Model Context Protocol, for an agent")
    .description(
      "Serve the Model Context Protocol on standard input and output. An agent starts this itself, and its tools then work in the current directory's project, with TROUPE_TOKEN's rights if that is set.",
    )
    .addHelpText(
      "after",
      examples("claude mcp add troupe -- troupe mcp", "codex mcp add troupe -- troupe mcp"),
    )
    .action(async () => {
      const { serveMcp } = await loadBuilt<typeof import("../../mcp/server.js")>("./mcp.js");
      await serveMcp();
    });
}
