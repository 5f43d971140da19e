import { type Client, createClient } from "@connectrpc/connect";
import { AgentService } from "../../proto/gen/troupe/v1/agent_service_pb.js";
import type { Workspace } from "../tabs/workspace.js";

export function agentsOf(workspace: Workspace): Client<typeof AgentService> {
  const { status, transport } = workspace.services.connection.state.get();
  if (status !== "connected" || !transport) throw new Error("the page is not connected to the daemon");
  return createClient(AgentService, transport);
}
