import { create } from "@bufbuild/protobuf";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { SessionState, SizeSchema } from "../../proto/gen/troupe/v1/session_pb.js";
import { DEFAULT_COLS, DEFAULT_ROWS, MIB } from "../../proto/limits.js";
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
 */
export async function reopen(sessionId: string, folder: string, log: Log): Promise<Recording> {
  const journal = await Journal.open(folder);
  const activity = await Activity.open(folder);
  const checkpoint = await readCheckpoint(folder);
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
    restore(screen.emulator, checkpoint.state, checkpoint.history);
    screen.offset = Number(checkpoint.offset);
    journal.end = Math.max(journal.end, screen.offset);
  }

  let lastTime = Date.now();
  let complete = false;
  for await (const entry of recording.follow(screen.offset, journal.end)) {
    recording.apply(entry);
    lastTime = entry.time || lastTime;
    complete =
      entry.kind.case === "exit" || (entry.kind.case === "state" && entry.kind.value === SessionState.FAILED);
    if (entry.next - screen.offset > REPLAY_BYTES) await screen.read(() => {});
  }
  await screen.read(() => recording.noteParsed());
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
