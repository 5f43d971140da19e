import type { Command } from "commander";
import { type Session, SessionSchema } from "../../../proto/gen/troupe/v1/session_pb.js";
import { retry } from "../../sdk/retry.js";
import {
  examples,
  type JsonOption,
  jsonOption,
  type ReasonOption,
  reasonOption,
  sessionArgument,
} from "../arguments.js";
import { connect } from "../connection.js";
import { localEnvironment } from "../environment.js";
import { printJson, printLines } from "../print.js";

export function addRestart(program: Command): void {
  program
    .command("restart")
    .description("run a session's program again, and print the new id")
    .addArgument(sessionArgument())
    .addOption(reasonOption())
    .option("--resume", "resume the agent's conversation")
    .addOption(jsonOption())
    .addHelpText("after", examples("id=$(troupe restart $id)", "troupe restart $id --resume"))
    .action(
      async (
        sessionId: string,
        { reason, resume, json }: JsonOption & ReasonOption & { resume?: boolean },
      ) => {
        const { sessions } = await connect();
        const request = { sessionId, reason, resume, environment: localEnvironment() };
        const session = (await retry(() => sessions.restartSession(request))).session as Session;
        await (json ? printJson(SessionSchema, session) : printLines([session.id]));
      },
    );
}
