import { randomUUID } from "node:crypto";
import { durationFromMs } from "@bufbuild/protobuf/wkt";
import type { Command } from "commander";
import { AgentState, TurnOutcome, TurnOutcomeSchema } from "../../../proto/gen/troupe/v1/agent_pb.js";
import { type PromptResponse, PromptResponseSchema } from "../../../proto/gen/troupe/v1/agent_service_pb.js";
import { MAX_PROMPT_BYTES, MIB } from "../../../proto/limits.js";
import { retry } from "../../sdk/retry.js";
import { resolveSessionId } from "../../sdk/sessions.js";
import {
  enumName,
  examples,
  type JsonOption,
  jsonOption,
  reasonOption,
  seconds,
  sessionArgument,
} from "../arguments.js";
import { connect } from "../connection.js";
import { PATIENTLY } from "../patience.js";
import { note, printJson, printLines } from "../print.js";
import { readStandardInput } from "../standard-input.js";

interface PromptOptions extends JsonOption {
  readonly wait?: boolean;
  readonly untilBlocked?: boolean;
  readonly reason?: string;
  readonly requestId?: string;
  /** In milliseconds. */
  readonly timeout?: number;
}

const LONG_PROMPT: string = `a prompt has at most ${MAX_PROMPT_BYTES / MIB} MiB`;

export function addPrompt(program: Command): void {
  program
    .command("prompt")
    .summary("give an agent a prompt, once it is idle")
    .description(
      "Give an agent a prompt, once it is idle. It is refused, with nothing typed, if the agent waits for an answer or a person has a draft. With --wait it exits 1 unless the turn completes, and 124 on a timeout.",
    )
    .addArgument(sessionArgument())
    .argument("[text]", "the prompt, of any number of lines (default: standard input)")
    .option("--wait", "wait for the turn's end, and print the screen")
    .option("--until-blocked", "as --wait, but return also when the agent waits for an answer")
    .option("--timeout <seconds>", "give up after this long (default: never)", seconds)
    .addOption(reasonOption())
    .option("--request-id <id>", "running it again with this id submits nothing, and follows the same turn")
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples(
        'troupe prompt $id "Fix the failing test" --wait',
        "troupe prompt $id --until-blocked < task.md",
      ),
    )
    .action(async (id: string, text: string | undefined, { json, timeout, ...options }: PromptOptions) => {
      const client = await connect();
      const request = {
        ...options,
        sessionId: await resolveSessionId(client, id),
        text: text ?? (await readStandardInput(MAX_PROMPT_BYTES, LONG_PROMPT)).toString(),
        wait: options.wait || options.untilBlocked,
        requestId: options.requestId ?? randomUUID(),
      };
      const deadline = timeout === undefined ? undefined : Date.now() + timeout;
      const response = await retry(
        () =>
          client.agents.prompt({
            ...request,
            timeout: deadline === undefined ? undefined : durationFromMs(Math.max(0, deadline - Date.now())),
          }),
        { ...PATIENTLY, patienceMs: timeout ?? Infinity },
      );
      const { screen } = response;
      await (json
        ? printJson(PromptResponseSchema, response)
        : printLines(screen.slice(0, screen.findLastIndex(Boolean) + 1)));
      if (request.wait) reportEnd(response);
    });
}

function reportEnd({ turn, session }: PromptResponse): void {
  if (turn?.outcome === TurnOutcome.COMPLETED) return;
  const words = session?.agent?.message ? `: ${session.agent.message}` : "";
  if (!turn) note("the prompt was submitted, but the agent signalled no turn to wait for");
  else if (turn.endTime) note(`the turn ended as ${enumName(TurnOutcomeSchema, turn.outcome)}${words}`);
  else note(`the agent waits for an answer${session?.agent?.state === AgentState.BLOCKED ? words : ""}`);
  if (turn) process.exitCode = 1;
}
