import type { Command } from "commander";
import {
  CreateWorktreeResponseSchema,
  DiffWorktreeResponseSchema,
  ListWorktreesResponseSchema,
  MergeOutcome,
  MergeWorktreeResponseSchema,
  RemoveWorktreeResponseSchema,
  UpdateWorktreeResponseSchema,
  type Worktree,
} from "../../../proto/gen/troupe/v1/worktree_pb.js";
import type { TroupeClient } from "../../sdk/client.js";
import { examples, type JsonOption, jsonOption, reasonOption } from "../arguments.js";
import { connect } from "../connection.js";
import { daemonPath, isRemote } from "../environment.js";
import { plain, printJson, printLines } from "../print.js";
import { findProjectId, openCurrentProject } from "../projects.js";
import { describeRisks, printPatches, printStat, printWorktrees } from "./worktree-print.js";

interface Common extends JsonOption {
  readonly project?: string;
  readonly reason?: string;
}

interface MergeOptions extends Common {
  readonly into?: string;
  readonly message?: string;
  readonly commit?: string;
  readonly dryRun?: boolean;
}

interface RemoveOptions extends Common {
  readonly deleteBranch?: boolean;
  readonly force?: boolean;
  readonly dryRun?: boolean;
}

const WHICH: string = 'its branch, or a path in it that starts with "/" or "."';

export function addWorktree(program: Command): void {
  const group = program
    .command("worktree")
    .description("make, review, merge and remove the project's Git worktrees")
    .addHelpText(
      "after",
      examples(
        "troupe worktree add fix-login",
        "troupe worktree diff fix-login",
        "troupe worktree merge fix-login",
        "troupe worktree rm fix-login --delete-branch",
      ),
    );
  const add = (name: string, description: string, ...lines: string[]): Command =>
    group
      .command(name)
      .description(description)
      .option("--project <project>", "by id or path (default: the one around the current directory)")
      .addOption(jsonOption())
      .addHelpText("after", examples(...lines.map((line) => `troupe worktree ${name} ${line}`.trimEnd())));

  add("ls", "list worktrees, with their changed files and commits ahead and behind", "", "--no-status --json")
    .option("--no-status", "list them at once, without looking at their files")
    .action(async (options: Common & { status: boolean }) => {
      const { client, projectId } = await enter(options);
      const list = await client.worktrees.listWorktrees({ projectId, withStatus: options.status });
      await (options.json ? printJson(ListWorktreesResponseSchema, list) : printWorktrees(list.worktrees));
    });

  add(
    "add",
    "make a worktree for a branch, unless it has one, and print its path",
    "fix-login --base release",
  )
    .argument("<branch>", "a new or existing branch")
    .option(
      "--base <ref>",
      "where a new branch starts, and what it is merged into (default: the main worktree's branch)",
    )
    .addOption(reasonOption())
    .action(async (branch: string, options: Common & { base?: string }) => {
      const { client, projectId } = await enter(options);
      const made = await client.worktrees.createWorktree({
        projectId,
        branch,
        base: options.base,
        reason: options.reason,
      });
      const { path } = made.worktree as Worktree;
      await (options.json
        ? printJson(CreateWorktreeResponseSchema, made)
        : printLines([process.stdout.isTTY ? plain(path) : path]));
    });

  add(
    "diff",
    "print what a worktree has changed, uncommitted and untracked files included",
    "fix-login --stat",
    ". src",
  )
    .argument("[worktree]", WHICH, ".")
    .argument("[paths...]", "only these files or folders, relative to the worktree's top")
    .option("--stat", "only list the files")
    .option("--uncommitted", "compare with its own last commit, not with its base")
    .action(
      async (name: string, paths: string[], options: Common & { stat?: boolean; uncommitted?: boolean }) => {
        const { client, projectId } = await enter(options);
        const request = { projectId, worktree: named(name), paths, uncommittedOnly: options.uncommitted };
        const diff = await client.worktrees.diffWorktree(request);
        if (options.json) await printJson(DiffWorktreeResponseSchema, diff);
        else if (options.stat) await printStat(diff);
        else await printPatches(diff, (paths) => client.worktrees.diffWorktree({ ...request, paths }));
      },
    );

  add(
    "merge",
    "merge a worktree into its base, or refuse and change nothing",
    "fix-login",
    'fix-login --commit "Fix the login form"',
  )
    .argument("[worktree]", WHICH, ".")
    .option("--into <branch>", "merge into this branch instead")
    .option("--commit <message>", "first commit all its uncommitted work")
    .option("-m, --message <message>", "the merge commit's message")
    .option("--dry-run", "only say what would happen")
    .addOption(reasonOption())
    .action(async (name: string, options: MergeOptions) => {
      const { client, projectId } = await enter(options);
      const { into, message, commit: commitMessage, dryRun, reason } = options;
      const merged = await client.worktrees.mergeWorktree({
        projectId,
        worktree: named(name),
        into,
        message,
        commitMessage,
        reason,
        dryRun,
      });
      const how = merged.outcome === MergeOutcome.FAST_FORWARD ? "a fast-forward" : "a merge commit";
      const line =
        merged.outcome === MergeOutcome.UP_TO_DATE
          ? `${merged.into} has all of it already`
          : dryRun
            ? `Would merge into ${merged.into} with ${how}`
            : `Merged into ${merged.into} with ${how}: ${merged.oldHead.slice(0, 8)}..${merged.newHead.slice(0, 8)}`;
      await (options.json ? printJson(MergeWorktreeResponseSchema, merged) : printLines([plain(line)]));
    });

  add("keep", "keep a worktree standalone, as a line of work that is not merged", "experiment")
    .argument("[worktree]", WHICH, ".")
    .option("--undo", "let it be merged again")
    .action((name: string, options: Common & { undo?: boolean }) =>
      update(name, options, { standalone: !options.undo }),
    );

  add("base", "change what a worktree is compared with and merged into", "fix-login release")
    .argument("<worktree>", WHICH)
    .argument("<ref>", "a branch, tag or commit")
    .action((name: string, base: string, options: Common) => update(name, options, { base }));

  add(
    "rm",
    "delete a worktree's folder; if anything is at risk, say what, and stop",
    "fix-login",
    "spike --delete-branch --force",
  )
    .argument("<worktree>", WHICH)
    .option("--delete-branch", "delete its branch too")
    .option("-f, --force", "agree to lose its work and stop its sessions")
    .option("--dry-run", "only say what is at risk")
    .addOption(reasonOption())
    .action(remove);
}

