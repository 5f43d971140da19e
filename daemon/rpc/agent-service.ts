import { join } from "node:path";
import { refusal } from "../../proto/errors.js";
import { AgentService } from "../../proto/gen/troupe/v1/agent_service_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { Profile } from "../../proto/gen/troupe/v1/session_pb.js";
import { type Route, routesOf } from "../../proto/tunnel/callee.js";
import { callerOf, causeOf } from "../access/caller.js";
import type { Launcher } from "../profiles/launch.js";
import { cleanPrompt } from "../profiles/prompt-text.js";
import type { Projects } from "../projects/projects.js";
import { saveImage } from "../sessions/images.js";
import type { SessionRecord } from "../sessions/session-record.js";
import type { Sessions } from "../sessions/sessions.js";
import { MAX_TIMEOUT_MS } from "../timeouts.js";
import { checkDuration } from "./validate.js";

export function agentRoutes(
  sessions: Sessions,
  projects: Projects,
  launcher: Launcher,
  state: string,
): Route[] {
  /** An agent's session that takes input. */
  function findAgent(sessionId: string): SessionRecord {
    const record = sessions.find(sessionId);
    const { id, profile } = record.session;
    if (profile === Profile.TERMINAL)
      throw refusal(ErrorReason.NOT_AN_AGENT, `session ${id} is a terminal, not an agent`);
    sessions.admitInput(record, true);
    return record;
  }

  return routesOf(AgentService, {
    listProviders: async ({ projectId, environment }) => {
      const project = projectId ? projects.find(projectId) : undefined;
      return {
        providers: await launcher.providers(
          environment?.variables ?? (project && projects.environmentOf(project)),
        ),
      };
    },

    listSkills: async (request) => {
      const { project, cwd } = await projects.locate(request.projectId, request.cwd);
      const environment = request.environment?.variables ?? projects.environmentOf(project);
      return { skills: await launcher.skills(request.provider, cwd, environment) };
    },

    prompt: async (request, call) => {
      const cause = causeOf(callerOf(call), request);
      checkDuration("timeout", request.timeout, MAX_TIMEOUT_MS);
      const text = cleanPrompt(request.text);
      if (!text) throw refusal(ErrorReason.INVALID_REQUEST, "the prompt is empty");
      const record = findAgent(request.sessionId);
      record.agent?.send({ type: "agent.prompt" });
      const whole = { ...request, text, sessionId: record.session.id };
      const { turn, screen, offset } = await (await sessions.link.host()).prompt(
        { request: whole, cause },
        { signal: call.signal },
      );
      return { turn, screen, offset, session: await sessions.refresh(record) };
    },

    saveImage: async ({ sessionId, data }) => {
      const path = await saveImage(join(state, "sessions", findAgent(sessionId).session.id), data);
      return { path, paste: path.replace(/[ "'\\()&;$`]/g, "\\$&") };
    },
  });
}
