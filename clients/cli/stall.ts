import { setTimeout as delay } from "node:timers/promises";
import { durationFromMs } from "@bufbuild/protobuf/wkt";
import type { ReadScreenResponse } from "../../proto/gen/troupe/v1/screen_pb.js";
import type { TroupeClient } from "../sdk/client.js";
import { note } from "./print.js";

/** A command is left alone for this long, and must then stay silent as long. So a quick one costs no call. */
const QUIET_MS: number = 1000;

export interface Watched {
  readonly sessionId: string;
  /** The caller's standard input may hold something that was meant for the command. */
  readonly piped: boolean;
  /** False while output is still on its way to the caller, when the screen may be past the command. */
  caughtUp(): boolean;
}

/**
 * Says once what a silent command may be waiting for, since its output leaves out an unfinished line and a
 * full-screen program. It is only advice, so it ends quietly at the signal or at any error.
 */
export async function explainStall(
  { sessions }: TroupeClient,
  { sessionId, piped, caughtUp }: Watched,
  signal: AbortSignal,
): Promise<void> {
  if (!piped && !process.stderr.isTTY) return;
  const condition = { case: "idle", value: durationFromMs(QUIET_MS) } as const;
  try {
    for (;;) {
      await delay(QUIET_MS, undefined, { signal });
      await sessions.wait({ sessionId, condition }, { signal });
      const advice = piped
        ? onPipedInput(sessionId)
        : onScreen(sessionId, await sessions.readScreen({ sessionId }, { signal }));
      if (advice && caughtUp()) return note(advice);
    }
  } catch {}
}

/** Typing that input would be no cure: the shell would run whatever the command left unread. */
function onPipedInput(sessionId: string): string {
  return (
    "standard input is not passed on, since the command reads the session's terminal. " +
    `If it waits for input, put a pipe or < FILE inside the line, or type with: troupe send ${sessionId}`
  );
}

function onScreen(sessionId: string, { alternate, cursor, lines }: ReadScreenResponse): string | undefined {
  const remedy = `If it waits for keys, run in another terminal: troupe attach ${sessionId}`;
  if (alternate) return `the command shows a full-screen program. ${remedy}`;
  const unfinished = cursor?.col ? lines[cursor.row]?.trim() : undefined;
  return unfinished && `the command stands at "${unfinished}". ${remedy}`;
}
