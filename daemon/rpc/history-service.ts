import { refusal } from "../../proto/errors.js";
import { ReplayService } from "../../proto/gen/troupe/page/v1/replay_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import {
  ExportFormat,
  ExportFormatSchema,
  type ExportRequest,
  ExportService,
} from "../../proto/gen/troupe/v1/export_pb.js";
import { RecordKind } from "../../proto/gen/troupe/v1/ledger_pb.js";
import { type Route, routesOf } from "../../proto/tunnel/callee.js";
import { readOutput } from "../commands/read-output.js";
import { type ExportPart, exportCast } from "../history/cast.js";
import { readTimeline, replay } from "../history/replay.js";
import { Tape } from "../history/tape.js";
import type { Ledger } from "../ledger/ledger.js";
import type { Scribe } from "../ledger/scribe.js";
import type { Sessions } from "../sessions/sessions.js";
import type { Row } from "../store/ledger.js";
import { checkEnum } from "./validate.js";

/** Each may hold an emulator of its own, which is 18 MB at 120 columns. */
const MAX_STREAMS: number = 32;

export function historyRoutes(sessions: Sessions, { store }: Ledger, scribe: Scribe): Route[] {
  const streams = new Set<AbortSignal>();

  async function tapeOf(sessionId: string, signal: AbortSignal): Promise<Tape> {
    return new Tape(await sessions.link.host(), sessions.find(sessionId).session.id, signal);
  }

  async function* counted<T>(signal: AbortSignal, stream: AsyncIterable<T>): AsyncGenerator<T> {
    // A call that is cancelled while it waits for its reader never reaches the `finally`.
    for (const other of streams) if (other.aborted) streams.delete(other);
    if (streams.size >= MAX_STREAMS)
      throw refusal(ErrorReason.LIMIT_EXCEEDED, `at most ${MAX_STREAMS} exports and replays run at once`);
    streams.add(signal);
    try {
      yield* stream;
    } finally {
      streams.delete(signal);
    }
  }

  async function recordOf(sessionId: string, part: ExportRequest["part"]): Promise<Row | undefined> {
    if (!part.case) return undefined;
    await scribe.catchUp();
    const byId = part.case === "recordId";
    const row = byId ? store.get(Number(part.value)) : store.startingAt(sessionId, Number(part.value));
    if (row?.session_id !== sessionId || (row.kind !== RecordKind.COMMAND && row.kind !== RecordKind.TURN)) {
      const which = byId ? `with the record ${part.value}` : `that starts at offset ${part.value}`;
      throw refusal(ErrorReason.RECORD_NOT_FOUND, `session ${sessionId} has no command or turn ${which}`);
    }
    if (row.end_offset > 0 && scribe.hasExpired(sessionId, row.end_offset))
      throw refusal(ErrorReason.OUTPUT_EXPIRED, `the output of record ${row.id} is no longer retained`);
    return row;
  }

  async function* exportText(
    sessionId: string,
    row: Row | undefined,
    signal: AbortSignal,
  ): AsyncGenerator<ExportPart> {
    const range = { startOffset: BigInt(row?.start_offset ?? 0), endOffset: BigInt(row?.end_offset ?? 0) };
    for await (const part of readOutput(sessions, { sessionId, ...range, raw: false }, signal))
      yield typeof part === "number" ? { expired: BigInt(part) } : { text: Buffer.from(part).toString() };
  }

  return [
    ...routesOf(ExportService, {
      export: async function* ({ sessionId, format, part }, { signal }) {
        checkEnum("format", ExportFormatSchema, format);
        const { session } = sessions.find(sessionId);
        const record = await recordOf(session.id, part);
        if (format === ExportFormat.TEXT) return yield* exportText(session.id, record, signal);
        const version = format === ExportFormat.ASCIICAST_V2 ? 2 : 3;
        yield* counted(signal, exportCast(await tapeOf(session.id, signal), version, session, record));
      },
    }),
    ...routesOf(ReplayService, {
      getTimeline: async ({ sessionId }, { signal }) => readTimeline(await tapeOf(sessionId, signal)),
      replay: async function* ({ sessionId, startOffset, endOffset }, { signal }) {
        yield* counted(signal, replay(await tapeOf(sessionId, signal), startOffset, endOffset));
      },
    }),
  ];
}
