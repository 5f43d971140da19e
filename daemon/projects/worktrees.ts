import { availableParallelism } from "node:os";
import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Cause } from "../../proto/gen/troupe/v1/event_pb.js";
import type { Project } from "../../proto/gen/troupe/v1/project_pb.js";
import type { Session } from "../../proto/gen/troupe/v1/session_pb.js";
import {
  type DiffWorktreeRequest,
  type DiffWorktreeResponse,
  type ListBranchesResponse,
  type MergeWorktreeRequest,
  type MergeWorktreeResponse,
  type RemovalRisks,
  RemovalRisksSchema,
  type RemoveWorktreeRequest,
  type WatchWorktreesResponse,
  WatchWorktreesResponseSchema,
  type Worktree,
} from "../../proto/gen/troupe/v1/worktree_pb.js";
import { isInside } from "../../proto/paths.js";
import type { Changes } from "../changes.js";
import type { Deed } from "../ledger/ledger.js";
import { FollowedProject } from "./followed-project.js";
import { GitProcess } from "./git-process.js";
import type { Notes, Wish } from "./jobs/create.js";
import type { Asker } from "./jobs/deeds.js";
import type { Occupant } from "./jobs/remove.js";
import type { Where } from "./jobs/repository.js";
import { Lanes } from "./lanes.js";
import type { Projects } from "./projects.js";

/** How many worktrees' files are looked at together. Half the cores stay free for the sessions. */
const SCANS_AT_ONCE: number = Math.min(Math.ceil(availableParallelism() / 2), 4);
const DIFFS_AT_ONCE: number = 4;
/** A page that is reloaded finds the statuses still there. */
const LINGER_MS: number = 30_000;
/** Errors travel in headers, which gRPC clients limit to 8 KiB. A dry run has the longer lists. */
const LISTED_IN_ERROR: number = 5;

interface Tenant {
  readonly session: Session;
  readonly ended: boolean;
}

/** What worktrees need of the daemon's sessions. */
interface Tenants {
  readonly changes: Pick<Changes<Tenant>, "listen">;
  list(): Tenant[];
  stop(tenant: Tenant): Promise<void>;
}

export interface WorktreesParts {
  readonly projects: Projects;
  readonly sessions: Tenants;
  /** The build of jobs/main.ts. */
  readonly script: string;
  /** The state folder. */
  readonly state: string;
  /** Puts a change in the ledger. */
  readonly record: (deed: Deed) => void;
}

/** Every project's worktrees. Changes to one repository run one at a time. */
export class Worktrees {
  private readonly jobs: GitProcess;
  private readonly scans: Lanes = new Lanes(SCANS_AT_ONCE);
  private readonly diffs: Lanes = new Lanes(DIFFS_AT_ONCE);
  /** By project id, while a change runs or waits. */
  private readonly queues: Map<string, Lanes> = new Map();
  private readonly followed: Map<string, FollowedProject> = new Map();
  private readonly lifetime: AbortController = new AbortController();

  constructor(private readonly parts: WorktreesParts) {
    this.jobs = new GitProcess(parts.script, parts.state, parts.record);
    parts.sessions.changes.listen(
      ({ session }) => this.followed.get(session.projectId)?.stir(session.currentDirectory),
      this.lifetime.signal,
    );
  }

  async list(project: Project, withStatus: boolean = false): Promise<Worktree[]> {
    if (!project.git) return [];
    const where = this.where(project);
    const { worktrees, unfinished } = await this.jobs.run("listWorktrees", where);
    // A failure here shows at the next creation, which tries again.
    if (unfinished && !this.queues.has(project.id))
      this.change(project, () => this.jobs.run("finishWorktrees", where)).catch(() => {});
    if (!withStatus) return worktrees;
    const add = async (worktree: Worktree): Promise<Worktree> => ({
      ...worktree,
      status: await this.scans.run(() => this.jobs.run("readStatus", where, worktree)),
    });
    return Promise.all(worktrees.map(add));
  }

  /** Yields the list now and after each change, until `signal` is aborted. */
  async *watch(project: Project, signal: AbortSignal): AsyncGenerator<WatchWorktreesResponse> {
    if (!project.git) {
      yield create(WatchWorktreesResponseSchema);
      return;
    }
    signal.throwIfAborted();
    const followed = this.follow(project, signal);
    for await (const _ of followed.changes.batches([], signal)) {
      const { worktrees, failure } = followed;
      if (failure !== undefined) yield create(WatchWorktreesResponseSchema, { worktrees, failure });
    }
  }

  branches(project: Project): Promise<ListBranchesResponse> {
    return this.jobs.run("listBranches", this.where(project));
  }

