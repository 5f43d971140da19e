import type { Command } from "commander";
import { AgentStateSchema } from "../../../proto/gen/troupe/v1/agent_pb.js";
import {
  ClearScopeSchema,
  type Event,
  EventSchema,
  MarkKindSchema,
} from "../../../proto/gen/troupe/v1/event_pb.js";
import { SessionStateSchema } from "../../../proto/gen/troupe/v1/session_pb.js";
import { followEvents } from "../../sdk/follow-events.js";
import { enumName, examples, type JsonOption, jsonOption, offset, sessionArgument } from "../arguments.js";
import { connect } from "../connection.js";
import { describeExit, describeTime, describeTurn } from "../describe.js";
import { PATIENTLY } from "../patience.js";
import { plain, printJson, printLines } from "../print.js";

export function addEvents(program: Command): void {
  program
    .command("events")
    .description("print a session's events, until it ends")
    .addArgument(sessionArgument())
    .option("--since <offset>", "start at this offset", offset)
    .option("-f, --follow", "keep printing until the session ends", true)
    .option("--no-follow", "end at what is recorded now")
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe events $id", "troupe events $id --no-follow --json"))
    .action(
      async (
        sessionId: string,
        { follow, since, json }: JsonOption & { follow: boolean; since?: bigint },
      ) => {
        const events = followEvents(await connect(), {
          ...PATIENTLY,
          sessionId,
          since,
          recordedOnly: !follow,
        });
        for await (const event of events)
          await (json ? printJson(EventSchema, event) : printLines([toLine(event)]));
      },
    );
}

function toLine(event: Event): string {
  return [event.offset, describeTime(event.time) || "-", event.kind.case, plain(detail(event))].join("\t");
}

function detail({ kind, offset, nextOffset }: Event): string {
  switch (kind.case) {
    case "output":
      return Buffer.from(kind.value).toString();
    case "resize":
      return `${kind.value.cols}x${kind.value.rows}`;
    case "state":
      return enumName(SessionStateSchema, kind.value);
    case "exit":
      return describeExit(kind.value);
    case "gap":
      return `${nextOffset - offset} offsets are no longer retained`;
    case "clear":
      return enumName(ClearScopeSchema, kind.value);
    case "agent": {
      const { status, startsTurn, endsTurn } = kind.value;
      const turn = status && (startsTurn || endsTurn) ? `(turn ${describeTurn(status)})` : "";
      const state = status?.state ? enumName(AgentStateSchema, status.state) : "ended";
      return [state, turn, status?.message].filter(Boolean).join(" ");
    }
    case "mark": {
      const { command, directory, exitCode } = kind.value;
      return `${enumName(MarkKindSchema, kind.value.kind)} ${exitCode ?? (command || directory)}`.trimEnd();
    }
    default:
      return "";
  }
}
