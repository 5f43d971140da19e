import manifest from "../../package.json" with { type: "json" };
import { DaemonService } from "../../proto/gen/troupe/v1/daemon_pb.js";
import { type Route, routesOf } from "../../proto/tunnel/callee.js";
import { callerOf } from "../access/caller.js";
import { watchBuild } from "../fingerprint.js";
import type { Sessions } from "../sessions/sessions.js";

/** Lets the answer to Shutdown leave before its connection is broken. */
const FAREWELL_MS: number = 20;

export interface DaemonControl {
  readonly socket: string;
  address(): string;
  close(): Promise<void>;
}

export function daemonRoutes(sessions: Sessions, daemon: DaemonControl): Route[] {
  let shuttingDown: Promise<void> | undefined;
  const builds = [import.meta.url, "host.js"].map((script) => watchBuild(new URL(script, import.meta.url)));
  return routesOf(DaemonService, {
    getDaemon: (_request, call) => ({
      grant: callerOf(call).grant,
      version: manifest.version,
      pid: process.pid,
      address: daemon.address(),
      socket: daemon.socket,
      hostPid: sessions.hostPid,
      outdated: builds.some((isReplaced) => isReplaced()),
      hostOutdated: sessions.hostOutdated,
    }),

    shutdown: async ({ keepSessions }) => {
      if (keepSessions && !shuttingDown) {
        setTimeout(daemon.close, FAREWELL_MS);
        return {};
      }
      shuttingDown ??= sessions.shutDown().finally(() => setTimeout(daemon.close, FAREWELL_MS));
      await shuttingDown;
      return {};
    },
  });
}