  /** The worktree of a branch, made now if it has none. */
  ensure(
    project: Project,
    { branch, base }: Wish,
    cause: Cause,
  ): Promise<{ worktree: Worktree; created: boolean }> {
    const spare = join(this.parts.state, "worktrees", `${project.name}-${project.id.slice(0, 8)}`);
    const asker = askerOf(project, cause);
    return this.change(project, (where) =>
      this.jobs.runFor(asker, "createWorktree", where, { branch, base }, spare),
    );
  }

  update(project: Project, name: string, notes: Notes): Promise<Worktree> {
    return this.change(project, (where) => this.jobs.run("updateWorktree", where, name, notes));
  }

  diff(project: Project, request: DiffWorktreeRequest): Promise<DiffWorktreeResponse> {
    return this.diffs.run(() => this.jobs.run("diffWorktree", this.where(project), request));
  }

  merge(project: Project, request: MergeWorktreeRequest, cause: Cause): Promise<MergeWorktreeResponse> {
    const asker = askerOf(project, cause);
    return this.change(project, (where) => this.jobs.runFor(asker, "mergeWorktree", where, request));
  }

  remove(
    project: Project,
    request: RemoveWorktreeRequest,
    cause: Cause,
  ): Promise<{ worktree: Worktree; risks: RemovalRisks }> {
    const { sessions } = this.parts;
    const { deleteBranch, force, consent, dryRun } = request;
    const asker = askerOf(project, cause);
    return this.change(project, async (where) => {
      const found = await this.jobs.run(
        "assessRemoval",
        where,
        request.worktree,
        deleteBranch,
        this.occupants(),
      );
      const { worktree, risks, sessionIds } = found;
      if (dryRun) return { worktree, risks };
      if (risks.consent && !force && consent !== risks.consent)
        throw consentRequired(worktree, risks, consent !== "");
      const occupants = sessions.list().filter(({ session }) => sessionIds.includes(session.id));
      await Promise.all(occupants.map((record) => sessions.stop(record)));
      await this.jobs.runFor(
        asker,
        "removeWorktree",
        where,
        worktree,
        deleteBranch,
        force || risks.consent !== "",
      );
      return { worktree, risks };
    });
  }

  close(): void {
    this.lifetime.abort();
    for (const followed of this.followed.values()) followed.close();
    this.jobs.close();
  }

  private where(project: Project): Where {
    if (!project.git) {
      const message = `${project.root} is not a Git repository. After "git init", add the project again`;
      throw refusal(ErrorReason.NOT_A_REPOSITORY, message);
    }
    return { root: project.root, environment: this.parts.projects.environmentOf(project) };
  }

  private async change<T>(project: Project, task: (where: Where) => Promise<T>): Promise<T> {
    const where = this.where(project);
    const queue = this.queues.get(project.id) ?? new Lanes(1);
    this.queues.set(project.id, queue);
    try {
      return await queue.run(() => task(where));
    } finally {
      if (queue.idle) this.queues.delete(project.id);
    }
  }

  private occupants(): Occupant[] {
    const live = this.parts.sessions.list().filter(({ ended }) => !ended);
    return live.map(({ session }) => ({
      id: session.id,
      directories: [session.cwd, session.currentDirectory],
    }));
  }

  /** All who follow a project share its watches. */
  private follow(project: Project, signal: AbortSignal): FollowedProject {
    const known = this.followed.get(project.id);
    known?.stirAll();
    const followed =
      known ??
      new FollowedProject({
        jobs: this.jobs,
        scans: this.scans,
        where: () => this.where(project),
        list: () => this.list(project),
        isOccupied: (path) =>
          this.occupants().some(({ directories }) => directories.some((at) => isInside(at, path))),
      });
    this.followed.set(project.id, followed);
    followed.followers++;
    const leave = (): void => {
      if (--followed.followers > 0) return;
      this.followed.delete(project.id);
      followed.close();
    };
    signal.addEventListener("abort", () => setTimeout(leave, LINGER_MS).unref(), { once: true });
    return followed;
  }
}

function askerOf({ id }: Project, cause: Cause): Asker {
  return { projectId: id, cause, time: Date.now() };
}

function consentRequired({ path }: Worktree, risks: RemovalRisks, stale: boolean): Error {
  const why = stale ? "has changed since consent was given" : "is removed only with consent";
  const error = refusal(ErrorReason.CONSENT_REQUIRED, `${path} ${why}. ${risks.reasons.join(" ")}`);
  const cut = Object.entries(risks).map(([key, value]) => [
    key,
    Array.isArray(value) ? value.slice(0, LISTED_IN_ERROR) : value,
  ]);
  error.details.push({ desc: RemovalRisksSchema, value: Object.fromEntries(cut) });
  return error;
}
