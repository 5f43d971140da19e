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
    .argument("[id]", "the session to open, by id or unique prefix")
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe url $id"))
    .action(async (sessionId: string | undefined, { json }: JsonOption) => {
      const { access } = await connect();
      const link = await access.createLink({ sessionId });
      await (json ? printJson(CreateLinkResponseSchema, link) : printLines([link.url]));
    });
}
