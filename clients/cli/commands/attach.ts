import { type Command, InvalidArgumentError, Option } from "commander";
import { shellStatus } from "../../../proto/exit-status.js";
import type { Exit } from "../../../proto/gen/troupe/v1/session_pb.js";
import type { TroupeClient } from "../../sdk/client.js";
import { resolveSessionId } from "../../sdk/sessions.js";
import { examples, sessionArgument } from "../arguments.js";
import { DEFAULT_SCROLL_KEY, type ScrollKey } from "../attach/scrollback.js";
import { type ControlKey, type ViewKeys, view } from "../attach/view.js";
import { connect } from "../connection.js";
import { describeExit } from "../describe.js";
import { note } from "../print.js";

const DEFAULT_DETACH_KEY: string = "C-]";

export function addAttach(program: Command): void {
  program
    .command("attach")
    .summary("use a session in this terminal")
    .description("Use a session in this terminal. Exits with the program's status, or 0 on a detach.")
    .addArgument(sessionArgument())
    .addOption(
      new Option("--detach-key <key>", "the control key that leaves the session running")
        .default(parseControlKey(DEFAULT_DETACH_KEY), DEFAULT_DETACH_KEY)
        .argParser(parseControlKey),
    )
    .addOption(
      new Option("--scroll-key <key>", "the control key that shows the scrollback")
        .default(DEFAULT_SCROLL_KEY, "Shift+PageUp or Alt+PageUp")
        .argParser(parseScrollKey),
    )
    .addHelpText("after", examples("troupe attach $id", "troupe attach $(troupe new) --detach-key C-q"))
    .action(async (id: string, keys: ViewKeys) => {
      const client = await connect();
      const sessionId = await resolveSessionId(client, id);
      if (sessionId === process.env.TROUPE_SESSION) {
        throw new Error(`this terminal is session ${sessionId}, which cannot be attached to itself`);
      }
      if (!process.stdin.isTTY || !process.stdout.isTTY) {
        throw new Error(
          'attach needs a terminal. In a script, use "troupe send" and "troupe output --follow".',
        );
      }

      const ending = await view(client, sessionId, keys);
      if (ending.cause === "signal") {
        process.exitCode = shellStatus({ status: { case: "signal", value: ending.signal } });
      } else if (ending.cause === "detach") {
        note(`detached from ${sessionId}${ending.delivered ? "" : "; the last keys may not have arrived"}`);
      } else {
        const exit = ending.exit ?? (await recordedExit(client, sessionId));
        note(`session ${sessionId}: ${describeExit(exit)}`);
        process.exitCode = shellStatus(exit) ?? 1;
      }
    });
}

/** For a session whose stream had no exit: it was past that already, or it failed or was lost. */
async function recordedExit({ sessions }: TroupeClient, sessionId: string): Promise<Exit> {
  const { session } = await sessions.wait({ sessionId, condition: { case: "exit", value: true } });
  if (!session?.exit) throw new Error(`session ${sessionId} has no exit status: ${session?.failure}`);
  return session.exit;
}

function parseScrollKey(text: string): ScrollKey {
  const { name, character } = parseControlKey(text);
  return { name, sequences: [character] };
}

function parseControlKey(text: string): ControlKey {
  // C-[ is Escape, with which every special key starts.
  const letter = /^C-([a-z@\\\]^_])$/i.exec(text)?.[1]?.toUpperCase();
  if (!letter) throw new InvalidArgumentError("It must be a control key, such as C-q or C-].");
  return { name: `Ctrl+${letter}`, character: String.fromCharCode(letter.charCodeAt(0) & 0x1f) };
}
