import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { type Project, ProjectService } from "../../proto/gen/troupe/v1/project_pb.js";
import { type Call, type Route, routesOf } from "../../proto/tunnel/callee.js";
import { callerOf, seesProject } from "../access/caller.js";
import type { Projects } from "../projects/projects.js";
import type { Sessions } from "../sessions/sessions.js";

export function projectRoutes(projects: Projects, sessions: Sessions): Route[] {
  const visible = (call: Call): Project[] =>
    projects.list().filter(({ id }) => seesProject(callerOf(call), id));
  return routesOf(ProjectService, {
    openProject: async ({ path, environment }) => ({
      project: await projects.open(path, environment?.variables),
    }),

    listProjects: (_request, call) => ({ projects: visible(call) }),

    watchProjects: async function* (_request, call) {
      for await (const _ of projects.changes.batches([], call.signal)) yield { projects: visible(call) };
    },

    removeProject: ({ projectId }) => {
      const project = projects.find(projectId);
      const count = sessions.list().filter(({ session }) => session.projectId === project.id).length;
      if (count > 0) {
        const which = count === 1 ? "a session. Remove it" : `${count} sessions. Remove them`;
        throw refusal(ErrorReason.PROJECT_IN_USE, `the project ${project.root} has ${which} first`);
      }
      projects.remove(project);
      return {};
    },
  });
}
