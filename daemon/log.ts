import { join } from "node:path";
import type { Writable } from "node:stream";
import { type Logger, pino } from "pino";
import { createStream } from "rotating-file-stream";

export type Log = Pick<Logger, "info" | "warn" | "error">;

export interface LogFile {
  /** Takes ids, sizes and error causes. Never give it a token, input or a request. */
  readonly log: Log;
  /** Resolves once every line is on disk. */
  close(): Promise<void>;
}

/** Libraries hang arguments, options and schemas on their errors, none of which belongs in a log. */
function causeOnly(error: unknown): object {
  if (!(error instanceof Error)) return { message: String(error) };
  const { name, message, code, stack } = error as NodeJS.ErrnoException;
  return { type: name, message, code, stack };
}

/** Opens `logs/NAME.log` in the state folder: JSON lines, in at most four files of 5 MB. */
export function openLog(state: string, name: string): LogFile {
  const open = (): Writable =>
    createStream(`${name}.log`, { path: join(state, "logs"), size: "5M", rotate: 3, mode: 0o600 })
      // A full disk must not end the process, and there is nowhere left to report it.
      .on("error", () => {});
  let file = open();
  let closed = false;
  const write = (line: string): void => {
    // A stream is destroyed by its first failure.
    if (file.destroyed && !closed) file = open();
    file.write(line);
  };
  return {
    log: pino(
      {
        base: { pid: process.pid },
        timestamp: pino.stdTimeFunctions.isoTime,
        serializers: { err: causeOnly },
      },
      { write },
    ),
    close: () => {
      closed = true;
      return new Promise((resolve) => file.end(resolve));
    },
  };
}
