import { z } from "zod";
import {
  FileChangeSchema,
  MergeOutcomeSchema,
  type Worktree,
} from "../../../proto/gen/troupe/v1/worktree_pb.js";
import { enumName } from "../../cli/arguments.js";
import { brief, fitting, PART_BYTES, pageOf } from "../bounds.js";
import { findProject } from "../place.js";
import { defineTool, more, nextCall, notes, PROJECT, REASON, SKIP, type Tool } from "../tool.js";

const WHICH: z.ZodString = z.string().min(1).describe("Its branch, or its absolute path");

const WORKTREE = z.object({
  path: z.string(),
  branch: z.string().optional(),
  head: z.string(),
  base: z.string().optional().describe("What it is compared with and merged into"),
  uncommitted_files: z.number().optional(),
  ahead: z.number().optional(),
  behind: z.number().optional(),
  problem: z.string().optional(),
});

function viewWorktree({ path, branch, head, base, missing, status }: Worktree): z.infer<typeof WORKTREE> {
  const unfinished = status?.operation && `a ${status.operation} is unfinished`;
  return {
    path,
    branch: branch || undefined,
    head,
    base: base || undefined,
    uncommitted_files: status?.changedFiles,
    ahead: status?.ahead,
    behind: status?.behind,
    problem: brief(missing ? "its folder is gone" : unfinished || status?.failure),
  };
}

const listWorktrees: Tool = defineTool({
  name: "list_worktrees",
  title: "List worktrees",
  description: "Lists a project's Git worktrees, the main one first, with how each differs from its base.",
  effect: "reads",
  input: { project: PROJECT, skip: SKIP },
  output: { worktrees: z.array(WORKTREE) },
  async run({ project, skip = 0 }, call) {
    const request = { projectId: (await findProject(project, call)).id, withStatus: true };
    const { worktrees } = await call.ask((options) => call.client.worktrees.listWorktrees(request, options));
    const shown = fitting(worktrees.slice(skip).map(viewWorktree));
    const next = skip + shown.length;
    return {
      worktrees: shown,
      note: notes(
        next < worktrees.length && `There are more: ${nextCall("list_worktrees", { project, skip: next })}`,
      ),
    };
  },
});

const createWorktree: Tool = defineTool({
  name: "create_worktree",
  title: "Make a worktree",
  description:
    "Makes a Git worktree for a new or existing branch, so that work there disturbs no other checkout. If the branch has one, it gives that.",
  effect: "adds",
  input: {
    branch: z.string().min(1),
    base: z.string().optional().describe("Where a new branch starts. Default: the main worktree's branch"),
    project: PROJECT,
    reason: REASON,
  },
  output: { ...WORKTREE.shape, created: z.boolean() },
  async run({ project, ...plain }, call) {
    const request = { ...plain, projectId: (await findProject(project, call)).id };
    const { worktree, created } = await call.ask((options) =>
      call.client.worktrees.createWorktree(request, options),
    );
    return { ...viewWorktree(worktree as Worktree), created };
  },
});

const diffWorktree: Tool = defineTool({
  name: "diff_worktree",
  title: "Review a worktree",
  description:
    "Gives what a worktree has changed since it left its base, uncommitted and untracked files included: the files, and their patch a page at a time.",
  effect: "reads",
  input: {
    worktree: WHICH,
    paths: z.array(z.string()).max(100).optional().describe("Only these files or folders"),
    project: PROJECT,
    skip: SKIP,
  },
  output: {
    revision: z.string().describe("Give this to merge_worktree, to merge only what you have seen"),
    files: z
      .array(z.string())
      .optional()
      .describe('Such as "modified +3 -1 src/a.ts". On the first page only'),
    patch: z.string(),
  },
  async run(input, call) {
    const { worktree, paths, project, skip } = input;
    const request = { projectId: (await findProject(project, call)).id, worktree, paths };
    const diff = await call.ask((options) => call.client.worktrees.diffWorktree(request, options));
    const files = fitting(
      diff.files.map(
        ({ change, additions, deletions, path }) =>
          `${enumName(FileChangeSchema, change)} +${additions} -${deletions} ${path}`,
      ),
      PART_BYTES / 2,
    );
    const how = paths?.length ? "Read it with git." : "Name it in paths.";
    const patches = diff.files.map(({ patch, truncated, path }) =>
      truncated ? `${patch}\n[The patch of ${path} is too long to give here. ${how}]\n` : patch,
    );
    const { text, next } = pageOf(patches.join(""), skip);
    return {
      revision: diff.worktree?.status?.revision ?? "",
      files: skip ? undefined : files,
      patch: text,
      note: notes(
        !skip &&
          files.length < diff.totalFiles &&
          `${files.length} of ${diff.totalFiles} files are listed: narrow it with paths.`,
        more("diff_worktree", input, next),
      ),
    };
  },
});

const mergeWorktree: Tool = defineTool({
  name: "merge_worktree",
  title: "Merge a worktree",
  description:
    "Merges a worktree into its base. On a conflict, or uncommitted work on either side, it names the files and changes nothing.",
  effect: "destroys",
  input: {
    worktree: WHICH,
    commit_message: z
      .string()
      .optional()
      .describe("First commit all its uncommitted work, with this message"),
    revision: z.string().optional().describe("From diff_worktree: refuse if it has changed since"),
    into: z.string().optional().describe("A local branch to merge into, instead of the base"),
    dry_run: z.boolean().optional().describe("Only say what would happen"),
    project: PROJECT,
    reason: REASON,
  },
  output: {
    outcome: z.string().describe('"fast-forward", "merge-commit" or "up-to-date"'),
    into: z.string(),
    old_head: z.string(),
    new_head: z.string().optional(),
  },
  async run({ project, commit_message, revision, dry_run, ...plain }, call) {
    const request = {
      ...plain,
      projectId: (await findProject(project, call)).id,
      commitMessage: commit_message,
      expectedRevision: revision,
      dryRun: dry_run,
    };
    // Not repeated: a second attempt would describe the first one's work as someone else's.
    const merged = await call.client.worktrees.mergeWorktree(request, { signal: call.signal });
    return {
      outcome: enumName(MergeOutcomeSchema, merged.outcome),
      into: merged.into,
      old_head: merged.oldHead,
      new_head: merged.newHead || undefined,
      note: notes(dry_run && "Nothing was changed."),
    };
  },
});

const removeWorktree: Tool = defineTool({
  name: "remove_worktree",
  title: "Remove a worktree",
  description:
    "Deletes a worktree's folder, ignored files included. If that would lose work or stop sessions, it refuses, says what is at risk, and gives a consent value.",
  effect: "destroys",
  input: {
    worktree: WHICH,
    delete_branch: z.boolean().optional().describe("Otherwise the branch stays, with its commits"),
    consent: z.string().optional().describe("From a refusal: accepts the risks that it named, and no others"),
    project: PROJECT,
    reason: REASON,
  },
  output: {
    path: z.string(),
    head: z.string().describe("Its last commit, which brings a deleted branch back"),
  },
  async run({ project, delete_branch, ...plain }, call) {
    const request = {
      ...plain,
      projectId: (await findProject(project, call)).id,
      deleteBranch: delete_branch,
    };
    const { worktree } = await call.client.worktrees.removeWorktree(request, { signal: call.signal });
    const { path, head } = worktree as Worktree;
    return { path, head };
  },
});

export const WORKTREE_TOOLS: readonly Tool[] = [
  listWorktrees,
  createWorktree,
  diffWorktree,
  mergeWorktree,
  removeWorktree,
];
