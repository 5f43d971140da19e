import type { Command } from "commander";
import { ProfileSchema, type Session, SessionSchema } from "../../../proto/gen/troupe/v1/session_pb.js";
import { enumName, examples, type JsonOption, jsonOption, sessionArgument } from "../arguments.js";
import { connect } from "../connection.js";
import { describeCommand, describeState, describeTime, describeTurn } from "../describe.js";
import { printJson, printTable } from "../print.js";

export function addShow(program: Command): void {
  program
    .command("show")
    .description("describe a session")
    .addArgument(sessionArgument())
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe show $id", "troupe show $id --json"))
    .action(async (sessionId: string, { json }: JsonOption) => {
      const { sessions } = await connect();
      const session = (await sessions.getSession({ sessionId })).session as Session;
      await (json ? printJson(SessionSchema, session) : printTable(toRows(session)));
    });
}

function toRows(session: Session): string[][] {
  const unhandled = Object.entries(session.unhandledSequences).sort(([, a], [, b]) => b - a);
  const facts: Record<string, string> = {
    Id: session.id,
    Name: session.name,
    State: describeState(session) + (session.exit?.stopped ? " (stopped)" : ""),
    Failure: session.failure,
    "Not recording": session.recordingFailure,
    Command: describeCommand(session),
    Profile: enumName(ProfileSchema, session.profile),
    Provider: session.provider,
    Goal: session.goal,
    Skill: `${session.skill} ${session.skillArguments}`.trim(),
    "Agent says": session.agent?.message ?? "",
    Turn: session.agent ? describeTurn(session.agent) : "",
    Resumable: session.resumable ? "yes" : "",
    Pid: session.pid ? String(session.pid) : "",
    Size: `${session.cols}x${session.rows}`,
    Project: session.projectId,
    "Started in": session.cwd,
    Directory: session.currentDirectory,
    Branch: session.branch,
    Title: session.title,
    "Last command": session.lastCommand,
    Created: describeTime(session.createTime),
    Ended: describeTime(session.endTime),
    Replaces: session.replaces,
    "Replaced by": session.replacedBy,
    "Unhandled sequences": unhandled.map(([name, count]) => `${name} (${count})`).join(", ") || "none",
  };
  return Object.entries(facts).filter(([, value]) => value !== "");
}
