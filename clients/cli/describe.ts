import { basename } from "node:path";
import { type Timestamp, timestampDate } from "@bufbuild/protobuf/wkt";
import { type Exit, type Session, SessionStateSchema } from "../../proto/gen/troupe/v1/session_pb.js";
import { enumName } from "./arguments.js";

/** "running", "exited 3" or "killed SIGINT". */
export function describeState({ state, exit }: Session): string {
  return exit ? describeExit(exit) : enumName(SessionStateSchema, state);
}

export function describeExit({ status }: Exit): string {
  if (status.case === undefined) return "exited";
  return `${status.case === "signal" ? "killed" : "exited"} ${status.value}`;
}

/** What a session runs, quoted as one would type it. */
export function describeCommand({ command, provider, program }: Session): string {
  if (command.length === 0) return provider || basename(program);
  return command
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ");
}

export function describeTime(time: Timestamp | undefined): string {
  return time ? timestampDate(time).toISOString() : "";
}
