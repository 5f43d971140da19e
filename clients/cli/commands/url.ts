import type { Command } from "commander";
import { CreateLinkResponseSchema } from "../../../proto/gen/troupe/v1/access_pb.js";
import { examples, type JsonOption, jsonOption } from "../arguments.js";
import { connect } from "../connection.js";
import { printJson, printLines } from "../print.js";

export function addUrl(program: Command): void {
  program
    .command("url")
    .summary("print a link that signs in and opens a session")
    .description("Print a link that signs in once, within ten minutes.")
    .argument("[id]", "the session to open, by id, unique prefix or name")
    .option("--read-only", "the page may only watch, and sees only that session")
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe url $id", "troupe url $id --read-only"))
    .action(
      async (
        sessionId: string | undefined,
        { readOnly, json }: JsonOption & { readOnly?: boolean },
        command: Command,
      ) => {
        // An unset variable in a script must not widen the link to every session.
        if (sessionId === "") command.error("error: the id must not be empty");
        const { access } = await connect();
        const link = await access.createLink({ sessionId, readOnly });
        await (json ? printJson(CreateLinkResponseSchema, link) : printLines([link.url]));
      },
    );
}
