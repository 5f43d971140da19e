// Turns the names that users give into refs that are safe to hand to git.
import { refusal } from "../../../proto/errors.js";
import { ErrorReason } from "../../../proto/gen/troupe/v1/errors_pb.js";
import { MAX_NAME_CHARS } from "../../../proto/limits.js";
import { HEADS, type Repository } from "./repository.js";

export interface Base {
  /** A full ref, or the commit again if no ref was named. */
  readonly ref: string;
  readonly commit: string;
}

function checkPlain(noun: string, name: string): void {
  if (name.length > MAX_NAME_CHARS)
    throw refusal(ErrorReason.LIMIT_EXCEEDED, `a ${noun} has at most ${MAX_NAME_CHARS} characters`);
  if (name === "") throw refusal(ErrorReason.INVALID_REQUEST, `a ${noun} is required`);
  if (/^-|[\0- \x7f]/.test(name)) {
    const rule = 'it cannot start with "-", or hold a space or a control character';
    throw refusal(ErrorReason.INVALID_REQUEST, `${JSON.stringify(name)} is not a ${noun}: ${rule}`);
  }
}

export async function checkBranchName({ git }: Repository, branch: string): Promise<void> {
  checkPlain("branch name", branch);
  const normal = await git.lookUp("check-ref-format", "--normalize", HEADS + branch);
  if (normal === HEADS + branch && !/^(HEAD$|@$|refs\/)/.test(branch)) return;
  const rule = "Git allows none of ~ ^ : ? * [ \\ .. @{ in one, and reserves HEAD, @ and refs/";
  throw refusal(ErrorReason.INVALID_REQUEST, `${JSON.stringify(branch)} is not a branch name: ${rule}`);
}

/** A branch wins over a tag of the same name. */
export async function resolveBase(repository: Repository, name: string): Promise<Base> {
  checkPlain("base", name);
  const [asBranch, commit] = await repository.commitsOf([HEADS + name, name]);
  // "main~2" is found below refs/heads too, but is no branch.
  if (asBranch && !/[~^@:]/.test(name)) return { ref: HEADS + name, commit: asBranch };
  if (commit) {
    const ref = await repository.git.lookUp("rev-parse", "--verify", "--quiet", "--symbolic-full-name", name);
    return { ref: ref.startsWith("refs/") ? ref : commit, commit };
  }
  const { where, mainBranch } = repository;
  if (!(await repository.git.text("rev-list", "--all", "--max-count=1"))) {
    const message = `${where.root} has no commit yet, so a worktree has nothing to start from. Commit first`;
    throw refusal(ErrorReason.NO_COMMITS, message);
  }
  const hint = mainBranch && mainBranch !== name ? `. Its main branch is ${mainBranch}` : "";
  throw refusal(
    ErrorReason.REF_NOT_FOUND,
    `${where.root} has no branch, tag or commit ${JSON.stringify(name)}${hint}`,
  );
}
