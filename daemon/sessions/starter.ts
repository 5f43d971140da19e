import { createHash } from "node:crypto";
import { basename } from "node:path";
import { create, toBinary } from "@bufbuild/protobuf";
import { timestampMs, timestampNow } from "@bufbuild/protobuf/wkt";
import { toPromise } from "xstate";
import { errorReason, refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Cause } from "../../proto/gen/troupe/v1/event_pb.js";
import type { Project } from "../../proto/gen/troupe/v1/project_pb.js";
import {
  Profile,
  type Session,
  SessionSchema,
  SessionState,
  Theme,
} from "../../proto/gen/troupe/v1/session_pb.js";
import {
  type CreateSessionRequest,
  CreateSessionRequestSchema,
  type RestartSessionRequest,
} from "../../proto/gen/troupe/v1/session_service_pb.js";
import { DEFAULT_COLS, DEFAULT_ROWS, MIB } from "../../proto/limits.js";
import type { RestartSteps } from "../actors/restart.js";
import { readConfig } from "../config.js";
import { newId } from "../ids.js";
import type { Launcher, LaunchRequest, Plan } from "../profiles/launch.js";
import { providerTable } from "../profiles/providers.js";
import { realDirectory } from "../projects/directories.js";
import type { Projects } from "../projects/projects.js";
import type { Worktrees } from "../projects/worktrees.js";
import type { RequestKey, SessionStore } from "../store/sessions.js";
import type { Retention } from "./retention.js";
import type { SessionRecord } from "./session-record.js";
import type { Sessions } from "./sessions.js";

export interface StarterParts {
  readonly sessions: Sessions;
  readonly store: SessionStore;
  readonly projects: Projects;
  readonly worktrees: Worktrees;
  readonly launcher: Launcher;
  readonly configFile: string;
  readonly retention: Retention;
}

/** A session whose directory and command have been checked. Calling it starts the program. */
type Prepared = (key?: RequestKey) => Promise<SessionRecord>;

/** Turns requests into running sessions, once each however often they are retried. */
export class Starter {
  /** Creations under way, by request id. */
  private readonly pending: Map<string, Promise<unknown>> = new Map();

  constructor(private readonly parts: StarterParts) {}

  async create(request: CreateSessionRequest, cause: Cause): Promise<SessionRecord> {
    const { requestId } = request;
    if (!requestId) return (await this.prepare(withBranch(request), cause))();
    while (this.pending.has(requestId)) await this.pending.get(requestId)?.catch(() => {});
    const key = { id: requestId, hash: hashOf(request) };
    const earlier = this.parts.store.byRequest(requestId);
    if (earlier?.hash === key.hash) return started(this.parts.sessions.find(earlier.sessionId));
    if (earlier) {
      const message = `the request id was used for session ${earlier.sessionId}, which was asked for differently`;
      throw refusal(ErrorReason.REQUEST_ID_REUSED, message);
    }
    const creation = this.prepare(withBranch(request), cause)
      .then((start) => start(key))
      .finally(() => this.pending.delete(requestId));
    this.pending.set(requestId, creation);
    return creation;
  }

  /** Replaces a session, in its own directory. If the new one cannot start, the old one is left running. */
  async restart(
    old: SessionRecord,
    { environment, resume }: RestartSessionRequest,
    cause: Cause,
  ): Promise<SessionRecord> {
    const { sessions } = this.parts;
    while (old.restart) await toPromise(old.restart);
    if (old.session.replacedBy) return started(sessions.find(old.session.replacedBy));
    let start: Prepared;
    let replacement: Promise<SessionRecord> | undefined;
    const steps: RestartSteps = {
      check: async () => {
        const conversation = resume ? await this.conversationOf(old) : undefined;
        start = await this.prepare(requestLike(old, environment), cause, old, conversation);
      },
      stop: () => sessions.stop(old),
      start: () => {
        replacement = start();
        return replacement;
      },
    };
    const error = await old.runRestart(steps);
    if (replacement) return replacement;
    throw error ?? refusal(ErrorReason.SESSION_NOT_FOUND, `session ${old.session.id} was removed`);
  }

  /** The conversation to resume. It refuses rather than resume another session's. */
  private async conversationOf(record: SessionRecord): Promise<string> {
    const { sessions, configFile } = this.parts;
    const session = await sessions.refresh(record);
    const { id, provider, conversation, resumable, cwd } = session;
    const refuse = (why: string): Error =>
      refusal(ErrorReason.CANNOT_RESUME, `session ${id} cannot be resumed: ${why}`);
    if (!provider) throw refuse("it is a terminal");
    if (!conversation) throw refuse(`Troupe knows no way to resume this conversation of ${provider}`);
    if (!resumable) throw refuse("its agent has had no turn");
    const byId = providerTable(readConfig(configFile))
      .get(provider)
      ?.resumeArgs?.some((arg) => arg.includes("{}"));
    const latest = sessions
      .list()
      .map((each) => each.session)
      .filter((other) => other.provider === provider && other.cwd === cwd && other.resumable)
      .reduce((a, b) => (lastUse(b) > lastUse(a) ? b : a), session);
    if (byId || latest.conversation === conversation) return conversation;
    throw refuse(
      `${provider} resumes only the directory's latest conversation, which is that of session ${latest.id}`,
    );
  }

