import { type Timestamp, timestampMs } from "@bufbuild/protobuf/wkt";
import { shellStatus } from "../../proto/exit-status.js";
import { RecordKind } from "../../proto/gen/troupe/v1/ledger_pb.js";
import type { Session } from "../../proto/gen/troupe/v1/session_pb.js";
import { KIB } from "../../proto/limits.js";
import { timeOf } from "../../proto/replay-clock.js";
import { shorten } from "../../proto/text.js";
import type { Row } from "../store/ledger.js";
import { repaint } from "../terminal/repaint.js";
import { inTurns } from "../turns.js";
import { CastWriter } from "./cast-writer.js";
import { Playhead } from "./playhead.js";
import { startedBy, type Tape } from "./tape.js";

/** The output of one event, and about that of one response. Escaped, it stays well under gRPC's 4 MB. */
const PART_BYTES: number = 128 * KIB;
/** Of a command line or a prompt, as a player's label. */
const MAX_MARKER_CHARS: number = 1000;
const ERASE_SCROLLBACK: Uint8Array = Buffer.from("\x18\x1b[3J");

export type ExportPart = { readonly text: string } | { readonly expired: bigint };

/** The whole session, or the range of one record of it. */
export async function* exportCast(
  tape: Tape,
  version: 2 | 3,
  session: Session,
  record?: Row,
): AsyncGenerator<ExportPart> {
  const start = BigInt(record?.start_offset ?? 0);
  const end = record?.end_offset ? BigInt(record.end_offset) : undefined;
  const playhead = await Playhead.at(tape, start);
  const { terminal } = playhead.emulator;
  const trimmed = playhead.offset > (start || 1n);
  const writer = new CastWriter({
    version,
    cols: terminal.cols,
    rows: terminal.rows,
    startMs:
      (trimmed ? await timeAt(tape, playhead.offset) : record?.started_at) ??
      timestampMs(session.createTime as Timestamp),
    theme: session.theme,
    title: session.name,
    command: record?.text ?? "",
  });

  function* write(bytes: Uint8Array): Generator<ExportPart> {
    for (let at = 0; at < bytes.length; at += PART_BYTES) {
      writer.output(bytes.subarray(at, at + PART_BYTES));
      if (writer.length >= PART_BYTES) yield { text: writer.take() };
    }
  }
  async function* paint(): AsyncGenerator<ExportPart> {
    writer.interrupt();
    yield* write(Buffer.concat(await inTurns(repaint(playhead.emulator))));
  }
  function* noteGap(expired: bigint): Generator<ExportPart> {
    writer.marker("(output that is no longer retained)");
    yield { text: writer.take() };
    yield { expired };
  }

  if (record) writer.marker(shorten(record.text, MAX_MARKER_CHARS));
  if (trimmed) yield* noteGap(playhead.offset - start);
  // An agent draws over what it drew before, where a command's output stands by itself.
  if (trimmed || record?.kind === RecordKind.TURN) yield* paint();
  else if (record) playhead.blank();

  let exitCode = record?.exit_code ?? undefined;
  let size = [terminal.cols, terminal.rows].join();
  for await (const event of tape.events(playhead.offset, end)) {
    const { kind } = event;
    const started = record ? undefined : startedBy(event);
    writer.at(timeOf(event));
    if (kind.case === "output") yield* write(kind.value);
    else if (started !== undefined) writer.marker(shorten(started, MAX_MARKER_CHARS));
    else if (kind.case === "exit" && !record) exitCode = shellStatus(kind.value);
    else if (kind.case === "resize" || kind.case === "clear" || kind.case === "gap") {
      await playhead.moveTo(event.nextOffset);
      if (kind.case === "gap") yield* noteGap(event.nextOffset - event.offset);
      if (size !== [terminal.cols, terminal.rows].join()) writer.resize(terminal.cols, terminal.rows);
      size = [terminal.cols, terminal.rows].join();
      if (kind.case === "clear") {
        writer.interrupt();
        writer.output(ERASE_SCROLLBACK);
      }
      yield* paint();
    }
    if (writer.length >= PART_BYTES) yield { text: writer.take() };
  }
  writer.at(record?.ended_at ?? 0);
  writer.end(exitCode);
  if (writer.length > 0) yield { text: writer.take() };
}

async function timeAt(tape: Tape, offset: bigint): Promise<number | undefined> {
  for await (const event of tape.events(offset)) if (event.time) return timeOf(event);
  return undefined;
}
