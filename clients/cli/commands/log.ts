import { type Timestamp, timestampDate, timestampFromMs, timestampMs } from "@bufbuild/protobuf/wkt";
import { type Command, InvalidArgumentError } from "commander";
import {
  type Record as LedgerRecord,
  Outcome,
  OutcomeSchema,
  RecordKind,
  RecordKindSchema,
  RecordSchema,
} from "../../../proto/gen/troupe/v1/ledger_pb.js";
import { startOf } from "../../../proto/text.js";
import { Backoff } from "../../sdk/retry.js";
import {
  enumName,
  enumOption,
  examples,
  integer,
  type JsonOption,
  jsonOption,
  spanOf,
} from "../arguments.js";
import { connect } from "../connection.js";
import { PATIENTLY } from "../patience.js";
import { note, plain, printJson, printLines, printTable } from "../print.js";
import { findProjectId } from "../projects.js";

const HEADINGS: readonly string[] = ["ID", "STARTED", "TOOK", "SESSION", "AUTHOR", "KIND", "RESULT", "TEXT"];
const MAX_TEXT_CHARS: number = 200;

interface LogOptions extends JsonOption {
  readonly session?: string;
  readonly project?: string;
  readonly author?: string;
  readonly since?: Timestamp;
  readonly until?: Timestamp;
  readonly text?: string;
  readonly failed?: boolean;
  readonly kind?: RecordKind;
  readonly limit: number;
  readonly before?: string;
  readonly follow?: boolean;
}

export function addLog(program: Command): void {
  program
    .command("log")
    .summary("print the ledger: who ran what, and how it ended")
    .description("Print the latest records of the ledger, oldest first.")
    .option("--session <id>", "only this session's")
    .option("--project <project>", "only this project's, by id or path")
    .option("--author <name>", "only those made with this token")
    .option("--since <time>", "from this time: 30m, 2h or 7d ago, or an ISO 8601 date or time", time)
    .option("--until <time>", "before this time", time)
    .option("--text <text>", "only those whose text or reason holds this")
    .option("--failed", "only those that failed or were cut short")
    .addOption(enumOption("--kind <kind>", "only this kind", RecordKindSchema))
    .option("-n, --limit <count>", "print this many at most", integer(), 50)
    .option("--before <record>", "the page before this record's id")
    .option("-f, --follow", "then print records as they start and end")
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples("troupe log --failed --since 2h", "troupe log --session $id --follow --json"),
    )
    .action(log);
}

async function log(options: LogOptions): Promise<void> {
  const { session, project, author, since, until, text, failed, kind, limit, json } = options;
  const client = await connect();
  const projectId = project && (await findProjectId(client, project));
  const filter = { sessionId: session, projectId, author, since, until, text, failed, kind };
  const read = (
    pageToken: string | undefined,
    pageSize: number,
  ): ReturnType<typeof client.ledger.listRecords> =>
    client.ledger.listRecords({ filter, pageToken, pageSize });

  let { records, nextPageToken, revision, writeFailure } = await read(options.before, limit);
  if (writeFailure) note(`the latest records are missing until they can be written: ${writeFailure}`);
  while (nextPageToken && records.length < limit) {
    const page = await read(nextPageToken, limit - records.length);
    records.push(...page.records);
    nextPageToken = page.nextPageToken;
  }
  records = records.slice(0, limit).reverse();
  if (json) for (const record of records) await printJson(RecordSchema, record);
  else await printTable([HEADINGS, ...records.map(toRow)]);
  if (nextPageToken && limit > 0 && !json && !options.follow)
    note(`there are older records: add --before ${nextPageToken}`);

  for (const backoff = new Backoff(PATIENTLY); options.follow; ) {
    try {
      for await (const change of client.ledger.watchRecords({ filter, sinceRevision: revision })) {
        backoff.reset();
        for (const record of change.records) {
          await (json ? printJson(RecordSchema, record) : printLines([toRow(record).map(plain).join("  ")]));
        }
        revision = change.revision;
      }
    } catch (error) {
      await backoff.after(error);
    }
  }
}

/** Only forms that have one meaning. A date or time with no zone is local. */
function time(text: string): Timestamp {
  const ago = spanOf(text);
  if (ago !== undefined) return timestampFromMs(Date.now() - ago);
  const ms = /^\d{4}-\d\d-\d\d($|[T ])/.test(text)
    ? Date.parse(text.length === 10 ? `${text}T00:00` : text)
    : Number.NaN;
  if (Number.isNaN(ms))
    throw new InvalidArgumentError("It must be like 30m, 2h, 7d, 2027-01-31 or 2027-01-31T09:30.");
  return timestampFromMs(ms);
}

function toRow(record: LedgerRecord): string[] {
  const { id, cause, kind, outcome, exitCode, outputExpired } = record;
  const [start, end] = [record.startTime as Timestamp, record.endTime];
  const text = record.text || (kind === RecordKind.COMMAND ? "(kept out of history)" : "");
  const result =
    outcome === Outcome.SUCCEEDED
      ? "ok"
      : exitCode === undefined
        ? enumName(OutcomeSchema, outcome)
        : `exit ${exitCode}`;
  return [
    String(id),
    // Sweden's way to write a local time is ISO 8601's.
    timestampDate(start).toLocaleString("sv"),
    end ? `${((timestampMs(end) - timestampMs(start)) / 1000).toFixed(2)}s` : "",
    record.sessionId.slice(0, 8),
    cause?.author ? `${cause.author}/${cause.client}` : "",
    enumName(RecordKindSchema, kind),
    outputExpired ? `${result}, output expired` : result,
    (text.length > MAX_TEXT_CHARS ? `${startOf(text, MAX_TEXT_CHARS)}...` : text) +
      (cause?.reason ? `  # ${cause.reason}` : ""),
  ];
}
