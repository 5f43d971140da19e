import type { Call, Route } from "../../proto/tunnel/callee.js";
import {
  type Caller,
  callerOf,
  outOfScope,
  requireSession,
  requireWriting,
  seesProject,
} from "../access/caller.js";
import { POLICY, type Reach, type Rule } from "../access/policy.js";
import type { Projects } from "../projects/projects.js";
import type { Sessions } from "../sessions/sessions.js";

const CLOSED: Rule = ["write", "all"];

interface Names {
  sessionId?: string;
  projectId?: string;
}

/** Puts each handler behind its rule of the policy. */
export function guardRoutes(routes: readonly Route[], sessions: Sessions, projects: Projects): Route[] {
  function confine(caller: Caller, reach: Reach, request: Names): void {
    const { grant } = caller;
    if (reach === "all" || (grant.sessionId && (reach === "project" || reach === "successor"))) {
      throw outOfScope(caller);
    }
    if (reach === "project") {
      request.projectId ||= grant.projectId;
      if (!seesProject(caller, projects.find(request.projectId).id)) throw outOfScope(caller);
    } else if (reach !== "own") {
      const { session } = sessions.find(request.sessionId ?? "");
      requireSession(caller, session);
      // A prefix could name another session by the time that the handler looks.
      request.sessionId = session.id;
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
