import { create } from "@bufbuild/protobuf";
import { refusal } from "../../../proto/errors.js";
import { ErrorReason } from "../../../proto/gen/troupe/v1/errors_pb.js";
import {
  type DiffWorktreeRequest,
  type DiffWorktreeResponse,
  DiffWorktreeResponseSchema,
  FileChange,
  type FileDiff,
  FileDiffSchema,
} from "../../../proto/gen/troupe/v1/worktree_pb.js";
import { KIB, MIB } from "../../../proto/limits.js";
import { Git, type Setting } from "../run-git.js";
import { checkPresent, Repository, type Where } from "./repository.js";
import { withScratchIndex } from "./scratch-index.js";
import { changesIn, summarize } from "./status.js";

// Together these keep a reply below the 4 MB that gRPC clients accept.
const MAX_FILES: number = 3000;
const MAX_PATCH_BYTES: number = 2 * MIB;
const MAX_PATHS: number = 1000;
/** Unasked, a file's patch is sent only up to these sizes, so that a generated file does not crowd out the rest. */
const MAX_UNASKED_LINES: number = 2000;
const MAX_UNASKED_BYTES: number = 128 * KIB;
/** What is read from git, with room for the patches that turn out too long to send. */
const MAX_READ_BYTES: number = 32 * MIB;
/** Paths are arguments, for which macOS has 256 KiB at the least. */
const MAX_PATH_BYTES: number = 128 * KIB;

const DIFF: readonly string[] = [
  ...["diff", "--raw", "-z", "--find-renames", "--no-color", "--no-relative", "-O/dev/null"],
  // The repository could name commands for these, and a submodule's could name others.
  ...["--no-ext-diff", "--no-textconv", "--submodule=short", "--ignore-submodules=dirty"],
];
const PATCH: readonly string[] = ["--patch", "--unified=3", "--src-prefix=a/", "--dst-prefix=b/"];
const SETTINGS: readonly Setting[] = [
  ["core.bigFileThreshold", "8m"],
  ["core.quotePath", "false"],
  ["core.safecrlf", "false"],
  ["diff.autoRefreshIndex", "true"],
  ["diff.suppressBlankEmpty", "false"],
];
const CHANGES: Readonly<Record<string, FileChange>> = {
  A: FileChange.ADDED,
  D: FileChange.DELETED,
  R: FileChange.RENAMED,
};

export async function diffWorktree(
  where: Where,
  request: DiffWorktreeRequest,
): Promise<DiffWorktreeResponse> {
  checkPaths(request.paths);
  const repository = await Repository.read(where);
  const worktree = await repository.find(request.worktree);
  checkPresent(worktree);
  const { head, baseHead } = worktree;
  const git = await Git.forFiles(worktree.path, where.environment);
  // Before the files are read, so that an edit made meanwhile makes the revision stale.
  const changes = await changesIn(git);
  worktree.status = await summarize(git, worktree, changes);
  const { ahead, behind } = worktree.status;
  const fork = ahead && behind ? await git.lookUp("merge-base", head, baseHead) : ahead ? baseHead : head;
  const fromCommit = request.uncommittedOnly ? head : fork;
  const from = fromCommit || (await git.text("hash-object", "-t", "tree", "/dev/null"));

  const { files, totalFiles } = await withScratchIndex(git, async (copy) => {
    const scratch = copy.with({ GIT_LITERAL_PATHSPECS: "1" }, SETTINGS);
    if (changes.some(({ untracked }) => untracked)) await noteUntracked(scratch);
    const all = parseFiles(
      (await scratch.run([...DIFF, "--numstat", from, "--", ...request.paths])).stdout,
    ).files;
    const files = all.slice(0, MAX_FILES);
    await addPatches(scratch, from, files, request.paths.length > 0);
    return { files, totalFiles: all.length };
  });
  const byPath = new Map(changes.map((change) => [change.path, change]));
  for (const file of files) {
    const change = byPath.get(file.path);
    file.uncommitted = change !== undefined;
    if (change?.conflicted) file.change = FileChange.CONFLICTED;
    else if (change?.untracked && file.change === FileChange.ADDED) file.change = FileChange.UNTRACKED;
  }
  // A repository inside the worktree is listed as a folder, and has no patch.
  const nested = changes.filter(({ path }) => path.endsWith("/") && request.paths.length === 0);
  for (const { path } of nested.slice(0, MAX_FILES - files.length))
    files.push(
      create(FileDiffSchema, { path, change: FileChange.UNTRACKED, uncommitted: true, binary: true }),
    );
  const commits = ahead ? await repository.log(head, `^${baseHead}`) : [];
  return create(DiffWorktreeResponseSchema, {
    worktree,
    fromCommit,
    files,
    totalFiles: totalFiles + nested.length,
    commits,
  });
}

