import { type Command, InvalidArgumentError, Option } from "commander";
import {
  ExportFormat,
  type ExportRequest,
  ExportResponseSchema,
} from "../../../proto/gen/troupe/v1/export_pb.js";
import { examples, type JsonOption, jsonOption, offset, sessionArgument } from "../arguments.js";
import { connect } from "../connection.js";
import { note, printJson, write } from "../print.js";

const FORMATS: Readonly<Record<string, ExportFormat>> = {
  v3: ExportFormat.ASCIICAST_V3,
  v2: ExportFormat.ASCIICAST_V2,
  text: ExportFormat.TEXT,
};

interface ExportOptions extends JsonOption {
  readonly format: string;
  readonly record?: bigint;
  readonly at?: bigint;
}

export function addExport(program: Command): void {
  program
    .command("export")
    .summary("print a session or one command as a recording or as text")
    .description("Print a session, or one command or agent turn of it, as an asciicast or as plain text.")
    .addArgument(sessionArgument())
    .addOption(
      new Option("--format <format>", "asciicast's version, or text")
        .choices(Object.keys(FORMATS))
        .default("v3"),
    )
    .option("--record <id>", "only this command or turn, by its id in troupe log", recordId)
    .addOption(
      new Option("--at <offset>", "only the one with this start offset")
        .argParser(offset)
        .conflicts("record"),
    )
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples("troupe export $id > session.cast", "troupe export $id --record $record --format text"),
    )
    .action(async (sessionId: string, options: ExportOptions) => {
      const request = { sessionId, format: FORMATS[options.format], part: partOf(options) };
      for await (const response of (await connect()).exports.export(request)) {
        if (response.expired) note(`gap: ${response.expired} offsets are no longer retained`);
        await (options.json ? printJson(ExportResponseSchema, response) : write(response.text));
      }
    });
}

function partOf({ record, at }: ExportOptions): ExportRequest["part"] {
  if (record !== undefined) return { case: "recordId", value: record };
  return at === undefined ? { case: undefined } : { case: "startOffset", value: at };
}

function recordId(text: string): bigint {
  if (/^\d{1,16}$/.test(text)) return BigInt(text);
  throw new InvalidArgumentError("It must be a record's id, from the first column of troupe log.");
}
