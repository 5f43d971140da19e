import type { Command } from "commander";
import { CountSequencesResponseSchema } from "../../../proto/gen/troupe/v1/screen_pb.js";
import { examples, type JsonOption, jsonOption, sessionArgument } from "../arguments.js";
import { connect } from "../connection.js";
import { note, printJson, printTable } from "../print.js";

export function addInspectSequences(inspect: Command): void {
  inspect
    .command("sequences")
    .description("count the escape sequences in a session's output, with start-up apart")
    .addArgument(sessionArgument())
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe inspect sequences $id"))
    .action(async (sessionId: string, { json }: JsonOption) => {
      const { sessions } = await connect();
      const histogram = await sessions.countSequences({ sessionId });
      if (json) return printJson(CountSequencesResponseSchema, histogram);
      if (histogram.dropped > 0n)
        note(`${histogram.dropped} offsets are no longer retained, and are not counted`);
      const rows = histogram.counts.map(({ name, startup, later, bytes }) =>
        [name, startup, later, bytes].map(String),
      );
      await printTable([["SEQUENCE", "START-UP", "LATER", "BYTES"], ...rows]);
    });
}
