import { basename } from "node:path";
import { equals } from "@bufbuild/protobuf";
import { type Worktree, WorktreeSchema } from "../../proto/gen/troupe/v1/worktree_pb.js";
import { Chore } from "./chore.js";
import { FolderWatch } from "./folder-watch.js";
import type { GitProcess } from "./git-process.js";
import type { Where } from "./jobs/repository.js";
import type { Lanes } from "./lanes.js";

/** On macOS, each watch that is added or dropped rebuilds the one stream that serves them all. */
const WATCH_BUDGET: number = process.platform === "darwin" ? 512 : 4096;
/** Worktrees with a live session are the ones that change, so they may go past the budget. */
const OCCUPIED_WATCH_BUDGET: number = 4 * WATCH_BUDGET;

export interface Surroundings {
  readonly jobs: GitProcess;
  /** Shared by all statuses. */
  readonly scans: Lanes;
  where(): Where;
  isOccupied(path: string): boolean;
  /** The list may be out of date. */
  suspect(): void;
  changed(): void;
}

/** Keeps one worktree's status current, by watching its folders as far as the budget goes. */
export class FollowedWorktree {
  /** Whether every folder is watched. If not, somebody has to call `cover` now and then. */
  covered: boolean = false;
  tookMs: number = 0;
  private foldersStale: boolean = true;
  private closed: boolean = false;
  private readonly chore: Chore = new Chore(() => this.around.scans.run(() => this.scan()));
  private readonly folders: FolderWatch = new FolderWatch((folder, name, entries) => {
    if (entries || name === ".gitignore") this.foldersStale = true;
    if (folder === this.worktree.path && [".git", basename(folder)].includes(name)) this.around.suspect();
    this.refresh();
  });

  constructor(
    public worktree: Worktree,
    private readonly around: Surroundings,
  ) {
    this.chore.request(0);
  }

  /** Takes a newer listing. The old status stands until the new one is known. */
  update(listed: Worktree): void {
    const next = { ...listed, status: this.worktree.status };
    if (equals(WorktreeSchema, next, this.worktree)) return;
    this.foldersStale ||= next.missing !== this.worktree.missing;
    this.worktree = next;
    this.around.changed();
    this.refresh();
  }

  refresh(): void {
    this.chore.request();
  }

  /** Unless it is covered: looks at it again, and tries again to watch all of it. */
  cover(): void {
    if (this.covered) return;
    this.foldersStale = true;
    this.refresh();
  }

  close(): void {
    this.closed = true;
    this.chore.close();
    this.folders.close();
  }

  /** The watches come first, so that no change falls between them and the status. */
  private async scan(): Promise<number> {
    if (this.closed) return 0;
    const start = performance.now();
    if (this.foldersStale) await this.watchFolders();
    const status = await this.around.jobs.run("readStatus", this.around.where(), this.worktree);
    const next = { ...this.worktree, status };
    if (!equals(WorktreeSchema, next, this.worktree)) {
      this.worktree = next;
      this.around.changed();
    }
    this.tookMs = performance.now() - start;
    return this.tookMs;
  }

  private async watchFolders(): Promise<void> {
    this.foldersStale = false;
    const { jobs, where, isOccupied } = this.around;
    const { path, missing } = this.worktree;
    const budget = isOccupied(path) ? OCCUPIED_WATCH_BUDGET : WATCH_BUDGET;
    const room = Math.max(budget - FolderWatch.total, 0) + this.folders.size;
    let whole = false;
    const watched = await this.folders.follow(async () => {
      const found =
        missing || room <= 1
          ? undefined
          : await jobs.run("foldersOf", where(), path, room).catch(() => undefined);
      whole = found !== undefined && found.length <= room;
      return found?.slice(0, room) ?? [path];
    });
    this.covered = watched && whole;
  }
}
