import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { z } from "zod";
import { errorReason } from "../../../proto/errors.js";
import { AgentState, TurnOutcomeSchema } from "../../../proto/gen/troupe/v1/agent_pb.js";
import { ErrorReason } from "../../../proto/gen/troupe/v1/errors_pb.js";
import type { WaitRequest, WaitResponse } from "../../../proto/gen/troupe/v1/session_service_pb.js";
import { MIB, SCROLLBACK_ROWS } from "../../../proto/limits.js";
import { enumName } from "../../cli/arguments.js";
import { brief } from "../bounds.js";
import { findOtherSession, findSession } from "../place.js";
import {
  type Call,
  countDown,
  defineTool,
  more,
  nextCall,
  notes,
  REASON,
  REQUEST_ID,
  SESSION_ID,
  SKIP,
  TIMEOUT,
  type Tool,
} from "../tool.js";
import { GLANCE, glance, pageOfScreen } from "../views.js";

type Condition = WaitRequest["condition"];

/** After keys or an agent's signal, a program that has been quiet for this long has usually drawn what follows. */
const SETTLED_MS: number = 150;
/** One that never falls quiet is shown as it is after this long. */
const SETTLE_SECONDS: number = 1.5;

const sendKeys: Tool = defineTool({
  name: "send_keys",
  title: "Type into a session",
  description:
    "Types text and then presses keys, and gives the screen a moment later. It is for interactive programs and their questions: use run_command at a shell's prompt, and prompt_agent for an agent. Look at the screen first, as a person may be typing too.",
  effect: "runs",
  input: {
    session_id: SESSION_ID,
    text: z.string().max(MIB).optional().describe("Typed as it is, with no Enter after it"),
    paste: z.boolean().optional().describe("Paste the text, so that its line breaks do not act as Enter"),
    keys: z
      .array(z.string())
      .optional()
      .describe('Such as ["Enter"], ["C-c"], ["Escape"], ["Down", "Tab"], ["M-x"] or ["F5"]'),
    reason: REASON,
    request_id: REQUEST_ID,
  },
  output: { ...GLANCE, offset: z.number().describe("Where the output that it causes starts") },
  async run({ session_id, text = "", paste, keys, reason }, call) {
    if (!text && !keys?.length) throw new Error("Give text, keys or both.");
    const sessionId = await findOtherSession(session_id, call);
    const once = { clientId: call.requestId, sequence: 1n };
    const request = { sessionId, data: Buffer.from(text), paste, keys, reason, ...once };
    const { offset } = await call.ask((options) => call.client.sessions.sendInput(request, options));
    await settle(sessionId, call);
    return { ...(await glance(sessionId, call)), offset: Number(offset) };
  },
});

const readScreen: Tool = defineTool({
  name: "read_screen",
  title: "Read the screen",
  description:
    "Gives what a session's terminal shows now, as plain text. It works after the session has ended too.",
  effect: "reads",
  input: {
    session_id: SESSION_ID,
    history_rows: z
      .int()
      .min(0)
      .max(SCROLLBACK_ROWS)
      .optional()
      .describe("Start this many rows above the screen"),
    skip: SKIP,
  },
  output: {
    screen: z.string(),
    cursor: z
      .object({ row: z.number(), col: z.number() })
      .optional()
      .describe("From 0. Absent if it is hidden"),
    full_screen: z.boolean().describe("A program such as an editor or a pager has taken the screen"),
    history_rows: z.number().describe("How many rows lie above the screen"),
  },
  async run(input, { client, ask }) {
    const { session_id, history_rows, skip } = input;
    const history = history_rows ? { start: -history_rows } : undefined;
    const { lines, cursor, alternate, historyRows } = await ask((options) =>
      client.sessions.readScreen({ sessionId: session_id, history, joinWrapped: true }, options),
    );
    const { text, next } = pageOfScreen(lines, skip);
    return {
      screen: text,
      cursor: cursor?.visible ? { row: cursor.row, col: cursor.col } : undefined,
      full_screen: alternate,
      history_rows: historyRows,
      note: more("read_screen", input, next),
    };
  },
});

