import { createHash } from "node:crypto";
import { basename } from "node:path";
import { create, toBinary } from "@bufbuild/protobuf";
import { timestampNow } from "@bufbuild/protobuf/wkt";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import {
  type Environment,
  Profile,
  SessionSchema,
  SessionState,
  Theme,
} from "../../proto/gen/troupe/v1/session_pb.js";
import {
  type CreateSessionRequest,
  CreateSessionRequestSchema,
} from "../../proto/gen/troupe/v1/session_service_pb.js";
import { DEFAULT_COLS, DEFAULT_ROWS, MAX_LIVE_SESSIONS, MIB } from "../../proto/limits.js";
import { readConfig } from "../config.js";
import { newId } from "../ids.js";
import type { Launcher } from "../profiles/launch.js";
import type { Projects } from "../projects/projects.js";
import type { RequestKey, SessionStore } from "../store/sessions.js";
import type { Retention } from "./retention.js";
import type { SessionRecord } from "./session-record.js";
import type { Sessions } from "./sessions.js";

export interface StarterParts {
  readonly sessions: Sessions;
  readonly store: SessionStore;
  readonly projects: Projects;
  readonly launcher: Launcher;
  readonly configFile: string;
  readonly retention: Retention;
}

/** A session whose directory and command have been checked. Calling it starts the program. */
type Prepared = (key?: RequestKey, replaces?: SessionRecord) => Promise<SessionRecord>;

/** Turns requests into running sessions, once each however often they are retried. */
export class Starter {
  /** Creations under way, by request id. */
  private readonly pending: Map<string, Promise<unknown>> = new Map();

  constructor(private readonly parts: StarterParts) {}

  async create(request: CreateSessionRequest): Promise<SessionRecord> {
    const { requestId } = request;
    if (!requestId) return (await this.prepare(request))();
    while (this.pending.has(requestId)) await this.pending.get(requestId)?.catch(() => {});
    const key = { id: requestId, hash: hashOf(request) };
    const earlier = this.parts.store.byRequest(requestId);
    if (earlier?.hash === key.hash) return started(this.parts.sessions.find(earlier.sessionId));
    if (earlier) {
      const message = `the request id was used for session ${earlier.sessionId}, which was asked for differently`;
      throw refusal(ErrorReason.REQUEST_ID_REUSED, message);
    }
    const creation = this.prepare(request)
      .then((start) => start(key))
      .finally(() => this.pending.delete(requestId));
    this.pending.set(requestId, creation);
    return creation;
  }

  /** Replaces a session. If the new one cannot start, the old one is left running. */
  restart(old: SessionRecord, environment: Environment | undefined): Promise<SessionRecord> {
    const { sessions } = this.parts;
    const { projectId, cwd, command, cols, rows, profile, provider, name, theme, replacedBy } = old.session;
    const replace = async (): Promise<SessionRecord> => {
      if (replacedBy) return started(sessions.find(replacedBy));
      const kept = old.variables.environment && { variables: old.variables.environment };
      const same = {
        projectId,
        cwd,
        command,
        cols,
        rows,
        profile,
        provider,
        name,
        theme,
        env: old.variables.env,
      };
      const start = await this.prepare(
        create(CreateSessionRequestSchema, { ...same, environment: environment ?? kept }),
      );
      await sessions.stop(old);
      return start(undefined, old);
    };
    old.restarting ??= replace().finally(() => {
      old.restarting = undefined;
    });
    return old.restarting;
  }

  private async prepare(request: CreateSessionRequest): Promise<Prepared> {
    const { sessions, projects, launcher, configFile } = this.parts;
    const { command, provider, prompt, name, env, cols = DEFAULT_COLS, rows = DEFAULT_ROWS } = request;
    const profile = request.profile || (provider || prompt ? Profile.AGENT : Profile.TERMINAL);
    const theme = request.theme || Theme.DARK;
    const sessionId = newId();
    const { project, cwd } = await projects.locate(request.projectId, request.cwd);
    const environment = request.environment?.variables ?? projects.environmentOf(project);
    const launch = await launcher.plan({
      sessionId,
      profile,
      provider,
      prompt,
      command,
      cwd,
      environment,
      env,
    });
    const journalBytes = BigInt(Math.floor(readConfig(configFile).journal.sessionMb * MIB));

    return async (key, replaces) => {
      const host = await sessions.link.host();
      if (sessions.list().filter(({ ended }) => !ended).length >= MAX_LIVE_SESSIONS) {
        throw refusal(
          ErrorReason.LIMIT_EXCEEDED,
          `at most ${MAX_LIVE_SESSIONS} sessions run at once. Stop one first`,
        );
      }
      this.parts.retention.requireRoom();
      const session = create(SessionSchema, {
        ...{ id: sessionId, name, profile, provider, command, cwd, cols, rows, theme },
        projectId: projects.find(project.id).id,
        state: SessionState.STARTING,
        program: basename(launch.file),
        currentDirectory: cwd,
        createTime: timestampNow(),
        replaces: replaces?.session.id,
      });
      // The record comes before the process, so that no process is ever without one.
      const record = sessions.add(session, key);
      record.variables = { environment: request.environment?.variables, env };
      replaces?.send({ type: "session.restart", as: sessionId });
      record.follow(await host.start({ sessionId, launch, size: { cols, rows }, theme, journalBytes }));
      return started(record);
    };
  }
}

function started(record: SessionRecord): SessionRecord {
  const { id, state, failure } = record.session;
  if (state === SessionState.FAILED)
    throw refusal(ErrorReason.START_FAILED, `session ${id} did not start: ${failure}`);
  return record;
}

/** Leaves out the variables, which are never stored, not even as a hash. */
function hashOf(request: CreateSessionRequest): string {
  const bytes = toBinary(CreateSessionRequestSchema, { ...request, environment: undefined, env: {} });
  return createHash("sha256").update(bytes).digest("hex");
}
