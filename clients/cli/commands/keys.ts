import type { Command } from "commander";
import { SendInputResponseSchema } from "../../../proto/gen/troupe/v1/session_service_pb.js";
import { createInputWriter } from "../../sdk/input.js";
import {
  examples,
  type JsonOption,
  jsonOption,
  type ReasonOption,
  reasonOption,
  sessionArgument,
} from "../arguments.js";
import { connect } from "../connection.js";
import { PATIENTLY } from "../patience.js";
import { printJson } from "../print.js";

export function addKeys(program: Command): void {
  program
    .command("keys")
    .description("press named keys in a session")
    .addArgument(sessionArgument())
    .argument("<key...>", "such as Enter, Tab, Escape, Up, F5 or q, after any of C-, M- and S-")
    .addOption(reasonOption())
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe keys $id C-c", "troupe keys $id Up Enter"))
    .action(async (sessionId: string, keys: string[], { reason, json }: JsonOption & ReasonOption) => {
      const sent = await createInputWriter(await connect(), sessionId, PATIENTLY).send({
        keys,
        reason,
      });
      if (json) await printJson(SendInputResponseSchema, sent);
    });
}
