import { create } from "@bufbuild/protobuf";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { SessionState, SizeSchema } from "../../proto/gen/troupe/v1/session_pb.js";
import { DEFAULT_COLS, DEFAULT_ROWS, MIB } from "../../proto/limits.js";
import { DEFLATE } from "../deflate.js";
import type { Log } from "../log.js";
import { restore } from "../terminal/snapshot.js";
import { Activity } from "./activity.js";
import { readCheckpoint } from "./journal/checkpoint.js";
import { Journal } from "./journal/journal.js";
import { initialStatus, Recording } from "./recording.js";
import { Screen } from "./screen.js";

/** Replay waits for the emulator after this much, which bounds its backlog. */
const REPLAY_BYTES: number = 4 * MIB;

/**
 * Rebuilds a session that is not live from its latest checkpoint and the events
 * after it. One whose journal has no end was lost with its host. Writes nothing.
 * Without `withScreen`, no stored screen, size or output reaches the emulator.
 */
export async function reopen(
  sessionId: string,
  folder: string,
  log: Log,
  withScreen: boolean = true,
): Promise<Recording> {
  const journal = await Journal.open(folder);
  const activity = await Activity.open(folder);
  const checkpoint = withScreen ? await readCheckpoint(folder) : undefined;
  const screen = new Screen(create(SizeSchema, { cols: DEFAULT_COLS, rows: DEFAULT_ROWS }), undefined, {
    parsed: () => recording.noteParsed(),
    congested: () => {},
    failed: (err) => log.error({ sessionId, err }, "the emulator failed"),
  });
  const recording = new Recording(
    journal,
    activity,
    screen,
    checkpoint?.status ?? initialStatus(sessionId),
    () => {},
  );
  if (checkpoint) {
    await screen.run((emulator) => restore(emulator, checkpoint.state, checkpoint.history, DEFLATE));
    screen.offset = Number(checkpoint.offset);
    journal.end = Math.max(journal.end, screen.offset);
  }

  let lastTime = Date.now();
  let complete = false;
  for await (const entry of recording.follow(screen.offset, journal.end)) {
    const { kind } = entry;
    if (withScreen || (kind.case !== "output" && kind.case !== "resize")) recording.apply(entry);
    else if (kind.case === "resize") recording.update({ cols: kind.value.cols, rows: kind.value.rows });
    lastTime = entry.time || lastTime;
    complete = kind.case === "exit" || (kind.case === "state" && kind.value === SessionState.FAILED);
    if (entry.next - screen.offset > REPLAY_BYTES) await screen.read(() => {});
  }
  // The scrollback too, so that none of the replay is left for later.
  await screen.run(function* () {
    yield recording.noteParsed();
  });
  if (!recording.ended) recording.update({ failure: "the process that owned its terminal died" });
  recording.update({ storedBytes: BigInt(journal.bytes) });
  if (!complete) {
    // The checkpoint may have an end for which the journal had no room.
    const { exit, state, endTime } = recording.status;
    const time = endTime ? timestampMs(endTime) : lastTime;
    recording.append({ case: "state", value: recording.ended ? state : SessionState.LOST }, time);
    if (exit) recording.append({ case: "exit", value: exit }, time);
  }
  return recording;
}
