import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { AccessService } from "../../proto/gen/troupe/v1/access_pb.js";
import { type Route, routesOf } from "../../proto/tunnel/callee.js";
import type { Credentials } from "../access/credentials.js";
import type { Projects } from "../projects/projects.js";
import type { Sessions } from "../sessions/sessions.js";

/** `origin` gives the page's address. */
export function accessRoutes(
  credentials: Credentials,
  sessions: Sessions,
  projects: Projects,
  origin: () => string,
): Route[] {
  return routesOf(AccessService, {
    createLink: async ({ sessionId, projectId, cwd }) => {
      const opens: Record<string, string> = {};
      if (sessionId) {
        opens.session = sessions.find(sessionId).session.id;
      } else if (projectId) {
        const place = await projects.locate(projectId, cwd);
        opens.project = place.project.id;
        if (place.cwd !== place.project.root) opens.cwd = place.cwd;
      }
      const { code, expiresAt } = credentials.createCode();
      return {
        url: `${origin()}/#${new URLSearchParams({ code, ...opens })}`,
        expireTime: timestampFromMs(expiresAt),
      };
    },

    // The gate has spent the code.
    redeemLink: () => ({ token: credentials.createToken("page") }),

    listTokens: () => ({
      tokens: credentials
        .list()
        .map(({ id, name, created_at }) => ({ id, name, createTime: timestampFromMs(created_at) })),
    }),

    revokeToken: ({ tokenId }) => {
      credentials.revoke(tokenId);
      return {};
    },
  });
}
