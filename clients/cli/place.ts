import { execFile } from "node:child_process";
import { realpath } from "node:fs/promises";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { Code, ConnectError } from "@connectrpc/connect";
import type { TroupeClient } from "../sdk/client.js";
import { currentDirectory, daemonPath, isRemote } from "./environment.js";
import { findProjectId } from "./projects.js";

/** Where the session starts. Standing in a project vouches for it; naming some other directory does not. */
export async function place(
  client: TroupeClient,
  project: string | undefined,
  directory: string | undefined,
): Promise<{ projectId?: string; cwd?: string }> {
  if (project !== undefined) return { projectId: await findProjectId(client, project), cwd: directory };
  if (isRemote()) return { cwd: directory };
  const cwd = daemonPath(directory ?? ".");
  if (directory === undefined || (await isInOwnRepository(cwd))) {
    await client.projects.openProject({ path: currentDirectory() }).catch((error: unknown) => {
      // A token for one project may register none, and may still start sessions in its own.
      if (ConnectError.from(error).code !== Code.PermissionDenied) throw error;
    });
  }
  return { cwd };
}

/** Whether a path lies in the Git repository of the current directory, or in another of its worktrees. */
async function isInOwnRepository(path: string): Promise<boolean> {
  const [own, other] = await Promise.all([locate("."), locate(path)]);
  if (!own || !other) return false;
  return own.repository === other.repository || other.worktree.startsWith(`${own.worktree}/`);
}

async function locate(cwd: string): Promise<{ repository: string; worktree: string } | undefined> {
  const ask = async (question: string): Promise<string> => {
    const { stdout } = await promisify(execFile)("git", ["rev-parse", question], { cwd });
    return realpath(resolve(await realpath(cwd), stdout.slice(0, -1)));
  };
  try {
    const [repository, worktree] = await Promise.all([ask("--git-common-dir"), ask("--show-toplevel")]);
    return { repository, worktree };
  } catch {
    return undefined;
  }
}
