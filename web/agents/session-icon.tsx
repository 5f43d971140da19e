import { Circle, CircleCheck, CircleDashed, CircleEllipsis, Hand, type LucideIcon } from "lucide-react";
import type { ReactElement } from "react";
import { AgentState } from "../../proto/gen/troupe/v1/agent_pb.js";
import type { Session } from "../../proto/gen/troupe/v1/session_pb.js";
import { useStore } from "../store.js";
import { StatusIcon } from "../ui/status-icon.js";
import type { Tone } from "../ui/tab-status.js";
import { unseen } from "./attention.js";
import { agentStateOf } from "./state.js";

const ICONS: Partial<Record<AgentState, LucideIcon>> = {
  [AgentState.STARTING]: CircleDashed,
  [AgentState.IDLE]: Circle,
  [AgentState.WORKING]: CircleEllipsis,
  [AgentState.BLOCKED]: Hand,
};

/** The icon of an agent's state while the session is live, and otherwise that of the tone. */
export function SessionIcon({ session, tone }: { session: Session | undefined; tone: Tone }): ReactElement {
  const news = useStore(unseen, (all) => all[session?.id ?? ""]);
  const state = agentStateOf(session);
  const Icon = news && state === AgentState.IDLE ? CircleCheck : ICONS[state];
  if (!Icon || tone !== "live") return <StatusIcon tone={tone} />;
  return (
    <Icon
      className="status-icon"
      data-agent={AgentState[state].toLowerCase()}
      data-unseen={news}
      size={13}
      aria-hidden
    />
  );
}
