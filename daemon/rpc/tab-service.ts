import { TabService } from "../../proto/gen/troupe/page/v1/tab_pb.js";
import { type Route, routesOf } from "../../proto/tunnel/callee.js";
import type { Sessions } from "../sessions/sessions.js";
import type { Tabs } from "../tabs/tabs.js";

export function tabRoutes(tabs: Tabs, sessions: Sessions): Route[] {
  return routesOf(TabService, {
    async syncWindow(requests) {
      await tabs.sync(requests);
      return {};
    },
    recallWindow: () => ({ sessionIds: tabs.recall() }),
    async peekScreen(request, { signal }) {
      const sessionId = sessions.find(request.sessionId).session.id;
      return { snapshot: await (await sessions.link.host()).peekScreen({ sessionId }, { signal }) };
    },
  });
}