async function update(
  name: string,
  options: Common,
  notes: { base?: string; standalone?: boolean },
): Promise<void> {
  const { client, projectId } = await enter(options);
  const updated = await client.worktrees.updateWorktree({ projectId, worktree: named(name), ...notes });
  if (options.json) await printJson(UpdateWorktreeResponseSchema, updated);
}

async function remove(name: string, options: RemoveOptions): Promise<void> {
  const { client, projectId } = await enter(options);
  const { deleteBranch, force, dryRun, json, reason } = options;
  const request = { projectId, worktree: named(name), deleteBranch, reason };
  // A dry run has the full lists of what is at risk, for which an error has no room.
  let result = await client.worktrees.removeWorktree({ ...request, force, dryRun: dryRun || !force });
  const { path, branch, head } = result.worktree as Worktree;
  if (!force && !dryRun) {
    if (result.risks?.consent)
      throw new Error(
        [`${plain(path)} was not removed.`, ...describeRisks(result.risks), "Add --force to agree."].join(
          "\n",
        ),
      );
    result = await client.worktrees.removeWorktree(request);
  }
  if (json) await printJson(RemoveWorktreeResponseSchema, result);
  else if (dryRun) await printLines(describeRisks(result.risks));
  else if (deleteBranch && branch)
    await printLines([`Deleted the branch ${plain(branch)}, which was at ${head}`]);
}

async function enter({ project }: Common): Promise<{ client: TroupeClient; projectId: string }> {
  if (project === undefined && isRemote())
    throw new Error("with TROUPE_URL set, name the project with --project");
  const client = await connect();
  if (project !== undefined) return { client, projectId: await findProjectId(client, project) };
  return { client, projectId: (await openCurrentProject(client)).projectId };
}

/** No branch's name starts with a dot or a slash. */
function named(name: string): string {
  return /^[./]/.test(name) ? daemonPath(name) : name;
}
