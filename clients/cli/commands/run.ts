import { basename } from "node:path";
import { durationFromMs } from "@bufbuild/protobuf/wkt";
import type { Command } from "commander";
import { refusal } from "../../../proto/errors.js";
import {
  type RunCommandResponse,
  RunCommandResponseSchema,
} from "../../../proto/gen/troupe/v1/command_pb.js";
import { ErrorReason } from "../../../proto/gen/troupe/v1/errors_pb.js";
import { KIB, MAX_COMMAND_BYTES } from "../../../proto/limits.js";
import type { TroupeClient } from "../../sdk/client.js";
import { retry } from "../../sdk/retry.js";
import { createSession, resolveSessionId } from "../../sdk/sessions.js";
import { uniqueId } from "../../sdk/unique-id.js";
import {
  dashesAdvice,
  examples,
  type JsonOption,
  jsonOption,
  type ReasonOption,
  reasonOption,
  seconds,
} from "../arguments.js";
import { connect } from "../connection.js";
import { quoteWords } from "../describe.js";
import { isRemote, localEnvironment, NO_PAGER } from "../environment.js";
import { PATIENTLY } from "../patience.js";
import { place } from "../place.js";
import { note, printJson, write } from "../print.js";
import { explainStall } from "../stall.js";
import { isInputRedirected, readStandardInput } from "../standard-input.js";

interface RunOptions extends JsonOption, ReasonOption {
  /** In milliseconds. */
  readonly timeout?: number;
  readonly requestId?: string;
  readonly raw?: boolean;
  readonly keep?: boolean;
}

interface Circumstances {
  /** Standard input may hold something that was meant for the command. */
  readonly piped: boolean;
  /** The shell is removed afterwards. */
  readonly temporary?: boolean;
}

/** As a shell reports a command that Ctrl+C ended. */
const EXIT_INTERRUPTED: number = 130;

export function addRun(program: Command): void {
  program
    .command("run")
    .usage("[options] [id] -- <line>")
    .summary("run a command line in a session's shell")
    .description(
      "Run a command line in a session's shell, or with no id in a temporary one. Prints its output as plain " +
        "text, and exits with its code, or 124 on a timeout. Ctrl+C interrupts it. The command reads the " +
        "session's terminal, and not this standard input.",
    )
    .argument(
      "<words...>",
      'the id, and after -- a line, or a program and its arguments; "-" reads the line from standard input',
    )
    .option("--timeout <seconds>", "stop waiting after this long (default: never)", seconds)
    .option("--request-id <id>", "a second call with this id waits for the first one's command")
    .option("--raw", "print the program's own bytes")
    .option("--keep", "keep the temporary shell, and so its output")
    .addOption(reasonOption())
    .addOption(jsonOption())
    .showHelpAfterError(dashesAdvice("the line"))
    .addHelpText(
      "after",
      examples(
        "troupe run $id -- 'cd web && npm test'",
        "troupe run --reason 'check the build' -- make",
        "troupe run $id -- - < steps.sh",
      ),
    )
    .action(async (words: string[], options: RunOptions, command: Command) => {
      const dashes = process.argv.indexOf("--");
      const named = dashes < 0 ? words.length - 1 : words.length - (process.argv.length - dashes - 1);
      if (named > 1 || named === words.length)
        command.error("error: give an id or none, then -- and the line");
      // The caller's shell has taken the quotes off several words, and the session's must not split them again.
      const given = words.length - named === 1 ? (words[named] as string) : quoteWords(words.slice(named));
      const line = given === "-" ? await readLine() : given;
      const piped = given !== "-" && isInputRedirected();
      const client = await connect();
      if (named === 1)
        return run(client, await resolveSessionId(client, words[0] as string), line, { ...options, piped });

      const { id } = await createSession(client, {
        ...(await place(client, undefined, undefined)),
        name: "run",
        reason: options.reason,
        command: isRemote() || /^(bash|zsh|fish)/.test(basename(process.env.SHELL ?? "")) ? [] : ["bash"],
        environment: localEnvironment(),
        env: NO_PAGER,
      });
      if (options.keep) note(`the shell is session ${id}`);
      try {
        await run(client, id, line, { ...options, piped, temporary: !options.keep });
      } finally {
        if (!options.keep) await client.sessions.removeSession({ sessionId: id, force: true });
      }
    });
}

