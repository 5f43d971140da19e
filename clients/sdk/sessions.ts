import { create, type MessageInitShape } from "@bufbuild/protobuf";
import type { Session } from "../../proto/gen/troupe/v1/session_pb.js";
import { CreateSessionRequestSchema } from "../../proto/gen/troupe/v1/session_service_pb.js";
import type { SessionClient } from "./client.js";
import { type RetryOptions, retry } from "./retry.js";
import { uniqueId } from "./unique-id.js";

/** Starts one session, however often the call has to be repeated. */
export async function createSession(
  client: SessionClient,
  request: MessageInitShape<typeof CreateSessionRequestSchema> = {},
  options: RetryOptions = {},
): Promise<Session> {
  const named = {
    ...create(CreateSessionRequestSchema, request),
    requestId: request.requestId || uniqueId(),
  };
  const call = { signal: options.signal };
  const { session } = await retry(() => client.sessions.createSession(named, call), options);
  return session as Session;
}

/** The whole id for a prefix. Whatever retries holds on to this, since a prefix may come to mean another session. */
export async function resolveSessionId(
  client: SessionClient,
  sessionId: string,
  signal?: AbortSignal,
): Promise<string> {
  const { session } = await client.sessions.getSession({ sessionId }, { signal });
  return (session as Session).id;
}
