import { realpath } from "node:fs/promises";
import { resolve } from "node:path";
import type { Project } from "../../proto/gen/troupe/v1/project_pb.js";
import type { TroupeClient } from "../sdk/client.js";
import { currentDirectory, daemonPath, isRemote, ownEnvironment } from "./environment.js";

/** Registers the current directory's project with this environment, and returns what a link to it needs. */
export async function openCurrentProject(client: TroupeClient): Promise<{ projectId: string; cwd: string }> {
  const cwd = currentDirectory();
  const { project } = await client.projects.openProject({ path: cwd, environment: ownEnvironment() });
  return { projectId: (project as Project).id, cwd };
}

/** Takes a project's id, a prefix of it, or the path of its root, and returns what a request accepts. */
export async function findProjectId(client: Pick<TroupeClient, "projects">, name: string): Promise<string> {
  if (!/^\.|\//.test(name)) return name;
  const path = daemonPath(name);
  // A project whose folder is gone can still be named by it.
  const root = isRemote() ? path : await realpath(path).catch(() => resolve(path));
  const found = (await client.projects.listProjects({})).projects.find((project) => project.root === root);
  if (!found) throw new Error(`no project has its root at ${root}`);
  return found.id;
}
