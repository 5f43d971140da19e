import type { Command } from "commander";
import {
  type SendInputResponse,
  SendInputResponseSchema,
} from "../../../proto/gen/troupe/v1/session_service_pb.js";
import { MAX_INPUT_BYTES, MIB } from "../../../proto/limits.js";
import { createInputWriter, type InputWriter } from "../../sdk/input.js";
import { resolveSessionId } from "../../sdk/sessions.js";
import {
  dashesAdvice,
  examples,
  type JsonOption,
  jsonOption,
  type ReasonOption,
  reasonOption,
  sessionArgument,
} from "../arguments.js";
import { connect } from "../connection.js";
import { PATIENTLY } from "../patience.js";
import { printJson } from "../print.js";
import { readStandardInput, standardInput } from "../standard-input.js";

interface SendOptions extends JsonOption, ReasonOption {
  readonly enter?: boolean;
  readonly paste?: boolean;
}

const LONG_PASTE: string = `a paste holds ${MAX_INPUT_BYTES / MIB} MiB at most, so nothing was sent. Without --paste there is no limit.`;

export function addSend(program: Command): void {
  program
    .command("send")
    .description("type text into a session")
    .addArgument(sessionArgument())
    .argument("[text]", "the text, as it is (default: standard input, at the program's pace)")
    .option("--enter", "press Enter afterwards")
    .option("--paste", `send it as one paste, of ${MAX_INPUT_BYTES / MIB} MiB at most`)
    .addOption(reasonOption())
    .addOption(jsonOption())
    .showHelpAfterError(dashesAdvice("the text"))
    .addHelpText(
      "after",
      examples(
        'troupe send $id "git status" --enter',
        "troupe send $id --paste < notes.txt",
        "troupe send $id -- --verbose",
      ),
    )
    .action(async (id: string, text: string | undefined, { enter, paste, reason, json }: SendOptions) => {
      const client = await connect();
      // A wrong id is reported before any standard input is consumed.
      const sessionId = text === undefined ? await resolveSessionId(client, id) : id;
      const writer = createInputWriter(client, sessionId, PATIENTLY);
      const sent = await (text !== undefined || paste
        ? writer.send({
            data: text ?? (await readStandardInput(MAX_INPUT_BYTES, LONG_PASTE)),
            paste,
            enter,
            reason,
          })
        : stream(writer, { enter, reason }));
      if (json) await printJson(SendInputResponseSchema, sent);
    });
}

/** Returns the first response, whose offset lies before all that the input causes. */
async function stream(writer: InputWriter, { enter, reason }: SendOptions): Promise<SendInputResponse> {
  let first: SendInputResponse | undefined;
  for await (const data of standardInput()) {
    const sent = await writer.send({ data, reason });
    first ??= sent;
  }
  if (first && !enter) return first;
  const last = await writer.send({ enter, reason });
  return first ?? last;
}
