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
      const { url } = await troupe.client.access.createLink({
        sessionId: sessionId ?? (await troupe.create()),
      });
      return url.replace(troupe.origin, origin);
    },
  };
}
