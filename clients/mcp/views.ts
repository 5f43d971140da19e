// Sessions, screens and commands, as several tools show them. What is empty is left out.
import { durationMs } from "@bufbuild/protobuf/wkt";
import { z } from "zod";
import type { RunCommandResponse } from "../../proto/gen/troupe/v1/command_pb.js";
import type { Session } from "../../proto/gen/troupe/v1/session_pb.js";
import { describeCommand, describeState } from "../cli/describe.js";
import { brief, type Page, pageOf } from "./bounds.js";
import { type Call, type Noted, nextCall, notes } from "./tool.js";

export const SESSION = z.object({
  session_id: z.string(),
  name: z.string().optional(),
  program: z.string().optional(),
  state: z
    .string()
    .describe(
      'Such as "running" or "exited 0". For an agent: "starting", "idle", "working", "blocked" or "unknown"',
    ),
  message: z.string().optional().describe("Why it failed, or what a blocked agent asks"),
  directory: z.string(),
  branch: z.string().optional(),
  last_command: z.string().optional(),
  is_you: z.boolean().optional().describe("You yourself run in this session"),
});

export function viewSession(session: Session): z.infer<typeof SESSION> {
  return {
    session_id: session.id,
    name: brief(session.name),
    program: brief(describeCommand(session)),
    state: describeState(session),
    message: brief(session.failure || session.agent?.message || session.agent?.need),
    directory: session.currentDirectory || session.cwd,
    branch: brief(session.branch),
    last_command: brief(session.lastCommand),
    is_you: session.id === process.env.TROUPE_SESSION || undefined,
  };
}

/** A screen's rows as one text, without the empty ones at the bottom. */
export function pageOfScreen(rows: readonly string[], skip?: number): Page {
  return pageOf(rows.join("\n").trimEnd(), skip);
}

export const END_OFFSET: z.ZodNumber = z
  .number()
  .describe("To get only later output, give this as wait's since or read_output's start_offset");

export const GLANCE = { session: SESSION, screen: z.string(), end_offset: END_OFFSET };

/** A session and its screen as they stand, which saves the model a call to see what came of its last. */
export async function glance(
  sessionId: string,
  { client, ask }: Call,
  note?: string | false,
): Promise<z.infer<z.ZodObject<typeof GLANCE>> & Noted> {
  const [{ session }, { lines, offset }] = await Promise.all([
    ask((options) => client.sessions.getSession({ sessionId }, options)),
    ask((options) => client.sessions.readScreen({ sessionId, joinWrapped: true }, options)),
  ]);
  const { text, next } = pageOfScreen(lines);
  const rest = nextCall("read_screen", { session_id: sessionId, skip: next });
  return {
    session: viewSession(session as Session),
    screen: text,
    end_offset: Number(offset),
    note: notes(note, next !== undefined && `The screen is cut. For the rest: ${rest}`),
  };
}

export const COMMAND = z.object({
  exit_code: z.number().optional().describe("Absent while it runs, or if its session was stopped"),
  running: z.boolean(),
  output: z.string(),
  directory: z.string().describe("Where it started"),
  duration_ms: z.number(),
  start_offset: z.number().describe("Names this command in its session"),
  end_offset: z.number(),
});

/** `toEnd` says what would end it, in case it still runs. */
export function viewCommand(
  result: RunCommandResponse,
  toEnd: string = "end it with interrupt_command",
): z.infer<typeof COMMAND> & Noted {
  const { sessionId: session_id, output, omitted, running } = result;
  const [start_offset, end_offset] = [Number(result.startOffset), Number(result.endOffset)];
  const skip = omitted && Buffer.from(output).toString("utf8", 0, omitted.headBytes).length;
  return {
    exit_code: result.exitCode,
    running,
    output,
    directory: result.directory,
    duration_ms: result.duration ? durationMs(result.duration) : 0,
    start_offset,
    end_offset,
    note: notes(
      running &&
        `It still runs. Answer it with send_keys, ${toEnd}, or wait on: ${nextCall("wait_command", { session_id, start_offset })}`,
      omitted &&
        `${omitted.bytes} bytes in the middle are left out. For them: ${nextCall("read_output", { session_id, start_offset, end_offset, skip })}`,
      result.sessionEnded && "The session has ended.",
      result.outputExpired && "Some of the output is no longer retained.",
    ),
  };
}
