import { CommanderError } from "commander";
import { errorMessage, errorReason } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { note } from "./print.js";

const EXIT_FAILED: number = 1;
const EXIT_USAGE: number = 2;
/** As timeout(1) has it. */
const EXIT_TIMED_OUT: number = 124;
const TIMEOUTS: readonly ErrorReason[] = [
  ErrorReason.WAIT_TIMED_OUT,
  ErrorReason.AGENT_BUSY,
  ErrorReason.COMMAND_NOT_STARTED,
];

/** What to do about a refusal, where the remedy is a matter of the command line. */
const HINTS: Partial<Record<ErrorReason, string>> = {
  [ErrorReason.PROMPT_OCCUPIED]: "See it with: troupe screen ID. To discard it: troupe keys ID C-c",
  [ErrorReason.SHELL_BUSY]: "See it with: troupe screen ID",
  [ErrorReason.UNCOMMITTED_CHANGES]: "To commit them all, add --commit MESSAGE.",
  [ErrorReason.AGENT_BLOCKED]: "See what it asks with: troupe screen ID",
  [ErrorReason.DRAFT_IN_THE_WAY]: "Whoever wrote it can send it, or clear it with Ctrl+C.",
  [ErrorReason.BAD_CREDENTIAL]: "Check TROUPE_TOKEN.",
};

/** Tells the user of an error, and returns the exit code for it. */
export function report(error: unknown): number {
  // Commander has printed its own message, or the help.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_USAGE;
  // The reader of a pipe has seen enough.
  if ((error as NodeJS.ErrnoException).code === "EPIPE") return 0;
  const reason = errorReason(error);
  const hint = HINTS[reason];
  note(hint ? `${errorMessage(error)}\n${hint}` : errorMessage(error));
  return TIMEOUTS.includes(reason) ? EXIT_TIMED_OUT : EXIT_FAILED;
}

/** Acts on each item in turn. One that fails is reported and fails the command, but stops no other. */
export async function forEach<T>(items: readonly T[], act: (item: T) => Promise<void>): Promise<void> {
  for (const item of items) {
    await act(item).catch((error: unknown) => {
      const code = report(error);
      process.exitCode ||= code;
    });
  }
}
