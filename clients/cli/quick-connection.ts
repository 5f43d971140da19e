import { Code, ConnectError, createClient } from "@connectrpc/connect";
import { ProjectService } from "../../proto/gen/troupe/v1/project_pb.js";
import { SessionService } from "../../proto/gen/troupe/v1/session_service_pb.js";
import type { TroupeClient } from "../sdk/client.js";
import { ensureDaemon } from "../sdk/ensure-daemon.js";
import type { Protocol } from "../sdk/protocol.js";
import { findTarget } from "../sdk/target.js";
import { createTransport } from "../sdk/transport.js";
import { createQuickProtocol } from "./quick-protocol.js";

/** As `connect`, for a command that makes only unary calls of these services, and so need load no others. */
export async function connectQuickly(): Promise<Pick<TroupeClient, "sessions" | "projects">> {
  const target = findTarget();
  if ("url" in target) {
    // By its path, which keeps it out of the quick commands' build.
    const whole: typeof import("./connection.js") = await import(
      new URL("./troupe-connection.js", import.meta.url).href
    );
    return whole.connect();
  }
  const transport = createTransport(target, startingOnDemand(createQuickProtocol(target.socket)), {
    name: "cli",
  });
  return {
    sessions: createClient(SessionService, transport),
    projects: createClient(ProjectService, transport),
  };
}

/** Starts the daemon if the first call finds none, which saves a connection that only looks. */
function startingOnDemand(protocol: Protocol): Protocol {
  let calls = 0;
  return {
    ...protocol,
    unary: async (...call) => {
      const first = calls++ === 0;
      try {
        return await protocol.unary(...call);
      } catch (error) {
        if (!first || (error as NodeJS.ErrnoException).syscall !== "connect") throw error;
        await ensureDaemon().catch((cause: Error) => {
          throw new ConnectError(cause.message, Code.FailedPrecondition);
        });
        return protocol.unary(...call);
      }
    },
  };
}
