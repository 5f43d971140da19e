import type { Command } from "commander";
import { EventSchema } from "../../../proto/gen/troupe/v1/event_pb.js";
import { followEvents } from "../../sdk/follow-events.js";
import { examples, type JsonOption, jsonOption, offset, sessionArgument } from "../arguments.js";
import { connect } from "../connection.js";
import { PATIENTLY } from "../patience.js";
import { note, printJson, write } from "../print.js";

export function addOutput(program: Command): void {
  program
    .command("output")
    .description("print the bytes that a session's program wrote")
    .addArgument(sessionArgument())
    .option("-f, --follow", "keep printing until the session ends")
    .option("--since <offset>", "start at this offset", offset)
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe output $id > session.log", "troupe output $id --follow"))
    .action(
      async (
        sessionId: string,
        { follow, since, json }: JsonOption & { follow?: boolean; since?: bigint },
      ) => {
        const events = followEvents(await connect(), {
          ...PATIENTLY,
          sessionId,
          since,
          recordedOnly: !follow,
        });
        for await (const event of events) {
          const { kind } = event;
          if (kind.case === "gap")
            note(`gap: offsets ${event.offset} to ${event.nextOffset} are no longer retained`);
          if (kind.case === "output") await (json ? printJson(EventSchema, event) : write(kind.value));
        }
      },
    );
}
