import { createClient } from "@connectrpc/connect";
import { type Project, ProjectService } from "../../proto/gen/troupe/v1/project_pb.js";
import type { Session } from "../../proto/gen/troupe/v1/session_pb.js";
import { SessionService } from "../../proto/gen/troupe/v1/session_service_pb.js";
import { createStore, type Store } from "../store.js";
import { type Connection, FOREVER } from "./connection.js";

export interface Catalog {
  /** Whether the sessions have arrived. They stay as last heard while the page is disconnected. */
  readonly loaded: boolean;
  /** By id, oldest first. */
  readonly sessions: ReadonlyMap<string, Session>;
  readonly projects: readonly Project[];
}

/** Follows the daemon's projects and sessions. */
export function watchCatalog(connection: Connection): Store<Catalog> {
  const catalog = createStore<Catalog>({ loaded: false, sessions: new Map(), projects: [] });

  void connection.persist(FOREVER, async (transport, signal) => {
    const sessions = new Map<string, Session>();
    for await (const change of createClient(SessionService, transport).watchSessions({}, { signal })) {
      for (const session of change.sessions) sessions.set(session.id, session);
      for (const id of change.removedIds) sessions.delete(id);
      catalog.update({ loaded: true, sessions: new Map(sessions) });
    }
    throw new Error("the session list ended");
  });

  void connection.persist(FOREVER, async (transport, signal) => {
    for await (const { projects } of createClient(ProjectService, transport).watchProjects({}, { signal })) {
      catalog.update({ projects });
    }
    throw new Error("the project list ended");
  });

  return catalog;
}
