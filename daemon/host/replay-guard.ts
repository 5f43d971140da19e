// A replay that ends the host, as by exhausting its memory, would end every later host too, with its live
// sessions. So an empty file marks each attempt while it runs, and those that are left behind count the deaths.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ConnectError } from "@connectrpc/connect";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Log } from "../log.js";
import type { Recording } from "./recording.js";
import { reopen } from "./reopen.js";

/** The first death may have had another cause. The last attempt leaves the screen out. */
const MARKERS: readonly string[] = ["replay-1", "replay-2", "replay-3"];

export interface Opened {
  readonly recording: Recording;
  /** Why it has no screen, if it has none. */
  readonly noScreen?: ConnectError;
}

const underWay: Set<string> = new Set();
/** Repeated attempts take turns, so that one which is fatal does not count against the others. */
let repeating: Promise<unknown> = Promise.resolve();

/** Call it when the host exits of its own accord. */
export function withdrawReplays(): void {
  for (const marker of underWay) unmark(marker);
}

/** Reopens as much of a recording as earlier hosts have survived. */
export async function reopenGuarded(sessionId: string, folder: string, log: Log): Promise<Opened> {
  const markers = MARKERS.map((name) => join(folder, name));
  const marker = markers.find((path) => !existsSync(path));
  const givenUp = (what: string): ConnectError =>
    refusal(
      ErrorReason.UNREADABLE_STATE,
      `the process that owns the terminals died repeatedly while it rebuilt the ${what} of session ${sessionId}. To have it try again, delete ${folder}/replay-*`,
    );
  if (!marker) throw givenUp("recording");
  const withScreen = marker !== markers.at(-1);

  const attempt = async (): Promise<Opened> => {
    mark(marker);
    try {
      const recording = await reopen(sessionId, folder, log, withScreen);
      if (!withScreen) return { recording, noScreen: givenUp("screen") };
      for (const earlier of markers.slice(0, markers.indexOf(marker))) unmark(earlier);
      return { recording };
    } finally {
      unmark(marker);
    }
  };
  if (marker === markers[0]) return attempt();
  log.warn({ sessionId, withScreen }, "a host died while it replayed this session");
  const opened = repeating.then(attempt);
  repeating = opened.catch(() => {});
  return opened;
}

function mark(marker: string): void {
  try {
    writeFileSync(marker, "", { mode: 0o600 });
    underWay.add(marker);
  } catch {
    // A folder that cannot be written is still read.
  }
}

function unmark(marker: string): void {
  underWay.delete(marker);
  try {
    rmSync(marker, { force: true });
  } catch {
    // Likewise.
  }
}