  /** With `worktree`, in that branch's worktree. None is made for a program that could not start. */
  private async plan(
    request: CreateSessionRequest,
    wanted: Omit<LaunchRequest, "cwd" | "environment">,
    cause: Cause,
  ): Promise<Plan & { project: Project }> {
    const { projects, worktrees, launcher } = this.parts;
    const { project, cwd } = await projects.locate(request.projectId, request.cwd);
    const environment = request.environment?.variables ?? projects.environmentOf(project);
    const planIn = (directory: string): Promise<Plan> =>
      launcher.plan({ ...wanted, environment, cwd: directory });
    if (!request.worktree) {
      if (request.base) throw refusal(ErrorReason.INVALID_REQUEST, "a base needs a worktree");
      return { ...(await planIn(cwd)), project };
    }
    await planIn(cwd).catch((error: unknown) => {
      // That branch may have the skill.
      if (errorReason(error) !== ErrorReason.SKILL_NOT_FOUND) throw error;
    });
    const { worktree } = await worktrees.ensure(
      project,
      { branch: request.worktree, base: request.base },
      cause,
    );
    return { ...(await planIn(realDirectory(worktree.path))), project };
  }

  private async prepare(
    request: CreateSessionRequest,
    cause: Cause,
    replaces?: SessionRecord,
    resume?: string,
  ): Promise<Prepared> {
    const { sessions, projects, retention, configFile } = this.parts;
    // Now too, before a worktree is made or the old session is stopped.
    retention.requireRoom(replaces);
    const { command, provider, prompt, skill, name, env, cols = DEFAULT_COLS, rows = DEFAULT_ROWS } = request;
    const profile = profileOf(request);
    const theme = request.theme || Theme.DARK;
    const sessionId = newId();
    const wanted = { sessionId, profile, provider, prompt, skill, command, env, resume };
    const { launch, facts, project } = await this.plan(request, wanted, cause);
    const { cwd } = launch;
    const journalBytes = BigInt(Math.floor(readConfig(configFile).journal.sessionMb * MIB));

    return async (key) => {
      const host = await sessions.link.host();
      // In the same tick as the record is added, so that two requests at once start one session.
      const same = sessions.list().find(({ session }) => facts?.goal && pursues(session, facts.goal, cwd));
      if (same) {
        replaces?.send({ type: "replacement.made", replacedBy: same.session.id });
        return same;
      }
      retention.requireRoom();
      const session = create(SessionSchema, {
        ...{ id: sessionId, name, profile, command, cwd, cols, rows, theme },
        ...facts,
        resumable: resume !== undefined,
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
      replaces?.send({ type: "replacement.made", replacedBy: sessionId });
      record.follow(
        await host.start({ sessionId, launch, size: { cols, rows }, theme, journalBytes, cause }),
      );
      return started(record);
    };
  }
}

/** Asks for a session like `old`, in its environment unless another is given. */
function requestLike(
  old: SessionRecord,
  environment: RestartSessionRequest["environment"],
): CreateSessionRequest {
  const { projectId, cwd, command, cols, rows, profile, provider, name, theme, skill } = old.session;
  const kept = old.variables.environment && { variables: old.variables.environment };
  return create(CreateSessionRequestSchema, {
    ...{ projectId, cwd, command, cols, rows, profile, provider, name, theme, skill },
    prompt: old.session.goal || old.session.skillArguments,
    env: old.variables.env,
    environment: environment ?? kept,
  });
}

function profileOf({ profile, skill, provider, prompt, worktree }: CreateSessionRequest): Profile {
  if (profile) return profile;
  if (skill) return Profile.SKILL;
  if (!provider && !prompt) return Profile.TERMINAL;
  return worktree ? Profile.WORKTREE_AGENT : Profile.AGENT;
}

function withBranch(request: CreateSessionRequest): CreateSessionRequest {
  const unnamed = request.profile === Profile.WORKTREE_AGENT && !request.worktree;
  return unnamed ? { ...request, worktree: `agent-${newId().slice(0, 6)}` } : request;
}

function pursues({ goal, cwd, state }: Session, wanted: string, directory: string): boolean {
  return (
    goal === wanted &&
    cwd === directory &&
    (state === SessionState.STARTING || state === SessionState.RUNNING)
  );
}

function lastUse({ agent, createTime }: Session): number {
  const time = agent?.turn?.endTime ?? agent?.turn?.startTime ?? createTime;
  return time ? timestampMs(time) : 0;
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
