import { StepForward, Target } from "lucide-react";
import type { ReactElement } from "react";
import { errorMessage } from "../../proto/errors.js";
import type { Session } from "../../proto/gen/troupe/v1/session_pb.js";
import { SessionService } from "../../proto/gen/troupe/v1/session_service_pb.js";
import { useStore } from "../store.js";
import type { Tab } from "../tabs/tab.js";
import type { Workspace } from "../tabs/workspace.js";
import { IconButton } from "../ui/icon-button.js";
import { SessionIcon } from "./session-icon.js";
import { agentWordsOf } from "./state.js";

export function AgentFacts({ session }: { session: Session }): ReactElement {
  const words = agentWordsOf(session);
  return (
    <>
      {words && (
        <span
          className="fact agent-state"
          title={session.agent?.message || session.provider}
          aria-live="polite"
        >
          <SessionIcon session={session} tone="live" />
          <span className="clipped">{words}</span>
        </span>
      )}
      {session.goal && (
        <span className="fact goal" title={`Goal: ${session.goal}`}>
          <Target size={13} aria-hidden />
          <span className="clipped">{session.goal}</span>
        </span>
      )}
    </>
  );
}

/** Stands beside Restart, where there is a conversation to go on with. */
export function ResumeButton({ workspace, tab }: { workspace: Workspace; tab: Tab }): ReactElement | null {
  const session = useStore(tab.local, (local) => local.session);
  const { connection } = tab.services;
  const connected = useStore(connection.state, ({ status }) => status === "connected");
  if (!session?.resumable || session.replacedBy) return null;
  const resume = async (): Promise<void> => {
    tab.focus();
    try {
      await connection.client(SessionService).restartSession({ sessionId: session.id, resume: true });
    } catch (error) {
      workspace.say({ text: `Could not resume: ${errorMessage(error)}` });
    }
  };
  return (
    <IconButton
      icon={StepForward}
      label="Resume"
      hint="restart, and go on with this conversation"
      labelled
      data-writes
      disabled={!connected}
      onClick={resume}
    />
  );
}