const wait: Tool = defineTool({
  name: "wait",
  title: "Wait for a session",
  description:
    "Waits until something holds in a session, and gives its screen. Use it instead of sleeping or polling. It returns at once if that already holds, and with `met` false at the timeout.",
  effect: "reads",
  input: {
    session_id: SESSION_ID,
    until: z
      .enum(["screen_matches", "output_matches", "silence", "agent_stops", "exit"])
      .describe(
        "output_matches also finds what has scrolled away. agent_stops: it is idle, or asks a question",
      ),
    pattern: z.string().optional().describe("A JavaScript regular expression. ^ and $ match at each line"),
    since: z
      .int()
      .min(0)
      .optional()
      .describe("For output_matches: an offset from an earlier result, so that older output cannot match"),
    silence_ms: z.int().min(1).default(1000),
    timeout_seconds: TIMEOUT,
  },
  output: { met: z.boolean(), match: z.string().optional(), ...GLANCE },
  async run({ session_id, until, pattern = "", since = 0, silence_ms, timeout_seconds }, call) {
    if (until.endsWith("_matches") !== Boolean(pattern))
      throw new Error("screen_matches and output_matches need a pattern, and the others take none.");
    if (since && until !== "output_matches") throw new Error("Only output_matches takes since.");
    const sessionId = await findSession(session_id, call);
    const conditions: Record<typeof until, Condition[]> = {
      screen_matches: [{ case: "text", value: pattern }],
      output_matches: [{ case: "output", value: pattern }],
      silence: [{ case: "idle", value: durationFromMs(silence_ms) }],
      agent_stops: [AgentState.IDLE, AgentState.BLOCKED].map((value) => ({ case: "agentState", value })),
      exit: [{ case: "exit", value: true }],
    };
    const end = await firstOf(sessionId, conditions[until], timeout_seconds, call, BigInt(since));
    // An agent signals before it paints.
    if (until === "agent_stops" && typeof end !== "string") await settle(sessionId, call);
    if (typeof end !== "string")
      return { met: true, match: brief(end.match), ...(await glance(sessionId, call)) };
    const seen = await glance(sessionId, call);
    const mute = until === "agent_stops" && seen.session.state === "unknown";
    const why = mute
      ? "This agent does not signal its state. Wait for a pattern or for silence instead."
      : end;
    return { met: false, ...seen, note: notes(why, seen.note) };
  },
});

const promptAgent: Tool = defineTool({
  name: "prompt_agent",
  title: "Prompt an agent",
  description:
    "Gives the coding agent in a session a prompt once it is idle, waits until it has finished or asks a question, and gives its screen. At the timeout the agent works on. Nothing is typed if it already waits for an answer, or a person has a draft.",
  effect: "runs",
  input: {
    session_id: SESSION_ID,
    prompt: z.string().min(1).describe("Any number of lines"),
    reason: REASON,
    timeout_seconds: TIMEOUT,
    request_id: REQUEST_ID,
  },
  output: {
    outcome: z
      .string()
      .optional()
      .describe('"completed", "interrupted", "failed" or "abandoned". Absent until its turn has ended'),
    ...GLANCE,
  },
  async run({ session_id, prompt, reason, timeout_seconds }, call) {
    const left = countDown(timeout_seconds);
    const sessionId = await findOtherSession(session_id, call);
    const request = {
      sessionId,
      text: prompt,
      reason,
      requestId: call.requestId,
      wait: true,
      untilBlocked: true,
    };
    const waitOn = nextCall("wait", { session_id: sessionId, until: "agent_stops" });
    const response = await call
      .ask((options) => call.client.agents.prompt({ ...request, timeout: left() }, options))
      .catch((error: unknown) => {
        if (errorReason(error) !== ErrorReason.WAIT_TIMED_OUT) throw error;
      });
    if (!response) return glance(sessionId, call, `It is still at work. Do not prompt it again: ${waitOn}`);
    const { turn } = response;
    if (!turn) return glance(sessionId, call, "The prompt was submitted, but the agent signalled no turn.");
    if (turn.outcome)
      return { outcome: enumName(TurnOutcomeSchema, turn.outcome), ...(await glance(sessionId, call)) };
    const note = `It waits for an answer. Leave an approval to the user, unless they asked you to answer it with send_keys. Then: ${waitOn}`;
    return glance(sessionId, call, note);
  },
});

async function settle(sessionId: string, call: Call): Promise<void> {
  await firstOf(sessionId, [{ case: "idle", value: durationFromMs(SETTLED_MS) }], SETTLE_SECONDS, call);
}

/** Waits for the first of some conditions to hold. If none does, it gives the reason as a note. */
async function firstOf(
  sessionId: string,
  conditions: readonly Condition[],
  seconds: number,
  { client, ask }: Call,
  since?: bigint,
): Promise<WaitResponse | string> {
  const left = countDown(seconds);
  try {
    return await Promise.race(
      conditions.map((condition) =>
        ask((options) => client.sessions.wait({ sessionId, condition, since, timeout: left() }, options)),
      ),
    );
  } catch (error) {
    const reason = errorReason(error);
    if (reason === ErrorReason.SESSION_ENDED) return "The session has ended, so that can no longer happen.";
    if (reason === ErrorReason.WAIT_TIMED_OUT)
      return `Not within ${seconds} s. Look at the screen, or wait again.`;
    throw error;
  }
}

export const TERMINAL_TOOLS: readonly Tool[] = [sendKeys, readScreen, wait, promptAgent];
