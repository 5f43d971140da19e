import { InspectService } from "../../proto/gen/troupe/v1/inspect_pb.js";
import { type Route, routesOf } from "../../proto/tunnel/callee.js";
import { describeActor, describeCharts } from "../inspect/describe.js";
import type { Inspector } from "../inspect/inspector.js";
import { watchActors } from "../inspect/watch.js";

export function inspectRoutes(inspector: Inspector): Route[] {
  return routesOf(InspectService, {
    listActors() {
      const live = inspector.read().traces.filter((trace) => !trace.ended);
      return { actors: live.map(describeActor), charts: describeCharts(live) };
    },
    watchActors: (request, call) => watchActors(inspector, request.history, call.signal),
  });
}
