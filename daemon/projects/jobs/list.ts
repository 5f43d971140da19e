import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import {
  type ListBranchesResponse,
  ListBranchesResponseSchema,
  type Worktree,
} from "../../../proto/gen/troupe/v1/worktree_pb.js";
import { commonFolder, gitFolderAt } from "../git-folder.js";
import { Repository, type Where } from "./repository.js";

const MAX_BRANCHES: number = 1000;
/** Branch names with slashes make folders, each of which takes a watch. */
const MAX_REF_FOLDERS: number = 500;

export interface Listing {
  readonly worktrees: Worktree[];
  /** Whether some worktree is left out because it is not whole. */
  readonly unfinished: boolean;
}

export async function listWorktrees(where: Where): Promise<Listing> {
  const repository = await Repository.read(where);
  return { worktrees: await repository.worktrees(), unfinished: repository.unfinished.length > 0 };
}

export async function listBranches(where: Where): Promise<ListBranchesResponse> {
  const { git, mainBranch } = await Repository.read(where);
  const format = "--format=%(if)%(symref)%(then)%(else)%(refname:lstrip=2)%(end)";
  const [local, remote] = await Promise.all(
    ["refs/heads", "refs/remotes"].map(async (folder) => {
      const names = await git.text(
        "for-each-ref",
        "--sort=-committerdate",
        `--count=${MAX_BRANCHES}`,
        format,
        folder,
      );
      return names.split("\n").filter(Boolean);
    }),
  );
  return create(ListBranchesResponseSchema, { local, remote, defaultBase: mainBranch || "HEAD" });
}

/** The folders in which Git records worktrees, branches, indexes and settings. */
export async function recordFolders({ root }: Where): Promise<string[]> {
  const common = commonFolder(gitFolderAt(root) ?? root);
  const below = async (name: string, recursive: boolean): Promise<string[]> => {
    const entries = await readdir(join(common, name), { recursive, withFileTypes: true }).catch(() => []);
    const folders = entries.filter((entry) => entry.isDirectory());
    return [join(common, name), ...folders.map((entry) => join(entry.parentPath, entry.name))];
  };
  const refs = (await below("refs", true)).slice(0, MAX_REF_FOLDERS);
  const own = [common, ...(await below("worktrees", false))];
  // With the reftable format, refs and each worktree's HEAD are kept in these.
  const tables = own.map((folder) => join(folder, "reftable")).filter((folder) => existsSync(folder));
  return [...own, ...tables, ...refs];
}
