import { TabService } from "../../proto/gen/troupe/page/v1/tab_pb.js";
import { type Route, routesOf } from "../../proto/tunnel/callee.js";
import type { Tabs } from "../tabs/tabs.js";

export function tabRoutes(tabs: Tabs): Route[] {
  return routesOf(TabService, {
    async syncWindow(requests) {
      await tabs.sync(requests);
      return {};
    },
    recallWindow: () => ({ sessionIds: tabs.recall() }),
  });
}
