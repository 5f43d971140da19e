import type { Command } from "commander";
import { type Session, SessionSchema } from "../../../proto/gen/troupe/v1/session_pb.js";
import { examples, type JsonOption, jsonOption, sessionArgument } from "../arguments.js";
import { connect } from "../connection.js";
import { warnOfNamesake } from "../names.js";
import { printJson } from "../print.js";

export function addRename(program: Command): void {
  program
    .command("rename")
    .description("change a session's label")
    .addArgument(sessionArgument())
    .argument("<name>", "the label; an empty one removes it")
    .addOption(jsonOption())
    .addHelpText("after", examples('troupe rename $id "dev server"'))
    .action(async (sessionId: string, name: string, { json }: JsonOption) => {
      const client = await connect();
      const { session } = await client.sessions.renameSession({ sessionId, name });
      if (json) await printJson(SessionSchema, session as Session);
      await warnOfNamesake(client, name);
    });
}
