import type { Call, Route } from "../../proto/tunnel/callee.js";
import {
  type Caller,
  callerOf,
  grantedId,
  outOfScope,
  requireWriting,
  seesSession,
} from "../access/caller.js";
import { POLICY, type Reach, type Rule } from "../access/policy.js";
import { findSession } from "../sessions/find-session.js";
import type { SessionRecord } from "../sessions/session-record.js";
import type { Sessions } from "../sessions/sessions.js";

const CLOSED: Rule = ["write", "all"];

interface Names {
  sessionId?: string;
  projectId?: string;
}

/** Looks among the sessions that the caller may see, so that no refusal names another. */
export function findVisible(sessions: Sessions, caller: Caller, key: string): SessionRecord {
  const named = sessions.list().filter(({ session }) => session.id.startsWith(key) || session.name === key);
  const visible = named.filter(({ session }) => seesSession(caller, session));
  if (visible.length === 0 && named.some(({ session }) => session.id.startsWith(key)))
    throw outOfScope(caller);
  const byId = new Map(visible.map((record) => [record.session.id, record]));
  return findSession(byId, key);
}

/** Puts each handler behind its rule of the policy. */
export function guardRoutes(routes: readonly Route[], sessions: Sessions): Route[] {
  function confine(caller: Caller, reach: Reach, request: Names): void {
    const { grant } = caller;
    if (reach === "all" || (grant.sessionId && (reach === "project" || reach === "successor"))) {
      throw outOfScope(caller);
    }
    if (reach === "project") {
      request.projectId = grantedId(caller, "projectId", request.projectId ?? "");
    } else if (reach !== "own") {
      // Made whole, since the handler looks among all sessions.
      request.sessionId = findVisible(sessions, caller, request.sessionId ?? "").session.id;
    }
  }

  return routes.map(({ method, handler }) => {
    const [needs, reach] = POLICY[method.parent.typeName]?.[method.name] ?? CLOSED;
    const guarded = (request: never, call: Call): unknown => {
      const caller = callerOf(call);
      if (needs === "write") requireWriting(caller);
      if (caller.grant.projectId) confine(caller, reach, request);
      return handler(request, call);
    };
    return { method, handler: guarded };
  });
}
