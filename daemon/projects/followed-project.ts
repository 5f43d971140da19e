import { existsSync } from "node:fs";
import { join } from "node:path";
import { errorMessage } from "../../proto/errors.js";
import type { Worktree } from "../../proto/gen/troupe/v1/worktree_pb.js";
import { isInside } from "../../proto/paths.js";
import { Changes } from "../changes.js";
import { Chore } from "./chore.js";
import { FolderWatch } from "./folder-watch.js";
import { FollowedWorktree, type Surroundings } from "./followed-worktree.js";
import { gitFolderAt } from "./git-folder.js";

/** Worktrees that are not wholly watched are looked at in turn, taking at most this share of a core. */
const SWEEP_SHARE: number = 0.002;
const MIN_SWEEP_MS: number = 15_000;
/** Git's own files that say nothing about a worktree. */
const NOISE: RegExp = /\.lock$|^(FETCH_HEAD|ORIG_HEAD|COMMIT_EDITMSG|objects|logs|gc\.\w+)$/;

export interface ProjectSurroundings extends Omit<Surroundings, "suspect" | "changed"> {
  list(): Promise<Worktree[]>;
}

/** One project's worktrees, kept current while somebody follows them. Git runs only after something has changed. */
export class FollowedProject {
  readonly changes: Changes = new Changes();
  followers: number = 0;
  /** Why the last listing failed, or "". Undefined until the first has ended. */
  failure: string | undefined;
  private followed: Map<string, FollowedWorktree> = new Map();
  private byGitFolder: Map<string | undefined, FollowedWorktree> = new Map();
  private recordsWatched: boolean = false;
  private sweepTimer: NodeJS.Timeout | undefined;
  private sweeps: number = 0;
  private closed: boolean = false;
  private readonly listing: Chore = new Chore(() => this.list());
  private readonly records: FolderWatch = new FolderWatch((folder, name) => {
    if (NOISE.test(name)) return;
    if (name !== "index") this.listing.request();
    this.byGitFolder.get(folder)?.refresh();
  });

  constructor(private readonly around: ProjectSurroundings) {
    this.listing.request(0);
    this.sweepAfter(MIN_SWEEP_MS);
  }

  get worktrees(): Worktree[] {
    return Array.from(this.followed.values(), ({ worktree }) => worktree);
  }

  /** Something may have happened in this directory that no watch saw. */
  stir(directory: string): void {
    for (const [path, followed] of this.followed) if (isInside(directory, path)) followed.cover();
  }

  /** Looks again at all that is not watched. */
  stirAll(): void {
    this.listing.request(0);
    for (const followed of this.followed.values()) followed.cover();
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.sweepTimer);
    for (const part of [this.listing, this.records, ...this.followed.values()]) part.close();
  }

  private async list(): Promise<number> {
    const start = performance.now();
    const { failure } = this;
    try {
      // The watches come first, so that no change falls between them and the list.
      this.recordsWatched = await this.records.follow(() =>
        this.around.jobs.run("recordFolders", this.around.where()),
      );
      this.take(await this.around.list());
      this.failure = "";
    } catch (error) {
      this.failure = errorMessage(error);
    }
    if (failure !== this.failure) this.changes.notify();
    // The first one also waits for the git process to start.
    return failure === undefined ? 0 : performance.now() - start;
  }

  private take(worktrees: readonly Worktree[]): void {
    if (this.closed) return;
    const before = this.followed;
    const around = {
      ...this.around,
      suspect: () => this.listing.request(),
      changed: () => this.changes.notify(),
    };
    // Those in use get their status and their watches first.
    const inUse = (worktree: Worktree): number => Number(worktree.main || around.isOccupied(worktree.path));
    const added = worktrees.filter(({ path }) => !before.has(path)).sort((a, b) => inUse(b) - inUse(a));
    const made = new Map(added.map((worktree) => [worktree.path, new FollowedWorktree(worktree, around)]));
    this.followed = new Map(
      worktrees.map(({ path }) => [path, (before.get(path) ?? made.get(path)) as FollowedWorktree]),
    );
    this.byGitFolder = new Map(
      Array.from(this.followed, ([path, followed]) => [gitFolderAt(path), followed]),
    );
    for (const worktree of worktrees) before.get(worktree.path)?.update(worktree);
    for (const [path, followed] of before) if (!this.followed.has(path)) followed.close();
    if (made.size > 0 || before.size !== this.followed.size) this.changes.notify();
  }

  private sweepAfter(delayMs: number): void {
    this.sweepTimer = setTimeout(() => {
      const all = [...this.followed.values()];
      const moved = all.some(({ worktree }) => worktree.missing !== !existsSync(join(worktree.path, ".git")));
      if (moved || this.failure || !this.recordsWatched) this.listing.request(0);
      const uncovered = all.filter(({ covered, worktree }) => !covered && !worktree.missing);
      const next = uncovered[this.sweeps++ % uncovered.length];
      next?.cover();
      this.sweepAfter(Math.max((next?.tookMs ?? 0) / SWEEP_SHARE, MIN_SWEEP_MS));
    }, delayMs).unref();
  }
}
