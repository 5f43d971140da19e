import { z } from "zod";
import type { RunCommandResponse } from "../../../proto/gen/troupe/v1/command_pb.js";
import { PART_BYTES, pageOfStream } from "../bounds.js";
import { findOtherSession, findSession } from "../place.js";
import {
  type Call,
  countDown,
  defineTool,
  more,
  notes,
  REASON,
  REQUEST_ID,
  SESSION_ID,
  SKIP,
  TIMEOUT,
  type Tool,
} from "../tool.js";
import { COMMAND, END_OFFSET, viewCommand } from "../views.js";

const START_OFFSET: z.ZodInt = z.int().min(0).describe("The command's, from run_command or read_ledger");
/** Ample for a program to clean up after Ctrl+C. */
const INTERRUPT_SECONDS: number = 5;

const runCommand: Tool = defineTool({
  name: "run_command",
  title: "Run a command",
  description:
    "Runs a command line in a session's shell, and gives its output as plain text with its exit code. Variables and the directory carry over to the next. It waits behind earlier commands. At the timeout the command runs on, and the result says so. It runs on a terminal, so a question waits for an answer. In a shell that you did not start, turn pagers off, as with `git --no-pager`.",
  effect: "runs",
  input: {
    session_id: SESSION_ID.describe("A shell session, from start_session"),
    command: z.string().min(1).describe("One line or several, in the language of that shell"),
    reason: REASON,
    timeout_seconds: TIMEOUT,
    request_id: REQUEST_ID,
  },
  output: COMMAND.shape,
  async run({ session_id, command, reason, timeout_seconds }, call) {
    const left = countDown(timeout_seconds);
    const sessionId = await findOtherSession(session_id, call);
    const request = { sessionId, command, reason, requestId: call.requestId, maxOutputBytes: PART_BYTES };
    return viewCommand(
      await call.ask((options) => call.client.commands.runCommand({ ...request, timeout: left() }, options)),
    );
  },
});

const waitCommand: Tool = defineTool({
  name: "wait_command",
  title: "Wait for a command",
  description:
    "Waits for a command that has started, a person's too, and gives the same result as run_command.",
  effect: "reads",
  input: { session_id: SESSION_ID, start_offset: START_OFFSET, timeout_seconds: TIMEOUT },
  output: COMMAND.shape,
  run: async ({ session_id, start_offset, timeout_seconds }, call) =>
    viewCommand(await resultOf(await findSession(session_id, call), start_offset, timeout_seconds, call)),
});

const interruptCommand: Tool = defineTool({
  name: "interrupt_command",
  title: "Interrupt a command",
  description:
    "Presses Ctrl+C if that command still runs, so it never hits a later one, and gives the command's result. The shell stays.",
  effect: "destroys",
  input: { session_id: SESSION_ID, start_offset: START_OFFSET },
  output: COMMAND.shape,
  async run({ session_id, start_offset }, call) {
    const request = {
      sessionId: await findOtherSession(session_id, call),
      startOffset: BigInt(start_offset),
    };
    await call.ask((options) => call.client.commands.interruptCommand(request, options));
    const result = await resultOf(request.sessionId, start_offset, INTERRUPT_SECONDS, call);
    return viewCommand(result, "end its whole session with stop_session, since Ctrl+C did not end it");
  },
});

const readOutput: Tool = defineTool({
  name: "read_output",
  title: "Read output",
  description:
    "Reads what a session printed between two offsets as plain text, a page at a time, even if it has left the screen. To follow a log, give the end_offset of one result as the next start_offset. For a full-screen program or an agent, read_screen is clearer.",
  effect: "reads",
  input: {
    session_id: SESSION_ID,
    start_offset: z.int().min(0).optional().describe("Default: the session's start"),
    end_offset: z.int().min(0).optional().describe("Default: all so far"),
    skip: SKIP,
  },
  output: { output: z.string(), end_offset: END_OFFSET },
  async run(input, call) {
    const { client, ask } = call;
    const { start_offset = 0, skip } = input;
    const session_id = await findSession(input.session_id, call);
    // Fixed now, so that all pages are of one range, and the next read misses nothing.
    const end_offset = input.end_offset || Math.max(start_offset, await presentEnd(session_id, call));
    const range = { sessionId: session_id, startOffset: BigInt(start_offset), endOffset: BigInt(end_offset) };
    let expired = false;
    async function* pieces(options: { signal: AbortSignal }): AsyncIterable<string> {
      for await (const part of client.commands.readOutput(range, options)) {
        expired ||= part.expired > 0n;
        yield part.text;
      }
    }
    const { text, next } = await ask((options) => pageOfStream(pieces(options), skip));
    return {
      output: text,
      end_offset,
      note: notes(
        expired && "Some of this range is no longer retained.",
        more("read_output", { session_id, start_offset, end_offset }, next),
      ),
    };
  },
});

async function presentEnd(sessionId: string, { client, ask }: Call): Promise<number> {
  return Number((await ask((options) => client.sessions.readScreen({ sessionId }, options))).offset);
}

function resultOf(
  sessionId: string,
  startOffset: number,
  seconds: number,
  { client, ask }: Call,
): Promise<RunCommandResponse> {
  const left = countDown(seconds);
  const request = { sessionId, startOffset: BigInt(startOffset), maxOutputBytes: PART_BYTES };
  return ask((options) => client.commands.waitCommand({ ...request, timeout: left() }, options));
}

export const COMMAND_TOOLS: readonly Tool[] = [runCommand, waitCommand, interruptCommand, readOutput];