function checkPaths(paths: readonly string[]): void {
  if (paths.length > MAX_PATHS || Buffer.byteLength(paths.join("")) > MAX_PATH_BYTES)
    throw refusal(
      ErrorReason.LIMIT_EXCEEDED,
      `at most ${MAX_PATHS} paths, of ${MAX_PATH_BYTES / KIB} KiB in all`,
    );
  const bad = paths.find((path) => /^$|^\/|\0|(^|\/)\.\.(\/|$)/.test(path));
  if (bad !== undefined)
    throw refusal(
      ErrorReason.INVALID_REQUEST,
      `${JSON.stringify(bad)} is not a path relative to the worktree`,
    );
}

/** Enters untracked files in the index as empty, which has git compare them. `git add` would look into submodules. */
async function noteUntracked(git: Git): Promise<void> {
  const [{ stdout }, empty] = await Promise.all([
    git.run(["ls-files", "-z", "--others", "--exclude-standard"]),
    git.text("hash-object", "--no-filters", "/dev/null"),
  ]);
  // Latin-1 carries any name's bytes through unchanged.
  const names = stdout
    .toString("latin1")
    .split("\0")
    .filter((name) => name && !name.endsWith("/"));
  const input = Buffer.from(names.map((name) => `100644 ${empty}\t${name}\0`).join(""), "latin1");
  if (names.length > 0)
    await git.run(["update-index", "--add", "--replace", "-z", "--index-info"], { input });
}

/** Reads the output of `--raw -z`, and that of `--numstat` if it follows. `rest` is whatever comes next. */
function parseFiles(output: Buffer): { files: FileDiff[]; rest: string } {
  const text = output.toString();
  const files: FileDiff[] = [];
  let at = 0;
  const next = (): string => {
    const end = text.indexOf("\0", at);
    const field = end < 0 ? "" : text.slice(at, end);
    at = end < 0 ? text.length : end + 1;
    return field;
  };
  while (text[at] === ":") {
    const change = CHANGES[next().split(" ")[4]?.[0] ?? ""] ?? FileChange.MODIFIED;
    const oldPath = change === FileChange.RENAMED ? next() : "";
    files.push(create(FileDiffSchema, { change, oldPath, path: next() }));
  }
  const byPath = new Map(files.map((file) => [file.path, file]));
  while (/[-\d]/.test(text[at] ?? "")) {
    const [, added, deleted, name] = /^(.+?)\t(.+?)\t(.*)/s.exec(next()) ?? [];
    const file = byPath.get(name || (next() && next()));
    if (file)
      Object.assign(file, {
        binary: added === "-",
        additions: Number(added) || 0,
        deletions: Number(deleted) || 0,
      });
  }
  return { files, rest: text.slice(at + 1) };
}

async function addPatches(git: Git, from: string, files: readonly FileDiff[], asked: boolean): Promise<void> {
  const paths: string[] = [];
  let pathBytes = 0;
  for (const file of files) {
    file.truncated = true;
    pathBytes += Buffer.byteLength(file.path + file.oldPath);
    if (paths.length >= MAX_PATHS || pathBytes > MAX_PATH_BYTES) continue;
    if (asked || file.additions + file.deletions <= MAX_UNASKED_LINES)
      paths.push(file.path, ...(file.oldPath ? [file.oldPath] : []));
  }
  if (paths.length === 0) return;
  const { stdout, cut } = await git.run([...DIFF, ...PATCH, from, "--", ...paths], {
    cutAtBytes: MAX_READ_BYTES,
  });
  const { files: order, rest } = parseFiles(stdout);
  const patches = splitPatches(rest);
  const byPath = new Map(files.map((file) => [file.path, file]));
  let room = MAX_PATCH_BYTES;
  for (const [index, patch] of patches.entries()) {
    const file = byPath.get(order[index]?.path ?? "");
    const bytes = Buffer.from(patch);
    const whole =
      !(cut && index === patches.length - 1) &&
      bytes.length <= (asked ? room : Math.min(room, MAX_UNASKED_BYTES));
    if (!file || !(whole || asked)) continue;
    file.truncated = !whole;
    file.patch = whole ? patch : bytes.subarray(0, bytes.subarray(0, room).lastIndexOf("\n") + 1).toString();
    room -= Buffer.byteLength(file.patch);
  }
}

/** One patch for each file. A file that changed its type has two sections under the same header. */
function splitPatches(text: string): string[] {
  const patches: string[] = [];
  for (const section of text.split(/(?<=\n)(?=diff --git )/).filter(Boolean)) {
    const again = patches.at(-1)?.startsWith(section.slice(0, section.indexOf("\n") + 1) || section);
    patches.push(again ? patches.pop() + section : section);
  }
  return patches;
}
