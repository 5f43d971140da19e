import { create } from "@bufbuild/protobuf";
import { durationMs, timestampFromMs } from "@bufbuild/protobuf/wkt";
import { refusal } from "../../proto/errors.js";
import { AccessService, type Grant, GrantSchema } from "../../proto/gen/troupe/v1/access_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { type Route, routesOf } from "../../proto/tunnel/callee.js";
import { callerOf, OWNER } from "../access/caller.js";
import type { Credentials } from "../access/credentials.js";
import type { Projects } from "../projects/projects.js";
import type { Sessions } from "../sessions/sessions.js";
import { checkDuration, checkName } from "./validate.js";

const MAX_LIFETIME_MS: number = 100 * 365 * 24 * 3_600_000;

/** `origin` gives the page's address. */
export function accessRoutes(
  credentials: Credentials,
  sessions: Sessions,
  projects: Projects,
  origin: () => string,
): Route[] {
  /** Gives a grant whole ids, and one for a session its project. */
  function resolve({ readOnly, sessionId, projectId }: Omit<Grant, "$typeName">): Grant {
    const session = sessionId ? sessions.find(sessionId).session : undefined;
    const project = projectId && projects.find(projectId).id;
    if (session && project && session.projectId !== project) {
      throw refusal(ErrorReason.INVALID_REQUEST, `session ${session.id} is not in project ${project}`);
    }
    return create(GrantSchema, {
      readOnly,
      sessionId: session?.id,
      projectId: session?.projectId ?? project,
    });
  }

  return routesOf(AccessService, {
    createLink: async (request) => {
      const target = resolve(request);
      const opens: Record<string, string> = {};
      if (target.sessionId) {
        opens.session = target.sessionId;
      } else if (target.projectId) {
        const place = await projects.locate(target.projectId, request.cwd);
        opens.project = place.project.id;
        if (place.cwd !== place.project.root) opens.cwd = place.cwd;
      }
      const { code, expiresAt } = credentials.createCode(request.readOnly ? target : OWNER.grant);
      return {
        url: `${origin()}/#${new URLSearchParams({ code, ...opens })}`,
        expireTime: timestampFromMs(expiresAt),
      };
    },

    redeemLink: (_request, call) => {
      const caller = callerOf(call);
      // A tunnel's calls have its token, which would get a copy that neither expires nor is revoked with it.
      if (!caller.byCode)
        throw refusal(ErrorReason.BAD_CREDENTIAL, "this call's credential must be a link's code");
      return { token: credentials.createToken(caller).secret };
    },

    createToken: ({ name, grant = OWNER.grant, lifetime }) => {
      checkName("name", name);
      checkDuration("lifetime", lifetime, MAX_LIFETIME_MS);
      if (name.trim() === "" || name === OWNER.name) {
        throw refusal(ErrorReason.INVALID_REQUEST, `a token needs a name, other than "${OWNER.name}"`);
      }
      return credentials.createToken({ name, grant: resolve(grant) }, lifetime && durationMs(lifetime));
    },

    listTokens: () => ({ tokens: credentials.list() }),

    revokeToken: ({ tokenId }) => {
      credentials.revoke(tokenId);
      return {};
    },
  });
}
