// A merge is worked out among Git's objects, where a conflict or a crash leaves nothing behind.
// The target then only moves forward to the finished commit.
import { lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import { create } from "@bufbuild/protobuf";
import { refusal } from "../../../proto/errors.js";
import { ErrorReason } from "../../../proto/gen/troupe/v1/errors_pb.js";
import {
  MergeOutcome,
  type MergeWorktreeRequest,
  type MergeWorktreeResponse,
  MergeWorktreeResponseSchema,
  type Worktree,
} from "../../../proto/gen/troupe/v1/worktree_pb.js";
import { Git } from "../run-git.js";
import { checkBranchName } from "./names.js";
import { checkPresent, HEADS, Repository, type Where } from "./repository.js";
import { withScratchIndex } from "./scratch-index.js";
import { changesIn, operationIn, revisionOf } from "./status.js";

/** Errors travel in headers, which gRPC clients limit to 8 KiB, after base64. */
const MAX_NAMED_BYTES: number = 3000;
const FILES_IN_MESSAGE: number = 10;

/** The branch that takes the work. */
interface Target {
  readonly branch: string;
  readonly head: string;
  /** Where it is checked out, if anywhere. */
  readonly checkout: Worktree | undefined;
}

interface Plan {
  readonly outcome: MergeOutcome;
  /** What the target's files become: a tree, or a commit. */
  readonly tree: string;
}

export async function mergeWorktree(
  where: Where,
  request: MergeWorktreeRequest,
): Promise<MergeWorktreeResponse> {
  const repository = await Repository.read(where);
  const worktree = await repository.find(request.worktree);
  const target = await findTarget(repository, worktree, request.into);
  const draft = await checkSource(repository, worktree, request);
  let plan = await planMerge(repository, worktree, draft ?? worktree.head, target);
  const reply = { into: target.branch, oldHead: target.head, worktree };
  if (request.dryRun) return create(MergeWorktreeResponseSchema, { ...reply, outcome: plan.outcome });

  let { head } = worktree;
  if (draft) {
    head = await commitAll(repository.changing(worktree.path), request.commitMessage);
    // A hook may have changed the files.
    plan = await planMerge(repository, worktree, head, target);
  }
  const git = repository.changing(target.checkout?.path);
  if (plan.outcome === MergeOutcome.UP_TO_DATE) head = target.head;
  if (plan.outcome === MergeOutcome.MERGE_COMMIT) {
    const source = worktree.branch ? `branch '${worktree.branch}'` : `commit '${head}'`;
    const input = `${request.message.trim() || `Merge ${source} into ${target.branch}`}\n`;
    const sign = repository.isOn("commit.gpgsign") ? ["-S"] : [];
    const made = await git.run(["commit-tree", ...sign, "-p", target.head, "-p", head, plan.tree], { input });
    head = made.stdout.toString().trim();
  }
  // Both refuse if the branch has moved meanwhile, and the first if a file is in the way after all.
  const reason = `merge ${worktree.branch || worktree.head}`;
  if (head !== target.head && target.checkout) {
    const forward = ["--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--no-stat"];
    await git.with({ GIT_REFLOG_ACTION: reason }).text("merge", ...forward, head);
  } else if (head !== target.head) {
    await git.text("update-ref", "-m", reason, HEADS + target.branch, head, target.head);
  }
  return create(MergeWorktreeResponseSchema, { ...reply, outcome: plan.outcome, newHead: head });
}

async function findTarget(repository: Repository, worktree: Worktree, into: string): Promise<Target> {
  const name = worktree.branch || worktree.path;
  if (!worktree.head) throw refusal(ErrorReason.NO_COMMITS, `${name} has no commit yet`);
  if (worktree.standalone) {
    const message = `${name} is kept standalone. To merge it after all, first run: troupe worktree keep --undo`;
    throw refusal(ErrorReason.WORKTREE_STANDALONE, message);
  }
  if (into) await checkBranchName(repository, into);
  const ref = into ? HEADS + into : repository.baseOf(worktree.branch);
  const [head] = ref.startsWith(HEADS) ? await repository.commitsOf([ref]) : [];
  if (!head) {
    const why = ref ? `${into || worktree.base} is not a local branch` : `${name} has no base`;
    throw refusal(ErrorReason.REF_NOT_FOUND, `${why}. Name a branch to merge into`);
  }
  const branch = ref.slice(HEADS.length);
  if (branch === worktree.branch)
    throw refusal(ErrorReason.INVALID_REQUEST, `${name} cannot be merged into itself`);
  const checkout = (await repository.worktrees()).find((other) => other.branch === branch);
  if (checkout) checkSettled(checkout);
  return { branch, head, checkout };
}

function checkSettled(worktree: Worktree): void {
  checkPresent(worktree);
  const operation = operationIn(worktree.path);
  if (!operation) return;
  const message = `a ${operation} is unfinished in ${worktree.path}. Finish or abort it first`;
  throw refusal(ErrorReason.OPERATION_IN_PROGRESS, message, { directory: worktree.path, files: [] });
}

/** If there is uncommitted work to take along, returns a commit of it that is on no branch. */
async function checkSource(
  repository: Repository,
  worktree: Worktree,
  { expectedRevision, commitMessage }: MergeWorktreeRequest,
): Promise<string | undefined> {
  const { path, head } = worktree;
  checkSettled(worktree);
  if (expectedRevision) {
    const now = revisionOf(worktree, await changesIn(await Git.forFiles(path, repository.where.environment)));
    if (now !== expectedRevision)
      throw refusal(
        ErrorReason.WORKTREE_CHANGED,
        `${path} has changed since it was reviewed. Review it again`,
      );
  }
  const git = repository.changing(path).with({ GIT_OPTIONAL_LOCKS: "0" });
  const changes = await changesIn(git);
  if (changes.length === 0) return undefined;
  const conflicted = changes.filter(({ conflicted }) => conflicted).map((change) => change.path);
  refuseFor(
    conflicted,
    ErrorReason.MERGE_CONFLICT,
    path,
    `${path} has unresolved conflicts in`,
    "Resolve them first",
  );
  if (!commitMessage.trim()) {
    const files = changes.map((change) => change.path);
    const advice = "Commit them, or give a commit message";
    refuseFor(files, ErrorReason.UNCOMMITTED_CHANGES, path, `${path} has uncommitted changes in`, advice);
  }
  return withScratchIndex(git, async (scratch) => {
    await scratch.text("add", "--all");
    return scratch.text("commit-tree", "-p", head, "-m", "Draft", await scratch.text("write-tree"));
  });
}

/** Commits as `git commit` does, hooks included. If one refuses, the real index has not been touched. */
async function commitAll(git: Git, message: string): Promise<string> {
  await withScratchIndex(git, async (scratch) => {
    await scratch.text("add", "--all");
    await scratch.run(["commit", "--file=-"], { input: message });
  });
  await git.text("reset", "--quiet");
  return git.text("rev-parse", "HEAD");
}

async function planMerge(
  repository: Repository,
  worktree: Worktree,
  head: string,
  target: Target,
): Promise<Plan> {
  // In a worktree, so that its attributes choose the merge drivers.
  const git = repository.changing(target.checkout?.path ?? worktree.path);
  const fork = await git.lookUp("merge-base", head, target.head);
  if (fork === head) return { outcome: MergeOutcome.UP_TO_DATE, tree: target.head };
  const policy = repository.config.get("merge.ff");
  let plan: Plan = { outcome: MergeOutcome.FAST_FORWARD, tree: head };
  if (fork !== target.head || policy === "false") {
    const name = worktree.branch || worktree.path;
    if (policy === "only")
      throw refusal(
        ErrorReason.GIT_FAILED,
        `merge.ff is "only", and ${name} is behind ${target.branch}. Rebase it first`,
      );
    const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", target.head, head];
    const { code, stdout } = await git.run(args, { allow: [1] });
    const [tree = "", ...files] = stdout.toString().split("\0").filter(Boolean);
    const clash = `${name} conflicts with ${target.branch}`;
    const advice = `Nothing was changed. Merge ${target.branch} in ${worktree.path}, resolve the conflicts there, and try again`;
    refuseFor(files, ErrorReason.MERGE_CONFLICT, worktree.path, `${clash} in`, advice);
    // Some conflicts, such as a folder that was split in two, belong to no file.
    if (code !== 0)
      throw refusal(ErrorReason.MERGE_CONFLICT, `${clash}. ${advice}`, { directory: worktree.path, files });
    plan = { outcome: MergeOutcome.MERGE_COMMIT, tree };
  }
  if (target.checkout) await checkClean(git.with({ GIT_OPTIONAL_LOCKS: "0" }), target, plan.tree);
  return plan;
}

/** Untracked and ignored files matter only where the merge would put a file of its own. */
async function checkClean(git: Git, target: Target, tree: string): Promise<void> {
  const changes = await changesIn(git);
  const changed = async (filter: string): Promise<string[]> =>
    git.fields(
      "diff-tree",
      "-r",
      "-z",
      "--name-only",
      "--no-renames",
      `--diff-filter=${filter}`,
      target.head,
      tree,
    );
  const [added, deleted] = await Promise.all([changed("A"), changed("D")]);
  const going = new Set(deleted.flatMap(withParents));
  const inTheWay = added.flatMap((file) => {
    const taken = withParents(file).findLast((path) => {
      const found = lstatOf(join(git.directory, path));
      return found && (path === file || !found.isDirectory());
    });
    return taken && !going.has(taken) ? [taken] : [];
  });
  const files = new Set([
    ...changes.filter(({ untracked }) => !untracked).map(({ path }) => path),
    ...inTheWay,
  ]);
  const what = `${target.branch} has uncommitted work at ${git.directory}, in`;
  refuseFor(
    [...files],
    ErrorReason.TARGET_DIRTY,
    git.directory,
    what,
    "Nothing was changed. Commit, stash or move it first",
  );
}

function lstatOf(path: string): ReturnType<typeof lstatSync> {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

function withParents(path: string): string[] {
  return path === "." ? [] : [path, ...withParents(dirname(path))];
}

/** Throws a refusal that names the files, unless there are none. */
function refuseFor(
  all: readonly string[],
  reason: ErrorReason,
  directory: string,
  what: string,
  advice: string,
): void {
  if (all.length === 0) return;
  let bytes = 0;
  const files = all.filter((file) => {
    bytes += Buffer.byteLength(file) + 2;
    return bytes <= MAX_NAMED_BYTES;
  });
  const named = files.slice(0, FILES_IN_MESSAGE);
  const more = all.length > named.length ? ` and ${all.length - named.length} more` : "";
  throw refusal(reason, `${what} ${named.join(", ")}${more}. ${advice}`, { directory, files });
}
