import type { Cause } from "../../proto/gen/troupe/v1/event_pb.js";
import { WorktreeService } from "../../proto/gen/troupe/v1/worktree_pb.js";
import { type Call, type Route, routesOf } from "../../proto/tunnel/callee.js";
import { callerOf, causeOf } from "../access/caller.js";
import type { Ledger } from "../ledger/ledger.js";
import type { Projects } from "../projects/projects.js";
import type { Worktrees } from "../projects/worktrees.js";

export function worktreeRoutes(projects: Projects, worktrees: Worktrees, ledger: Ledger): Route[] {
  /** Refuses a change whose record could not even wait for the database. */
  function admit(request: { readonly reason: string }, call: Call): Cause {
    ledger.requireRoom();
    return causeOf(callerOf(call), request);
  }

  return routesOf(WorktreeService, {
    listWorktrees: async ({ projectId, withStatus }) => ({
      worktrees: await worktrees.list(projects.find(projectId), withStatus),
    }),

    watchWorktrees: async function* ({ projectId }, { signal }) {
      yield* worktrees.watch(projects.find(projectId), signal);
    },

    listBranches: ({ projectId }) => worktrees.branches(projects.find(projectId)),

    createWorktree: (request, call) =>
      worktrees.ensure(projects.find(request.projectId), request, admit(request, call)),

    updateWorktree: async ({ projectId, worktree, base, standalone }) => ({
      worktree: await worktrees.update(projects.find(projectId), worktree, { base, standalone }),
    }),

    diffWorktree: (request) => worktrees.diff(projects.find(request.projectId), request),

    mergeWorktree: (request, call) =>
      worktrees.merge(projects.find(request.projectId), request, admit(request, call)),

    removeWorktree: (request, call) =>
      worktrees.remove(projects.find(request.projectId), request, admit(request, call)),
  });
}
