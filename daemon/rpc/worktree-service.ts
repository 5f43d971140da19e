import { WorktreeService } from "../../proto/gen/troupe/v1/worktree_pb.js";
import { type Route, routesOf } from "../../proto/tunnel/callee.js";
import type { Projects } from "../projects/projects.js";
import type { Worktrees } from "../projects/worktrees.js";

export function worktreeRoutes(projects: Projects, worktrees: Worktrees): Route[] {
  return routesOf(WorktreeService, {
    listWorktrees: async ({ projectId, withStatus }) => ({
      worktrees: await worktrees.list(projects.find(projectId), withStatus),
    }),

    watchWorktrees: async function* ({ projectId }, { signal }) {
      yield* worktrees.watch(projects.find(projectId), signal);
    },

    listBranches: ({ projectId }) => worktrees.branches(projects.find(projectId)),

    createWorktree: (request) => worktrees.ensure(projects.find(request.projectId), request),

    updateWorktree: async ({ projectId, worktree, base, standalone }) => ({
      worktree: await worktrees.update(projects.find(projectId), worktree, { base, standalone }),
    }),

    diffWorktree: (request) => worktrees.diff(projects.find(request.projectId), request),

    mergeWorktree: (request) => worktrees.merge(projects.find(request.projectId), request),

    removeWorktree: (request) => worktrees.remove(projects.find(request.projectId), request),
  });
}
