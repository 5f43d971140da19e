import { create } from "@bufbuild/protobuf";
import {
  type ContextKey,
  type ContextValues,
  createContextKey,
  createContextValues,
} from "@connectrpc/connect";
import { refusal } from "../../proto/errors.js";
import { type Grant, GrantSchema } from "../../proto/gen/troupe/v1/access_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { type Cause, CauseSchema } from "../../proto/gen/troupe/v1/event_pb.js";
import type { Session } from "../../proto/gen/troupe/v1/session_pb.js";
import { MAX_NAME_CHARS, MAX_REASON_CHARS } from "../../proto/limits.js";
import type { Call } from "../../proto/tunnel/callee.js";

/** Whoever has a credential. */
export interface Holder {
  readonly name: string;
  /** With whole ids. A grant for a session names its project too. */
  readonly grant: Grant;
  /** Aborted when the token is revoked or expires. */
  readonly revoked?: AbortSignal;
  /** Its credential was a link's code, which is now spent. */
  readonly byCode?: boolean;
}

export interface Caller extends Holder {
  /** The kind of client. */
  readonly client: string;
}

export const OWNER: Holder = { name: "owner", grant: create(GrantSchema) };

const CALLER: ContextKey<Caller | undefined> = createContextKey<Caller | undefined>(undefined);

export function valuesFor(caller: Caller): ContextValues {
  return createContextValues().set(CALLER, caller);
}

export function callerOf(call: Call): Caller {
  const caller = call.values.get(CALLER);
  if (!caller) throw new Error("the call passed no gate");
  return caller;
}

/** Who is behind a request, and why. */
export function causeOf(
  { name, client }: Caller,
  { reason = "", requestId = "" }: { readonly reason?: string; readonly requestId?: string } = {},
): Cause {
  if (reason.length > MAX_REASON_CHARS || requestId.length > MAX_NAME_CHARS) {
    const limits = `reason has at most ${MAX_REASON_CHARS} characters, and request_id ${MAX_NAME_CHARS}`;
    throw refusal(ErrorReason.LIMIT_EXCEEDED, limits);
  }
  if ((reason + requestId).includes("\0"))
    throw refusal(ErrorReason.INVALID_REQUEST, "reason and request_id cannot hold a NUL");
  return create(CauseSchema, { author: name, client, reason, requestId });
}

export function seesProject({ grant }: Caller, projectId: string): boolean {
  return grant.projectId === "" || grant.projectId === projectId;
}

export function seesSession(caller: Caller, session: Pick<Session, "id" | "projectId">): boolean {
  const { sessionId } = caller.grant;
  return sessionId ? sessionId === session.id : seesProject(caller, session.projectId);
}

export function requireSession(caller: Caller, session: Pick<Session, "id" | "projectId">): void {
  if (!seesSession(caller, session)) throw outOfScope(caller);
}

/** The whole id that a token is limited to, or "" if it is not. Throws if `prefix` asks for another. */
export function grantedId(caller: Caller, which: "sessionId" | "projectId", prefix: string): string {
  const id = caller.grant[which];
  if (id && !id.startsWith(prefix)) throw outOfScope(caller);
  return id;
}

export function requireWriting({ name, grant }: Caller): void {
  if (grant.readOnly)
    throw refusal(ErrorReason.NOT_ALLOWED, `the token ${JSON.stringify(name)} is read-only`);
}

export function outOfScope({ name, grant }: Caller): Error {
  const scope = grant.sessionId ? `session ${grant.sessionId}` : `project ${grant.projectId}`;
  return refusal(ErrorReason.NOT_ALLOWED, `the token ${JSON.stringify(name)} is limited to ${scope}`);
}
