import { isAbsolute, join, sep } from "node:path";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Project } from "../../proto/gen/troupe/v1/project_pb.js";
import { isInside } from "../../proto/paths.js";
import { Changes } from "../changes.js";
import { findById, newId } from "../ids.js";
import type { ProjectStore } from "../store/projects.js";
import type { Variables } from "../variables.js";
import { crossesRepository, realDirectory } from "./directories.js";
import { branchIn, repositoryRoot, worktreesOf } from "./git.js";
import { gitFolderAt } from "./git-folder.js";

/** A working directory that has been checked, and its project. */
export interface Place {
  readonly project: Project;
  readonly cwd: string;
}

/** The known projects, and which directories belong to them. */
export class Projects {
  readonly changes: Changes = new Changes();
  /** The one opened last comes last. */
  private readonly known: Map<string, Project>;
  private readonly environments: Map<string, Variables> = new Map();

  constructor(private readonly store: ProjectStore) {
    this.known = new Map(store.all().map((project) => [project.id, project]));
  }

  list(): Project[] {
    return [...this.known.values()].sort(
      (a, b) => a.name.localeCompare(b.name) || a.root.localeCompare(b.root),
    );
  }

  find(idOrPrefix: string): Project {
    return findById(this.known, idOrPrefix, "project", ErrorReason.PROJECT_NOT_FOUND);
  }

  /** The environment that the project was last opened with, while this daemon has run. */
  environmentOf(project: Project): Variables | undefined {
    return this.environments.get(project.id);
  }

  async open(path: string, environment: Variables | undefined): Promise<Project> {
    const directory = realDirectory(path);
    const repository = await repositoryRoot(directory);
    const project = this.store.open(newId(), repository ?? directory, repository !== undefined);
    this.known.delete(project.id);
    this.known.set(project.id, project);
    if (environment) this.environments.set(project.id, environment);
    this.changes.notify();
    return project;
  }

  remove({ id }: Project): void {
    this.store.remove(id);
    this.known.delete(id);
    this.environments.delete(id);
    this.changes.notify();
  }

  /** Resolves a request's project and directory, either of which may be empty, and checks that they agree. */
  async locate(projectId: string, path: string): Promise<Place> {
    const absolute = isAbsolute(path);
    const named = projectId ? this.find(projectId) : absolute ? undefined : this.latest();
    // Not `join`, which would drop a ".." before the symlink in front of it is resolved.
    const cwd = realDirectory(
      absolute || !named ? path : path ? named.root + sep + path : await usualDirectory(named),
    );
    const project = await ownerOf(cwd, named ? [named] : [...this.known.values()]);
    if (project) return { project, cwd };
    const where = named ? `the project ${named.root} and its worktrees` : "every known project and worktree";
    throw refusal(ErrorReason.OUTSIDE_PROJECT, `${cwd} is outside ${where}. Add it with: troupe project add`);
  }

  private latest(): Project {
    const project = [...this.known.values()].at(-1);
    if (!project)
      throw refusal(ErrorReason.PROJECT_NOT_FOUND, "no project is known. Add one with: troupe project add");
    return project;
  }
}

/** The root, unless that is a bare repository: then the worktree of its default branch, or any other. */
async function usualDirectory({ root, git }: Project): Promise<string> {
  if (!git || gitFolderAt(root) === join(root, ".git")) return root;
  const [worktrees, usual] = await Promise.all([worktreesOf(root), branchIn(gitFolderAt(root) ?? root)]);
  return (worktrees.find(({ branch }) => branch === usual) ?? worktrees[0])?.path ?? root;
}

interface Tree {
  readonly project: Project;
  readonly root: string;
}

/** The project whose root or worktree is the closest around `directory`. Git is asked only if it could matter. */
async function ownerOf(directory: string, projects: readonly Project[]): Promise<Project | undefined> {
  const closest = (trees: readonly Tree[]): Tree | undefined =>
    trees.filter(({ root }) => isInside(directory, root)).sort((a, b) => b.root.length - a.root.length)[0];
  const roots = projects.map((project) => ({ project, root: project.root }));
  const around = closest(roots);
  if (around && !crossesRepository(directory, around.root)) return around.project;
  const worktrees = await Promise.all(
    projects
      .filter(({ git }) => git)
      .map(async (project) => (await worktreesOf(project.root)).map(({ path }) => ({ project, root: path }))),
  );
  return closest([...roots, ...worktrees.flat()])?.project;
}
