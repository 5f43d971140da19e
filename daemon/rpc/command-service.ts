import type { MessageInitShape } from "@bufbuild/protobuf";
import { refusal } from "../../proto/errors.js";
import {
  CommandService,
  type ReadOutputResponseSchema,
  type RunCommandRequest,
} from "../../proto/gen/troupe/v1/command_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Session } from "../../proto/gen/troupe/v1/session_pb.js";
import { KIB, MAX_COMMAND_BYTES } from "../../proto/limits.js";
import { type Call, type Route, routesOf } from "../../proto/tunnel/callee.js";
import { callerOf, causeOf } from "../access/caller.js";
import { type CommandReading, collect, readCommand } from "../commands/command-reading.js";
import { readOutput } from "../commands/read-output.js";
import { type Part, transcribe } from "../commands/transcript.js";
import type { Sessions } from "../sessions/sessions.js";
import { MAX_TIMEOUT_MS } from "../timeouts.js";
import { checkDuration } from "./validate.js";

export function commandRoutes(sessions: Sessions): Route[] {
  async function start(request: RunCommandRequest, call: Call): Promise<[CommandReading, Session]> {
    checkCommand(request.command);
    checkDuration("timeout", request.timeout, MAX_TIMEOUT_MS);
    const cause = causeOf(callerOf(call), request);
    const record = sessions.find(request.sessionId);
    sessions.admitInput(record, true);
    const { session } = record;
    request.sessionId = session.id;
    const responses = (await sessions.link.host()).runCommand({ request, cause }, { signal: call.signal });
    return [await readCommand(responses, session), session];
  }

  return routesOf(CommandService, {
    runCommand: async (request, call) => collect(...(await start(request, call)), request),

    streamCommand: async function* (request, call) {
      const { raw } = request;
      const [{ result, events }, size] = await start(request, call);
      yield { kind: { case: "started", value: { ...result } } };
      for await (const part of transcribe(events, { raw, size, live: true }))
        yield { kind: { case: "output", value: toResponse(part, raw) } };
      yield { kind: { case: "result", value: result } };
    },

    waitCommand: async (request, { signal }) => {
      checkDuration("timeout", request.timeout, MAX_TIMEOUT_MS);
      const { session } = sessions.find(request.sessionId);
      const host = await sessions.link.host();
      const responses = host.waitCommand({ ...request, sessionId: session.id }, { signal });
      return collect(await readCommand(responses, session), session, request);
    },

    interruptCommand: async (request) => {
      const { session } = sessions.find(request.sessionId);
      return (await sessions.link.host()).interruptCommand({ ...request, sessionId: session.id });
    },

    readOutput: async function* (request, { signal }) {
      for await (const part of readOutput(sessions, request, signal)) yield toResponse(part, request.raw);
    },
  });
}

function checkCommand(command: string): void {
  const bytes = Buffer.byteLength(command);
  if (bytes > MAX_COMMAND_BYTES) {
    const limit = `${MAX_COMMAND_BYTES / KIB} KiB`;
    throw refusal(ErrorReason.LIMIT_EXCEEDED, `a command has at most ${limit}; this has ${bytes} bytes`);
  }
  if (command.trim() === "") throw refusal(ErrorReason.INVALID_REQUEST, "the command is empty");
  if (command.includes("\0")) throw refusal(ErrorReason.INVALID_REQUEST, "a command cannot hold a NUL");
}

function toResponse(part: Part, raw: boolean): MessageInitShape<typeof ReadOutputResponseSchema> {
  if (typeof part === "number") return { expired: BigInt(part) };
  return raw ? { raw: part } : { text: Buffer.from(part.buffer, part.byteOffset, part.length).toString() };
}
