// What can be done with one command of the ledger.
import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { errorMessage } from "../../proto/errors.js";
import { CommandService } from "../../proto/gen/troupe/v1/command_pb.js";
import { type Record as LedgerRecord, RecordKind } from "../../proto/gen/troupe/v1/ledger_pb.js";
import { KIB, MIB } from "../../proto/limits.js";
import { startOf } from "../../proto/text.js";
import type { Connection } from "../link/connection.js";
import type { Tab } from "../tabs/tab.js";
import type { Workspace } from "../tabs/workspace.js";

/** More than this stalls the field that offers a blocked copy. */
const MAX_COPY_CHARS: number = 4 * MIB;
/** A command that waited longer for its turn would start when nobody expects it. */
const TURN_MS: number = 3000;
/** The ledger cuts a text at 128 KiB, and a character takes up to three bytes for each of its units. */
const MAYBE_CUT_BYTES: number = 128 * KIB - 4;

export interface Output {
  readonly text: string;
  /** There is more than was asked for. */
  readonly cut: boolean;
  readonly expired: boolean;
}

/** The start of a record's output, as text. */
export async function readOutput(
  connection: Connection,
  { sessionId, startOffset, endOffset }: LedgerRecord,
  maxChars: number,
): Promise<Output> {
  const commands = connection.client(CommandService);
  const done = new AbortController();
  let text = "";
  let expired = false;
  try {
    for await (const part of commands.readOutput({ sessionId, startOffset, endOffset }, done)) {
      text += part.text;
      expired ||= part.expired > 0n;
      if (text.length > maxChars) break;
    }
  } finally {
    done.abort();
  }
  return { text: startOf(text, maxChars), cut: text.length > maxChars, expired };
}

/** Copies all of the output or none of it. The tab's clipboard attempt says how that went. */
export async function copyOutput(workspace: Workspace, tab: Tab, record: LedgerRecord): Promise<void> {
  const refuse = (cause: string): void => workspace.say({ text: `Nothing was copied: ${cause}.` });
  try {
    const { text, cut, expired } = await readOutput(tab.services.connection, record, MAX_COPY_CHARS);
    if (expired) refuse("some of that output is no longer retained");
    else if (cut)
      refuse(`it is too long. Use troupe export ${record.sessionId} --record ${record.id} --format text`);
    else if (text === "") refuse("that command printed nothing");
    else tab.clipboard.copyOutput(text);
  } catch (error) {
    refuse(errorMessage(error));
  }
}

/** Whether the record holds a whole command line. */
export function isRunnable({ kind, text }: LedgerRecord): boolean {
  return kind === RecordKind.COMMAND && text !== "" && new Blob([text]).size < MAYBE_CUT_BYTES;
}

/** Runs the line in the tab's shell, wherever that is now. The host refuses if typing it would not be safe. */
export async function runAgain(workspace: Workspace, tab: Tab, record: LedgerRecord): Promise<void> {
  const started = new AbortController();
  try {
    if (!isRunnable(record)) throw new Error("the ledger does not have that command's whole text");
    const commands = tab.services.connection.client(CommandService);
    const request = { sessionId: tab.sessionId, command: record.text, timeout: durationFromMs(TURN_MS) };
    await commands.streamCommand(request, started)[Symbol.asyncIterator]().next();
    tab.view?.renderer.terminal.scrollToBottom();
  } catch (error) {
    workspace.say({ text: `It was not run: ${errorMessage(error)}.` });
  } finally {
    started.abort();
  }
}
