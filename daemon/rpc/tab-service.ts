import { TabService } from "../../proto/gen/troupe/page/v1/tab_pb.js";
import { type Route, routesOf } from "../../proto/tunnel/callee.js";
import { callerOf } from "../access/caller.js";
import type { Sessions } from "../sessions/sessions.js";
import type { Tabs } from "../tabs/tabs.js";

export function tabRoutes(tabs: Tabs, sessions: Sessions): Route[] {
  return routesOf(TabService, {
    async syncWindow(requests, call) {
      // Only a token without limits may recall a window, and a guest's tabs are not for it to get.
      const { readOnly, projectId } = callerOf(call).grant;
      await tabs.sync(requests, !readOnly && !projectId);
      return {};
    },
    recallWindow: () => ({ sessionIds: tabs.recall() }),
    async peekScreen(request, { signal }) {
      const sessionId = sessions.find(request.sessionId).session.id;
      return { snapshot: await (await sessions.link.host()).peekScreen({ sessionId }, { signal }) };
    },
  });
}
