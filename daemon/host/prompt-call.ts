import type { MessageInitShape } from "@bufbuild/protobuf";
import { durationMs } from "@bufbuild/protobuf/wkt";
import { refusal } from "../../proto/errors.js";
import type { PromptResponseSchema } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { AgentState } from "../../proto/gen/troupe/v1/agent_pb.js";
import type { PromptRequest } from "../../proto/gen/troupe/v1/agent_service_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Cause } from "../../proto/gen/troupe/v1/event_pb.js";
import { MIN_TIMEOUT_MS } from "../timeouts.js";
import type { LiveSession } from "./live-session.js";
import { viewportLines } from "./read-screen.js";
import type { Submission, TurnLog } from "./turn-log.js";

/** An agent signals before it paints. The final screen is read after this much quiet, or at the latest ten times that. */
const PAINT_MS: number = 100;

/** Submits a prompt, and follows its turn as far as the request asks. */
export async function prompt(
  request: PromptRequest,
  cause: Cause | undefined,
  { agent, prompter, recording }: LiveSession,
  call: AbortSignal,
): Promise<MessageInitShape<typeof PromptResponseSchema>> {
  if (!agent || !prompter)
    throw refusal(ErrorReason.NOT_AN_AGENT, `session ${request.sessionId} runs no agent`);
  const ms = request.timeout && durationMs(request.timeout);
  const timeout = ms === undefined ? undefined : AbortSignal.timeout(Math.ceil(Math.max(ms, MIN_TIMEOUT_MS)));
  const signal = timeout ? AbortSignal.any([call, timeout]) : call;
  let submission: Submission | undefined;
  try {
    submission = await prompter.submit({ text: request.text, cause }, signal);
    await follow(request, submission, agent.turns, signal);
  } catch (error) {
    if (!timeout?.aborted || error !== timeout.reason) throw error;
    const after = `timed out after ${(ms ?? 0) / 1000} s`;
    if (!submission)
      throw refusal(ErrorReason.AGENT_BUSY, `${after}, before the agent was free. Nothing was typed`);
    if (request.wait)
      throw refusal(ErrorReason.WAIT_TIMED_OUT, `${after}. The prompt was submitted, and the agent goes on`);
  }
  const result = { turn: submission.turn, offset: BigInt(submission.offset) };
  if (!request.wait) return result;
  await recording.idle(PAINT_MS, AbortSignal.timeout(10 * PAINT_MS)).catch(() => {});
  return { ...result, screen: await recording.screen.read(viewportLines) };
}

async function follow(
  { wait, untilBlocked }: PromptRequest,
  submission: Submission,
  turns: TurnLog,
  signal: AbortSignal,
): Promise<void> {
  if (!wait && turns.state === AgentState.UNKNOWN) return;
  await turns.begun(submission, signal);
  while (wait && submission.turn && !submission.turn.endTime) {
    if (untilBlocked && turns.state === AgentState.BLOCKED) return;
    await turns.changed.next(signal);
  }
}
