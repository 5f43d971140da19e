import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { ProjectService } from "../../proto/gen/troupe/v1/project_pb.js";
import { type Route, routesOf } from "../../proto/tunnel/callee.js";
import type { Projects } from "../projects/projects.js";
import type { Sessions } from "../sessions/sessions.js";

export function projectRoutes(projects: Projects, sessions: Sessions): Route[] {
  return routesOf(ProjectService, {
    openProject: async ({ path, environment }) => ({
      project: await projects.open(path, environment?.variables),
    }),

    listProjects: () => ({ projects: projects.list() }),

    watchProjects: async function* (_request, { signal }) {
      for await (const _ of projects.changes.batches([], signal)) yield { projects: projects.list() };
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
