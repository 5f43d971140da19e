import type { DescService } from "@bufbuild/protobuf";
import { createClient } from "@connectrpc/connect";
import type { TroupeClient } from "../sdk/client.js";
import type { Protocol } from "../sdk/protocol.js";

/** Each is built at its first use: a command needs one or two, and all would add a fifth to its time. */
const SERVICES: Record<Exclude<keyof TroupeClient, "close">, () => DescService> = {
  sessions: () => require("../../proto/gen/troupe/v1/session_service_pb.js").SessionService,
  commands: () => require("../../proto/gen/troupe/v1/command_pb.js").CommandService,
  agents: () => require("../../proto/gen/troupe/v1/agent_service_pb.js").AgentService,
  projects: () => require("../../proto/gen/troupe/v1/project_pb.js").ProjectService,
  worktrees: () => require("../../proto/gen/troupe/v1/worktree_pb.js").WorktreeService,
  ledger: () => require("../../proto/gen/troupe/v1/ledger_pb.js").LedgerService,
  exports: () => require("../../proto/gen/troupe/v1/export_pb.js").ExportService,
  access: () => require("../../proto/gen/troupe/v1/access_pb.js").AccessService,
  daemon: () => require("../../proto/gen/troupe/v1/daemon_pb.js").DaemonService,
  inspect: () => require("../../proto/gen/troupe/v1/inspect_pb.js").InspectService,
};

export function servicesOn(transport: Protocol): TroupeClient {
  const client = { close: transport.close };
  for (const [name, load] of Object.entries(SERVICES)) {
    let service: unknown;
    Object.defineProperty(client, name, { get: () => (service ??= createClient(load(), transport)) });
  }
  return client as TroupeClient;
}