async function run(
  client: TroupeClient,
  sessionId: string,
  command: string,
  { timeout, requestId = uniqueId(), raw, reason, json, piped, temporary }: RunOptions & Circumstances,
): Promise<void> {
  const deadline = Date.now() + (timeout ?? 0);
  const leave = new AbortController();
  const { signal } = leave;
  const kept: Uint8Array[] = [];
  let startOffset: bigint | undefined;
  let interrupted = false;
  let printed = 0;

  // The first Ctrl+C is for the command, and another gives up on it.
  process.on("SIGINT", () => {
    if (startOffset === undefined || interrupted) leave.abort();
    else client.commands.interruptCommand({ sessionId, startOffset }).catch(() => leave.abort());
    interrupted = true;
  });
  if (temporary) for (const name of ["SIGTERM", "SIGHUP"]) process.on(name, () => leave.abort());

  /** After a restart of the daemon, the same request id gives the same output again. */
  async function attempt(over: AbortSignal): Promise<RunCommandResponse> {
    const left = timeout === undefined ? undefined : durationFromMs(Math.max(1, deadline - Date.now()));
    const request = { sessionId, command, requestId, raw, reason, timeout: left };
    let seen = 0;
    let writing = false;
    for await (const { kind } of client.commands.streamCommand(request, { signal })) {
      if (kind.case === "started") {
        startOffset = kind.value.startOffset;
        void explainStall(client, { sessionId, piped, caughtUp: () => !writing }, over);
      }
      if (kind.case === "result") return kind.value;
      if (kind.case !== "output") continue;
      if (kind.value.expired) note(`gap: ${kind.value.expired} bytes of the output are no longer retained`);
      const bytes = raw ? kind.value.raw : Buffer.from(kind.value.text);
      const fresh = bytes.subarray(Math.max(0, printed - seen));
      seen += bytes.length;
      printed += fresh.length;
      writing = true;
      if (json) kept.push(fresh);
      else await write(fresh);
      writing = false;
    }
    throw new Error("the daemon gave no result");
  }

  function watchedAttempt(): Promise<RunCommandResponse> {
    const over = new AbortController();
    return attempt(over.signal).finally(() => over.abort(null));
  }

  const result = await retry(watchedAttempt, { ...PATIENTLY, signal }).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  process.exitCode = result ? (result.exitCode ?? 1) : EXIT_INTERRUPTED;
  if (!result) {
    if (startOffset !== undefined && !temporary)
      note(`gave up on the command, which may still run. See it with: troupe screen ${sessionId}`);
    return;
  }
  const output = Buffer.concat(kept);
  if (json)
    await printJson(RunCommandResponseSchema, {
      ...result,
      ...(raw ? { rawOutput: output } : { output: `${output}` }),
    });
  if (result.running) {
    const advice = `It still runs. To wait again, add --request-id ${requestId}; to end it: troupe keys ${sessionId} C-c`;
    throw refusal(
      ErrorReason.WAIT_TIMED_OUT,
      `the command timed out. ${temporary ? "Its shell was ended." : advice}`,
    );
  }
  if (result.exitCode === undefined) note("the session ended before the command did");
}

/** The decoder drops a byte order mark. */
async function readLine(): Promise<string> {
  const tooLong = `a command has at most ${MAX_COMMAND_BYTES / KIB} KiB`;
  return new TextDecoder().decode(await readStandardInput(MAX_COMMAND_BYTES, tooLong));
}
