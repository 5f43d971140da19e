import { join } from "node:path";
import { type Logger, pino } from "pino";
import { createStream } from "rotating-file-stream";

export type Log = Pick<Logger, "info" | "warn" | "error">;

export interface LogFile {
  /** Takes ids, sizes and error causes. Never give it a token, input or a request. */
  readonly log: Log;
  /** Resolves once every line is on disk. */
  close(): Promise<void>;
}

/** Opens `logs/NAME.log` in the state folder: JSON lines, in at most four files of 5 MB. */
export function openLog(state: string, name: string): LogFile {
  const file = createStream(`${name}.log`, { path: join(state, "logs"), size: "5M", rotate: 3, mode: 0o600 });
  // A full disk must not end the process, and there is nowhere left to report it.
  file.on("error", () => {});
  return {
    log: pino({ base: { pid: process.pid }, timestamp: pino.stdTimeFunctions.isoTime }, file),
    close: () => new Promise((resolve) => file.end(resolve)),
  };
}
