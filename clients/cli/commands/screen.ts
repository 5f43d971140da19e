import type { Command } from "commander";
import { ReadScreenResponseSchema } from "../../../proto/gen/troupe/v1/screen_pb.js";
import { examples, integer, type JsonOption, jsonOption, sessionArgument } from "../arguments.js";
import { connect } from "../connection.js";
import { printJson, printLines } from "../print.js";

interface ScreenOptions extends JsonOption {
  readonly history?: boolean;
  readonly start?: number;
  readonly count?: number;
  readonly historyOnly?: boolean;
  readonly join?: boolean;
  readonly styled?: boolean;
}

const MAX_INT32: number = 2 ** 31 - 1;

export function addScreen(program: Command): void {
  program
    .command("screen")
    .description("print a session's screen as text, one row a line")
    .addArgument(sessionArgument())
    .option("--history", "print the scrollback first")
    .option(
      "--start <row>",
      "scrollback from this row: 0 is the oldest, -1 the newest",
      integer(-MAX_INT32, MAX_INT32),
    )
    .option("--count <n>", "this many rows of scrollback at most", integer())
    .option("--history-only", "print the scrollback without the screen")
    .option("--join", "join wrapped rows into the lines that the program wrote")
    .option("--styled", "keep colours, attributes and links")
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples(
        "troupe screen $id",
        "troupe screen $id --history --join | grep error",
        "troupe screen $id --start -100 --styled",
      ),
    )
    .action(async (sessionId: string, options: ScreenOptions) => {
      const { history, start, count, historyOnly, join, styled, json } = options;
      const wanted = history || historyOnly || start !== undefined || count !== undefined;
      const { sessions } = await connect();
      const screen = await sessions.readScreen({
        sessionId,
        history: wanted ? { start, count } : undefined,
        historyOnly,
        joinWrapped: join,
        styled,
      });
      await (json ? printJson(ReadScreenResponseSchema, screen) : printLines(screen.lines));
    });
}
