import type { Troupe } from "../../support/troupe.js";
import { TROUPE } from "../sampling.js";
import type { Contender } from "./contender.js";

export function troupeContender(troupe: Troupe): Contender {
  return {
    name: TROUPE,
    port: Number(new URL(troupe.origin).port),
    keepsSessions: true,
    scrollsInPage: true,
    async link(_context, origin, sessionId) {
      const { projects } = await troupe.client.projects.listProjects({});
      const { url } = await troupe.client.access.createLink(
        sessionId ? { sessionId } : { projectId: projects[0]!.id },
      );
      return url.replace(troupe.origin, origin);
    },
  };
}
