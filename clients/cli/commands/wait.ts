import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";
import { type Command, InvalidArgumentError } from "commander";
import { refusal } from "../../../proto/errors.js";
import { AgentStateSchema } from "../../../proto/gen/troupe/v1/agent_pb.js";
import { ErrorReason } from "../../../proto/gen/troupe/v1/errors_pb.js";
import { SessionStateSchema } from "../../../proto/gen/troupe/v1/session_pb.js";
import { type WaitRequest, WaitResponseSchema } from "../../../proto/gen/troupe/v1/session_service_pb.js";
import { retry } from "../../sdk/retry.js";
import { resolveSessionId } from "../../sdk/sessions.js";
import {
  enumName,
  examples,
  integer,
  type JsonOption,
  jsonOption,
  offset,
  seconds,
  sessionArgument,
} from "../arguments.js";
import { connect } from "../connection.js";
import { PATIENTLY } from "../patience.js";
import { printJson } from "../print.js";

interface WaitOptions extends JsonOption {
  readonly text?: string;
  readonly output?: string;
  readonly since?: bigint;
  readonly idle?: number;
  readonly exit?: boolean;
  readonly state?: WaitRequest["condition"];
  /** In milliseconds. */
  readonly timeout?: number;
}

/** A session has started by the time that its id is known, so "starting" is its agent's. */
const STATES: ReadonlyMap<string, WaitRequest["condition"]> = new Map(
  (
    [
      ["state", SessionStateSchema],
      ["agentState", AgentStateSchema],
    ] as const
  ).flatMap(([kind, schema]) =>
    schema.values
      .slice(1)
      .map(({ number }) => [enumName(schema, number), { case: kind, value: number }] as const),
  ),
);

function parseState(text: string): WaitRequest["condition"] {
  const condition = STATES.get(text.toLowerCase());
  if (!condition) throw new InvalidArgumentError(`It must be one of ${[...STATES.keys()].join(", ")}.`);
  return condition;
}

export function addWait(program: Command): void {
  program
    .command("wait")
    .summary("wait until a condition holds")
    .description(
      "Wait until one condition holds. Exits 0 then, 124 on a timeout, and 1 if it no longer can hold.",
    )
    .addArgument(sessionArgument())
    .option("--text <regex>", "the screen matches")
    .option("--output <regex>", "the output matches, without its escape sequences")
    .option("--since <offset>", 'with --output: match from here, such as the offset of "send --json"', offset)
    .option("--idle <ms>", "the program has written nothing for this long", integer())
    .option("--exit", "the session has ended")
    .option(
      "--state <state>",
      `the session or its agent is in this state: ${[...STATES.keys()].join(", ")}`,
      parseState,
    )
    .option("--timeout <seconds>", "give up after this long (default: never)", seconds)
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples(
        "troupe wait $id --text 'listening on \\d+' --timeout 30",
        "troupe wait $id --idle 500",
        "troupe wait $id --state blocked",
        "troupe wait $id --exit",
      ),
    )
    .action(async (id: string, options: WaitOptions, command: Command) => {
      const { since, timeout, json } = options;
      const [condition, ...others] = conditionsOf(options);
      if (!condition || others.length > 0)
        command.error("error: give one of --text, --output, --idle, --exit and --state");
      if (since !== undefined && condition.case !== "output") command.error("error: --since needs --output");

      const client = await connect();
      const request = { sessionId: await resolveSessionId(client, id), condition, since };
      // The daemon keeps the time while it is there. The signal ends only a wait for its return.
      const signal = timeout === undefined ? undefined : AbortSignal.timeout(timeout);
      const deadline = Date.now() + (timeout ?? 0);
      const held = await retry(
        () =>
          client.sessions.wait({
            ...request,
            timeout: signal && durationFromMs(Math.max(0, deadline - Date.now())),
          }),
        { ...PATIENTLY, signal },
      ).catch((error: unknown) => {
        const gaveUp = signal?.aborted && ConnectError.from(error).code === Code.Canceled;
        throw gaveUp ? refusal(ErrorReason.WAIT_TIMED_OUT, "timed out while the daemon was away") : error;
      });
      if (json) await printJson(WaitResponseSchema, held);
    });
}

function conditionsOf({ text, output, idle, exit, state }: WaitOptions): WaitRequest["condition"][] {
  const conditions: WaitRequest["condition"][] = [];
  if (text !== undefined) conditions.push({ case: "text", value: text });
  if (output !== undefined) conditions.push({ case: "output", value: output });
  if (idle !== undefined) conditions.push({ case: "idle", value: durationFromMs(idle) });
  if (exit) conditions.push({ case: "exit", value: true });
  if (state !== undefined) conditions.push(state);
  return conditions;
}
