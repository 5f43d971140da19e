import { durationFromMs } from "@bufbuild/protobuf/wkt";
import type { Command } from "commander";
import { type Session, SessionSchema } from "../../../proto/gen/troupe/v1/session_pb.js";
import { retry } from "../../sdk/retry.js";
import {
  examples,
  type JsonOption,
  jsonOption,
  type ReasonOption,
  reasonOption,
  seconds,
} from "../arguments.js";
import { connect } from "../connection.js";
import { forEach } from "../failure.js";
import { printJson } from "../print.js";

export function addStop(program: Command): void {
  program
    .command("stop")
    .summary("end all that a session started")
    .description("End all that a session started, politely and then by force. Its screen and output stay.")
    .argument("<id...>", "the sessions' ids, unique prefixes or names")
    .option("--grace <seconds>", "how long processes have before they are killed (default: 3)", seconds)
    .addOption(reasonOption())
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe stop $id", "troupe stop $id --grace 0"))
    .action(async (ids: string[], options: JsonOption & ReasonOption & { grace?: number }) => {
      const { sessions } = await connect();
      const grace = options.grace === undefined ? undefined : durationFromMs(options.grace);
      await forEach(ids, async (sessionId) => {
        const { session } = await retry(() =>
          sessions.stopSession({ sessionId, grace, reason: options.reason }),
        );
        if (options.json) await printJson(SessionSchema, session as Session);
      });
    });
}
