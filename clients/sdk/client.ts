import { type Client, createClient } from "@connectrpc/connect";
import { AccessService } from "../../proto/gen/troupe/v1/access_pb.js";
import { AgentService } from "../../proto/gen/troupe/v1/agent_service_pb.js";
import { CommandService } from "../../proto/gen/troupe/v1/command_pb.js";
import { DaemonService } from "../../proto/gen/troupe/v1/daemon_pb.js";
import { ExportService } from "../../proto/gen/troupe/v1/export_pb.js";
import { InspectService } from "../../proto/gen/troupe/v1/inspect_pb.js";
import { LedgerService } from "../../proto/gen/troupe/v1/ledger_pb.js";
import { ProjectService } from "../../proto/gen/troupe/v1/project_pb.js";
import { SessionService } from "../../proto/gen/troupe/v1/session_service_pb.js";
import { WorktreeService } from "../../proto/gen/troupe/v1/worktree_pb.js";
import type { Protocol } from "./protocol.js";
import type { Target } from "./target.js";
import { type ClientOptions, createTransport } from "./transport.js";

/**
 * The daemon's services. It connects when a call needs it, and does not keep the process alive while
 * idle. Every failure is a ConnectError, and a connection that is missing or breaks is UNAVAILABLE.
 */
export interface TroupeClient {
  readonly sessions: Client<typeof SessionService>;
  readonly commands: Client<typeof CommandService>;
  readonly agents: Client<typeof AgentService>;
  readonly projects: Client<typeof ProjectService>;
  readonly worktrees: Client<typeof WorktreeService>;
  readonly ledger: Client<typeof LedgerService>;
  readonly exports: Client<typeof ExportService>;
  readonly access: Client<typeof AccessService>;
  readonly daemon: Client<typeof DaemonService>;
  readonly inspect: Client<typeof InspectService>;
  /** Cancels every open call, and all later ones. Idempotent. */
  close(): void;
}

/** What a caller needs that only drives sessions. */
export type SessionClient = Pick<TroupeClient, "sessions">;

/** Builds the services on a protocol. */
export function assembleClient(target: Target, protocol: Protocol, options?: ClientOptions): TroupeClient {
  const transport = createTransport(target, protocol, options);
  return {
    sessions: createClient(SessionService, transport),
    commands: createClient(CommandService, transport),
    agents: createClient(AgentService, transport),
    projects: createClient(ProjectService, transport),
    worktrees: createClient(WorktreeService, transport),
    ledger: createClient(LedgerService, transport),
    exports: createClient(ExportService, transport),
    access: createClient(AccessService, transport),
    daemon: createClient(DaemonService, transport),
    inspect: createClient(InspectService, transport),
    close: transport.close,
  };
}
