import { realpath } from "node:fs/promises";
import { isAbsolute, resolve } from "node:path";
import { create } from "@bufbuild/protobuf";
import { refusal } from "../../../proto/errors.js";
import { ErrorReason } from "../../../proto/gen/troupe/v1/errors_pb.js";
import {
  type Commit,
  CommitSchema,
  type Worktree,
  WorktreeSchema,
} from "../../../proto/gen/troupe/v1/worktree_pb.js";
import { isInside } from "../../../proto/paths.js";
import { startOf } from "../../../proto/text.js";
import type { Variables } from "../../variables.js";
import { BEING_MADE, branchIn, type Checkout, checkoutsOf } from "../git.js";
import { gitFolderAt } from "../git-folder.js";
import { Git } from "../run-git.js";

/** How a job is told which repository it is about. */
export interface Where {
  readonly root: string;
  readonly environment: Variables | undefined;
}

export const HEADS: string = "refs/heads/";
const MAX_COMMITS: number = 100;
/** Of a commit's subject, and of its author. */
const MAX_SUBJECT_CHARS: number = 500;

/** What Troupe notes about a branch lives in Git's configuration, so it is renamed and deleted with the branch. */
export function noteKey(branch: string, note: "base" | "standalone"): string {
  return `branch.${branch}.troupe-${note}`;
}

/** A repository's worktrees and configuration, as they were at one moment. */
export class Repository {
  private constructor(
    readonly where: Where,
    readonly git: Git,
    private readonly checkouts: readonly Checkout[],
    readonly config: ReadonlyMap<string, string>,
    /** The main worktree's branch, or the one that a bare repository's HEAD names. May be empty. */
    readonly mainBranch: string,
  ) {}

  static async read(where: Where): Promise<Repository> {
    const git = Git.forReading(where.root, where.environment);
    const [checkouts, settings, mainBranch] = await Promise.all([
      checkoutsOf(git),
      git.fields("config", "--list", "-z"),
      branchIn(gitFolderAt(where.root) ?? where.root),
    ]);
    // A key with no value is true.
    const pairs = settings.map((entry) => /^([^\n]*)\n(.*)/s.exec(entry)?.slice(1) ?? [entry, "true"]);
    return new Repository(where, git, checkouts, new Map(pairs as [string, string][]), mainBranch);
  }

  /** Worktrees whose making is under way, or was cut short. */
  get unfinished(): Checkout[] {
    return this.checkouts.filter(({ lockReason }) => lockReason === BEING_MADE);
  }

  async worktrees(): Promise<Worktree[]> {
    const whole = this.checkouts.filter(({ lockReason }) => lockReason !== BEING_MADE);
    const bases = whole.map(({ branch }) => this.baseOf(branch));
    const heads = await this.commitsOf(bases);
    return whole.map((checkout, index) =>
      create(WorktreeSchema, {
        ...checkout,
        base: shortName(bases[index] as string),
        baseHead: heads[index],
        standalone: this.isOn(noteKey(checkout.branch, "standalone")),
      }),
    );
  }

  /** The worktree that has this branch, or is the closest around this absolute path. */
  async find(name: string): Promise<Worktree> {
    if (!name) throw refusal(ErrorReason.INVALID_REQUEST, "a worktree's branch or path is required");
    const all = await this.worktrees();
    const path = isAbsolute(name) ? await realpath(name).catch(() => undefined) : undefined;
    // A path that does not exist must match exactly, or a typing mistake would name the worktree around it.
    const [found] = path
      ? all.filter((worktree) => isInside(path, worktree.path)).sort((a, b) => b.path.length - a.path.length)
      : all.filter((worktree) =>
          isAbsolute(name) ? worktree.path === resolve(name) : worktree.branch === name,
        );
    if (found) return found;
    const what = `${isAbsolute(name) ? "at" : "for the branch"} ${JSON.stringify(name.slice(0, 1000))}`;
    throw refusal(ErrorReason.WORKTREE_NOT_FOUND, `${this.where.root} has no worktree ${what}`);
  }

  /** A full ref or a commit, or "". */
  baseOf(branch: string): string {
    const chosen = this.config.get(noteKey(branch, "base"));
    if (chosen && /^(refs\/[^\s]+|[0-9a-f]{40,64})$/.test(chosen)) return chosen;
    if (branch !== this.mainBranch) return this.mainBranch && HEADS + this.mainBranch;
    const remote = this.config.get(`branch.${branch}.remote`);
    const merge = this.config.get(`branch.${branch}.merge`);
    if (!remote || !merge || /\s/.test(remote + merge)) return "";
    return remote === "." ? merge : `refs/remotes/${remote}/${shortName(merge)}`;
  }

  isOn(key: string): boolean {
    return /^(true|yes|on|1)$/i.test(this.config.get(key) ?? "");
  }

  /** The commit that each name stands for, or "". Names go in as input, so none can be an option. */
  async commitsOf(names: readonly string[]): Promise<string[]> {
    const asked = [...new Set(names.filter(Boolean))];
    if (asked.length === 0) return names.map(() => "");
    const input = asked.map((name) => `${name}^{commit}\n`).join("");
    const { stdout } = await this.git.run(["cat-file", "--batch-check=%(objectname)"], { input });
    const answers = stdout.toString().split("\n");
    return names.map((name) => /^[0-9a-f]+$/.exec(answers[asked.indexOf(name)] ?? "")?.[0] ?? "");
  }

  /** The newest commits of a range, given as rev-list's arguments. */
  async log(...range: string[]): Promise<Commit[]> {
    const format = ["--no-commit-header", "--encoding=UTF-8", "--format=%H%x00%an%x00%s"];
    const lines = await this.git.text("rev-list", `--max-count=${MAX_COMMITS}`, ...format, ...range, "--");
    return lines
      .split("\n")
      .filter(Boolean)
      .map((line) => {
        const [id, author, subject] = line.split("\0").map((part) => startOf(part, MAX_SUBJECT_CHARS));
        return create(CommitSchema, { id, author, subject });
      });
  }

  /** Git as the user would run it there. */
  changing(directory: string = this.where.root): Git {
    return Git.forChanges(directory, this.where.environment);
  }
}

function shortName(ref: string): string {
  return ref.replace(/^refs\/(heads|remotes|tags)\//, "");
}

export function checkPresent({ path, missing }: Worktree): void {
  if (!missing) return;
  const message = `the worktree ${path} is missing: its folder is gone, or is no checkout. Remove it, then create it again`;
  throw refusal(ErrorReason.WORKTREE_MISSING, message);
}
