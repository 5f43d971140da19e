import { durationMs } from "@bufbuild/protobuf/wkt";
import { HostService } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { AgentStateSchema } from "../../proto/gen/troupe/v1/agent_pb.js";
import { ProfileSchema, SessionStateSchema, ThemeSchema } from "../../proto/gen/troupe/v1/session_pb.js";
import { SessionService } from "../../proto/gen/troupe/v1/session_service_pb.js";
import { DEFAULT_COLS, DEFAULT_ROWS, MAX_GRACE_MS } from "../../proto/limits.js";
import { checkSize } from "../../proto/sizes.js";
import { type Route, routesOf } from "../../proto/tunnel/callee.js";
import { callerOf, causeOf, seesSession } from "../access/caller.js";
import { Tape } from "../history/tape.js";
import type { Projects } from "../projects/projects.js";
import type { Host } from "../sessions/host-link.js";
import type { Sessions } from "../sessions/sessions.js";
import type { Starter } from "../sessions/starter.js";
import { waitFor } from "../sessions/wait.js";
import type { Tabs } from "../tabs/tabs.js";
import { holdsEnter } from "../terminal/submitters.js";
import { attach } from "./attach.js";
import { countSequences } from "./count-sequences.js";
import { checkDuration, checkEnum, checkName, checkSequence } from "./validate.js";

/** Longer than a timer can run, and than anyone means by idle. */
const MAX_IDLE_MS: number = 7 * 24 * 3_600_000;

export function sessionRoutes(sessions: Sessions, starter: Starter, projects: Projects, tabs: Tabs): Route[] {
  const host = (): Promise<Host> => sessions.link.host();
  /** The request as the host takes it, with the whole id. */
  const whole = <T extends { sessionId: string }>(request: T): T =>
    Object.assign(request, { sessionId: sessions.find(request.sessionId).session.id });

  return routesOf(SessionService, {
    createSession: async (request, call) => {
      checkSize(request.cols ?? DEFAULT_COLS, request.rows ?? DEFAULT_ROWS);
      checkName("name", request.name);
      checkName("request_id", request.requestId);
      checkEnum("profile", ProfileSchema, request.profile);
      checkEnum("theme", ThemeSchema, request.theme);
      return { session: (await starter.create(request, causeOf(callerOf(call), request))).session };
    },

    getSession: async ({ sessionId }) => ({ session: await sessions.refresh(sessions.find(sessionId)) }),

    listSessions: ({ projectId }, call) => {
      const caller = callerOf(call);
      const prefix = projectId && !caller.grant.projectId ? projects.find(projectId).id : projectId;
      const all = sessions
        .list()
        .map(({ session }) => session)
        .filter((session) => seesSession(caller, session));
      return { sessions: all.filter((session) => session.projectId.startsWith(prefix)) };
    },

    watchSessions: async function* (_request, call) {
      let first = true;
      for await (const changed of sessions.changes.batches(sessions.list(), call.signal)) {
        const records = changed.filter(({ session }) => seesSession(callerOf(call), session));
        if (records.length === 0 && !first) continue;
        first = false;
        yield {
          sessions: records.filter(({ removed }) => !removed).map(({ session }) => session),
          removedIds: records.filter(({ removed }) => removed).map(({ session }) => session.id),
        };
      }
    },

    renameSession: ({ sessionId, name }) => {
      checkName("name", name);
      const record = sessions.find(sessionId);
      record.rename(name);
      return { session: record.session };
    },

    sendInput: async (request, call) => {
      checkSequence(request.clientId, request.sequence);
      const { enter, keys, data } = request;
      sessions.admitInput(sessions.find(request.sessionId), enter || keys.length > 0 || holdsEnter(data));
      return (await host()).sendInput(
        { request: whole(request), cause: causeOf(callerOf(call), request) },
        { signal: call.signal },
      );
    },

    resizeSession: async (request) => {
      const { cols, rows } = request;
      const record = sessions.find(request.sessionId);
      checkSize(cols, rows);
      record.request({ type: "session.resize", cols, rows });
      record.follow(await (await host()).resize(whole(request)));
      return { session: record.session };
    },

    stopSession: async ({ sessionId, grace }) => {
      checkDuration("grace", grace, MAX_GRACE_MS);
      const record = sessions.find(sessionId);
      await sessions.stop(record, grace && durationMs(grace), true);
      return { session: record.session };
    },

    restartSession: async (request, call) => {
      const cause = causeOf(callerOf(call), request);
      return { session: (await starter.restart(sessions.find(request.sessionId), request, cause)).session };
    },

    removeSession: async ({ sessionId, force }) => {
      await sessions.remove(sessions.find(sessionId), force);
      return {};
    },

    readScreen: async (request, { signal }) =>
      (await host()).transport.relay(HostService.method.readScreen, whole(request), signal),

    wait: async (request, { signal }) => {
      const { condition } = request;
      checkDuration("timeout", request.timeout);
      if (condition.case === "idle") checkDuration("idle", condition.value, MAX_IDLE_MS);
      if (condition.case === "state") checkEnum("state", SessionStateSchema, condition.value);
      if (condition.case === "agentState") checkEnum("agent_state", AgentStateSchema, condition.value);
      const record = sessions.find(request.sessionId);
      const met = await waitFor(request, record, await host(), signal);
      return { ...met, session: await sessions.refresh(record) };
    },

    streamEvents: async function* (request, { signal }) {
      yield* (await host()).streamEvents(whole(request), { signal });
    },

    attach: (requests, call) => attach(requests, sessions, tabs, call),

    countSequences: async (request, { signal }) => {
      const { sessionId } = whole(request);
      return countSequences(new Tape(await host(), sessionId, signal).events(0n));
    },
  });
}
