import { useEffect, useState } from "react";
import { errorMessage } from "../../proto/errors.js";
import type { Provider, Skill } from "../../proto/gen/troupe/v1/agent_service_pb.js";
import { AgentService } from "../../proto/gen/troupe/v1/agent_service_pb.js";
import type { Workspace } from "../tabs/workspace.js";

export interface Choices {
  /** Absent until they have arrived. */
  readonly providers?: readonly Provider[];
  readonly skills?: readonly Skill[];
  readonly error?: string;
}

/** The providers and skills that a session would find in a directory of a project. */
export function useChoices(workspace: Workspace, projectId: string, cwd: string): Choices {
  const [choices, setChoices] = useState<Choices>({});
  useEffect(() => {
    const abort = new AbortController();
    const { signal } = abort;
    const ask = async (): Promise<Choices> => {
      const agents = workspace.services.connection.client(AgentService);
      const [{ providers }, { skills }] = await Promise.all([
        agents.listProviders({ projectId }, { signal }),
        agents.listSkills({ projectId, cwd }, { signal }),
      ]);
      return { providers, skills };
    };
    void ask()
      .catch((error: unknown) => ({ error: errorMessage(error) }))
      .then((answer) => signal.aborted || setChoices(answer));
    return () => abort.abort();
  }, [workspace, projectId, cwd]);
  return choices;
}
