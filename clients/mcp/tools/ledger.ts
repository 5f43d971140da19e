import { timestampFromMs, timestampMs } from "@bufbuild/protobuf/wkt";
import { z } from "zod";
import {
  type Record as LedgerRecord,
  type ListRecordsResponse,
  OutcomeSchema,
  RecordKindSchema,
} from "../../../proto/gen/troupe/v1/ledger_pb.js";
import { enumName } from "../../cli/arguments.js";
import { describeTime } from "../../cli/describe.js";
import { brief, fitting, pageOf } from "../bounds.js";
import { findProject } from "../place.js";
import {
  type Call,
  defineTool,
  more,
  type Noted,
  nextCall,
  notes,
  PROJECT,
  SESSION_ID,
  SKIP,
  type Tool,
} from "../tool.js";

const KINDS: ReadonlyMap<string, number> = new Map(
  RecordKindSchema.values.slice(1).map(({ number }) => [enumName(RecordKindSchema, number), number]),
);

const RECORD = z.object({
  record_id: z.number(),
  kind: z.string(),
  text: z.string().optional().describe("The command line, the prompt, or what was changed"),
  outcome: z.string().describe('"running", "succeeded", "failed" or "cut-short"'),
  exit_code: z.number().optional(),
  author: z.string().optional().describe("The token's name and the kind of client"),
  reason: z.string().optional(),
  started: z.string(),
  duration_ms: z.number().optional(),
  session_id: z.string().optional(),
  directory: z.string().optional(),
  branch: z.string().optional(),
  commit: z.string().optional(),
  start_offset: z.number().optional().describe("With end_offset: where its output lies, for read_output"),
  end_offset: z.number().optional(),
  output_expired: z.boolean().optional(),
});
type RecordView = z.infer<typeof RECORD>;

function viewRecord(record: LedgerRecord): RecordView {
  const { cause, startTime, endTime } = record;
  return {
    record_id: Number(record.id),
    kind: enumName(RecordKindSchema, record.kind),
    text: brief(record.text),
    outcome: enumName(OutcomeSchema, record.outcome),
    exit_code: record.exitCode,
    author: cause?.author ? `${cause.author}/${cause.client}` : undefined,
    reason: brief(cause?.reason),
    started: describeTime(startTime),
    duration_ms: startTime && endTime && timestampMs(endTime) - timestampMs(startTime),
    session_id: record.sessionId || undefined,
    directory: record.directory || undefined,
    branch: record.branch || undefined,
    commit: record.commit || undefined,
    start_offset: Number(record.startOffset) || undefined,
    end_offset: Number(record.endOffset) || undefined,
    output_expired: record.outputExpired || undefined,
  };
}

const readLedger: Tool = defineTool({
  name: "read_ledger",
  title: "Read the ledger",
  description:
    "Lists what people and tools have done, newest first: each shell command, agent turn, and change to a session or worktree, with who did it, why, where and how it ended. Every filter that is given must hold.",
  effect: "reads",
  input: {
    session_id: SESSION_ID.optional(),
    project: PROJECT.describe("A project's name or id. Default: all"),
    kind: z.enum([...KINDS.keys()]).optional(),
    author: z
      .string()
      .optional()
      .describe("A token's name, or \"owner\": what a record's author has before the slash"),
    text: z.string().optional().describe("Its text or reason holds this, in any case"),
    failed: z.boolean().optional().describe("Only what failed or was cut short"),
    last_minutes: z.number().positive().max(1e6).optional(),
    limit: z.int().min(1).max(100).default(20),
    page_token: z.string().optional().describe("From the note of the page before"),
    record_id: z.int().min(1).optional().describe("Give this record alone, with its whole text and reason"),
    skip: SKIP,
  },
  output: { records: z.array(RECORD) },
  async run(input, call) {
    const { session_id, project, kind, author, text, failed, last_minutes, limit, page_token } = input;
    if (input.record_id) return readRecord(input.record_id, input.skip, call);
    const filter = {
      sessionId: session_id,
      projectId: project && (await findProject(project, call)).id,
      kind: KINDS.get(kind ?? ""),
      since: last_minutes ? timestampFromMs(Math.round(Date.now() - last_minutes * 60_000)) : undefined,
      author,
      text,
      failed,
    };
    const read = (pageSize: number): Promise<ListRecordsResponse> =>
      call.ask((options) =>
        call.client.ledger.listRecords({ filter, pageSize, pageToken: page_token }, options),
      );

    let page = await read(limit);
    let records = fitting(page.records.map(viewRecord));
    // The token must lead to the first record that is not shown, so a page that is too long is read again.
    while (records.length < page.records.length) {
      page = await read(records.length);
      records = fitting(page.records.map(viewRecord));
    }
    const cut = page.records.some(({ text }, index) => text && text !== records[index]?.text);
    const older = nextCall("read_ledger", { ...input, page_token: page.nextPageToken });
    return {
      records,
      note: notes(
        cut && "For a text that is cut, give its record_id.",
        page.nextPageToken && `There are older ones: ${older}`,
      ),
    };
  },
});

async function readRecord(
  id: number,
  skip: number | undefined,
  { client, ask }: Call,
): Promise<{ records: RecordView[] } & Noted> {
  const response = await ask((options) => client.ledger.getRecord({ recordId: BigInt(id) }, options));
  const record = response.record as LedgerRecord;
  const { text, next } = pageOf(record.text, skip);
  return {
    records: [{ ...viewRecord(record), text, reason: record.cause?.reason || undefined }],
    note: more("read_ledger", { record_id: id }, next),
  };
}

export const LEDGER_TOOLS: readonly Tool[] = [readLedger];
