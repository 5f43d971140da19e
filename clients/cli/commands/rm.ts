import type { Command } from "commander";
import { errorReason } from "../../../proto/errors.js";
import { ErrorReason } from "../../../proto/gen/troupe/v1/errors_pb.js";
import { RemoveSessionResponseSchema } from "../../../proto/gen/troupe/v1/session_service_pb.js";
import { examples, type JsonOption, jsonOption, type ReasonOption, reasonOption } from "../arguments.js";
import { connect } from "../connection.js";
import { forEach } from "../failure.js";
import { printJson } from "../print.js";

export function addRm(program: Command): void {
  program
    .command("rm")
    .description("delete an ended session and its output")
    .argument("<id...>", "the sessions' ids, unique prefixes or names")
    .option("-f, --force", "stop it first if it runs")
    .addOption(reasonOption())
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe rm $id", "troupe rm --force $(troupe ls --quiet)"))
    .action(
      async (ids: string[], { force, reason, json }: JsonOption & ReasonOption & { force?: boolean }) => {
        const { sessions } = await connect();
        await forEach(ids, async (sessionId) => {
          const removed = await sessions
            .removeSession({ sessionId, force, reason })
            .catch((error: unknown) => {
              if (errorReason(error) !== ErrorReason.SESSION_LIVE) throw error;
              throw new Error(`session ${sessionId} still runs. Stop it first, or add --force`);
            });
          if (json) await printJson(RemoveSessionResponseSchema, removed);
        });
      },
    );
}
