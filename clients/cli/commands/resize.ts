import type { Command } from "commander";
import { type Session, SessionSchema } from "../../../proto/gen/troupe/v1/session_pb.js";
import { examples, integer, type JsonOption, jsonOption, sessionArgument } from "../arguments.js";
import { connect } from "../connection.js";
import { printJson } from "../print.js";

export function addResize(program: Command): void {
  program
    .command("resize")
    .description("set a session's size, until a viewer claims it")
    .addArgument(sessionArgument())
    .argument("<cols>", "the width", integer())
    .argument("<rows>", "the height", integer())
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe resize $id 80 24"))
    .action(async (sessionId: string, cols: number, rows: number, { json }: JsonOption) => {
      const { sessions } = await connect();
      const { session } = await sessions.resizeSession({ sessionId, cols, rows });
      if (json) await printJson(SessionSchema, session as Session);
    });
}
