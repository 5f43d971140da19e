import type { Command } from "commander";
import type { Session } from "../../../proto/gen/troupe/v1/session_pb.js";
import { ListSessionsResponseSchema } from "../../../proto/gen/troupe/v1/session_service_pb.js";
import { examples, type JsonOption, jsonOption } from "../arguments.js";
import { connect } from "../connection.js";
import { describeCommand, describeState } from "../describe.js";
import { printJson, printLines, printTable } from "../print.js";
import { findProjectId } from "../projects.js";

const HEADINGS: readonly string[] = ["ID", "NAME", "STATE", "SIZE", "DIRECTORY", "COMMAND", "LAST COMMAND"];
/** One long script must not push every row off the screen. `troupe show` has the whole text. */
const MAX_CELL_CHARACTERS: number = 40;

export function addLs(program: Command): void {
  program
    .command("ls")
    .description("list sessions, oldest first")
    .option("--project <project>", "only this project's, by id or path")
    .option("-q, --quiet", "print the ids only")
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe ls", "troupe ls --project . --quiet"))
    .action(async ({ project, quiet, json }: JsonOption & { project?: string; quiet?: boolean }) => {
      const client = await connect();
      const list = await client.sessions.listSessions({
        projectId: project && (await findProjectId(client, project)),
      });
      if (json) await printJson(ListSessionsResponseSchema, list);
      else if (quiet) await printLines(list.sessions.map(({ id }) => id));
      else await printTable([HEADINGS, ...list.sessions.map(toRow)]);
    });
}

function toRow(session: Session): string[] {
  return [
    session.id,
    shorten(session.name),
    describeState(session),
    `${session.cols}x${session.rows}`,
    session.currentDirectory || session.cwd,
    shorten(describeCommand(session)),
    shorten(session.lastCommand),
  ];
}

function shorten(text: string): string {
  const characters = [...text];
  if (characters.length <= MAX_CELL_CHARACTERS) return text;
  return `${characters.slice(0, MAX_CELL_CHARACTERS - 3).join("")}...`;
}
