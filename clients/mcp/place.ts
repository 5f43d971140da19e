// Which project and session a call is about.
import { resolve } from "node:path";
import { Code, ConnectError } from "@connectrpc/connect";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Project } from "../../proto/gen/troupe/v1/project_pb.js";
import { isInside } from "../../proto/paths.js";
import { currentDirectory, isRemote } from "../cli/environment.js";
import { resolveSessionId } from "../sdk/sessions.js";
import type { Call } from "./tool.js";

/** Where the model works. A desktop application starts its servers in "/", which is nobody's project. */
function ownDirectory(): string | undefined {
  return isRemote() || currentDirectory() === "/" ? undefined : currentDirectory();
}

/** The project that is named, else the one around this server's directory, which is registered if need be. */
export async function findProject(name: string | undefined, { client, ask }: Call): Promise<Project> {
  const path = name ? undefined : ownDirectory();
  if (path) {
    // Without an environment: a client starts its servers with few of the user's variables.
    const opened = await ask((options) => client.projects.openProject({ path }, options)).catch((error) => {
      // A limited token registers nothing, and may still use a project that is known.
      if (ConnectError.from(error).code !== Code.PermissionDenied) throw error;
    });
    if (opened?.project) return opened.project;
  }
  const { projects } = await ask((options) => client.projects.listProjects({}, options));
  const found = name
    ? firstThatFinds(
        projects,
        (project) => project.name === name || project.root === name,
        ({ id }) => id.startsWith(name),
      )
    : firstThatFinds(
        projects,
        ({ root }) => path !== undefined && isInside(path, root),
        () => true,
      );
  if (found.length === 1) return found[0] as Project;
  const problem = found.length > 1 ? `${found.length} projects fit` : "no project fits";
  throw refusal(ErrorReason.PROJECT_NOT_FOUND, name ? `${problem} ${JSON.stringify(name)}` : problem);
}

/** Where a new session starts. Unless another project or worktree is named, paths start from the model's own. */
export async function findStart(
  { project, cwd, worktree }: { project?: string; cwd?: string; worktree?: string },
  call: Call,
): Promise<{ projectId?: string; cwd?: string }> {
  const { id } = await findProject(project, call);
  const own = project || worktree ? undefined : ownDirectory();
  return own ? { cwd: resolve(own, cwd ?? ".") } : { projectId: id, cwd };
}

/** The whole id, for a tool that makes several requests: meanwhile a name can come to mean another session, or two. */
export function findSession(key: string, { client, ask }: Call): Promise<string> {
  return ask(({ signal }) => resolveSessionId(client, key, signal));
}

/** The same for a session that may be driven: any but the one in which the model itself runs. */
export async function findOtherSession(key: string, call: Call): Promise<string> {
  const id = await findSession(key, call);
  if (id !== process.env.TROUPE_SESSION) return id;
  throw new Error("That is the session in which you run. Use another: start_session makes one.");
}

function firstThatFinds(projects: Project[], ...tests: ((project: Project) => boolean)[]): Project[] {
  return tests.map((test) => projects.filter(test)).find((found) => found.length > 0) ?? [];
}
