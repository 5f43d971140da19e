// Puts the daemon together. The CLI's `serve` loads this as dist/daemon.js.

import { setMaxListeners } from "node:events";
import { fileURLToPath } from "node:url";
import { findHome } from "../proto/home.js";
import { ALREADY_RUNNING, type DaemonOptions, type RunningDaemon } from "../proto/launch.js";
import { Credentials } from "./access/credentials.js";
import { compileEarly } from "./compile-early.js";
import { readConfig } from "./config.js";
import { damageOf } from "./explain.js";
import { createInspector } from "./inspect/inspector.js";
import { Ledger } from "./ledger/ledger.js";
import { collectReceipts } from "./ledger/receipts.js";
import { Scribe } from "./ledger/scribe.js";
import { openLog } from "./log.js";
import { createLauncher } from "./profiles/launch.js";
import { Projects } from "./projects/projects.js";
import { Worktrees } from "./projects/worktrees.js";
import { accessRoutes } from "./rpc/access-service.js";
import { agentRoutes } from "./rpc/agent-service.js";
import { auditRoutes } from "./rpc/audit.js";
import { commandRoutes } from "./rpc/command-service.js";
import { daemonRoutes } from "./rpc/daemon-service.js";
import { createFront } from "./rpc/front.js";
import { guardRoutes } from "./rpc/guard.js";
import { historyRoutes } from "./rpc/history-service.js";
import { inspectRoutes } from "./rpc/inspect-service.js";
import { ledgerRoutes } from "./rpc/ledger-service.js";
import { listenOnSocket, listenOnTcp, type TcpListener } from "./rpc/listeners.js";
import { createMetrics, meterRoutes } from "./rpc/metrics.js";
import { projectRoutes } from "./rpc/project-service.js";
import { sessionRoutes } from "./rpc/session-service.js";
import { standardRoutes } from "./rpc/standard-services.js";
import { tabRoutes } from "./rpc/tab-service.js";
import { warmUpConnect } from "./rpc/warm-up.js";
import { worktreeRoutes } from "./rpc/worktree-service.js";
import { HostLink } from "./sessions/host-link.js";
import { Retention } from "./sessions/retention.js";
import { Sessions } from "./sessions/sessions.js";
import { Starter } from "./sessions/starter.js";
import { prepareStateFolder } from "./state-folder.js";
import { Backlog } from "./store/backlog.js";
import { CredentialStore } from "./store/credentials.js";
import { openDatabase } from "./store/database.js";
import { LedgerStore } from "./store/ledger.js";
import { lockState } from "./store/lock.js";
import { ProjectStore } from "./store/projects.js";
import { SessionStore } from "./store/sessions.js";
import { lastPort, rememberPort } from "./store/settings.js";
import { createTabs } from "./tabs/tabs.js";
import { shrinkWhenIdle } from "./young-garbage.js";

/** A file or folder of the build. */
function built(name: string): string {
  return fileURLToPath(new URL(name, import.meta.url));
}

export async function startDaemon(options: DaemonOptions): Promise<RunningDaemon> {
  compileEarly();
  const home = findHome();
  prepareStateFolder(home.state);
  const unlock = lockState(home.state);
  if (!unlock)
    throw Object.assign(new Error(`a daemon is already running for ${home.state}`), {
      name: ALREADY_RUNNING,
    });

  const cleanUps: (() => unknown)[] = [unlock];
  const lifetime = new AbortController();
  setMaxListeners(0, lifetime.signal);
  shrinkWhenIdle(lifetime.signal);
  const closed = new Promise((resolve) => lifetime.signal.addEventListener("abort", resolve)).then(
    async () => {
      for (const cleanUp of cleanUps.reverse()) await cleanUp();
    },
  );
  const close = (): Promise<void> => {
    lifetime.abort();
    return closed;
  };
  /** Closes a resource with the daemon, before those that were opened earlier. */
  const own = <T extends { close(): unknown }>(resource: T): T => {
    cleanUps.push(() => resource.close());
    return resource;
  };

  try {
    const { log } = own(openLog(home.state, "daemon"));
    const config = readConfig(home.configFile);
    const database = own(openDatabase(home.state));
    const backlog = own(new Backlog(log));
    const credentials = new Credentials(new CredentialStore(database), home.tokenFile);
    const projects = new Projects(new ProjectStore(database, backlog));
    const inspector = createInspector();
    const store = new SessionStore(database);
    const link = own(new HostLink(home, built("host.js"), log));
    const sessions = new Sessions(store, backlog, link, inspector.observe, log, lifetime.signal);
    const ledger = new Ledger(new LedgerStore(database), backlog, config.journal.ledgerDays, lifetime.signal);
    collectReceipts(home.state, ledger, log, lifetime.signal);
    const worktrees = own(
      new Worktrees({
        projects,
        sessions,
        script: built("git.js"),
        state: home.state,
        record: (deed) => ledger.add(deed),
      }),
    );
    const launcher = createLauncher({ home, shellScripts: built("shell") });
    const tabs = own(createTabs({ inspect: inspector.observe }));
    const scribe = new Scribe(ledger, sessions, log, lifetime.signal);
    await Promise.all([sessions.catchUp(), warmUpConnect()]);
    const retention = new Retention(sessions, config.journal, ledger, log, lifetime.signal);
    const starter = new Starter({
      worktrees,
      sessions,
      store,
      projects,
      launcher,
      retention,
      configFile: home.configFile,
    });

    const routes = [
      ...sessionRoutes(sessions, starter, projects, tabs),
      ...agentRoutes(sessions, projects, launcher, home.state),
      ...commandRoutes(sessions),
      ...projectRoutes(projects, sessions),
      ...worktreeRoutes(projects, worktrees, ledger),
      ...accessRoutes(credentials, sessions, projects, () => tcp.origin),
      ...daemonRoutes(sessions, { socket: home.socket, address: () => tcp.address, close }),
      ...ledgerRoutes(ledger, scribe, sessions),
      ...historyRoutes(sessions, ledger, scribe),
      ...inspectRoutes(inspector),
      ...tabRoutes(tabs, sessions),
    ];
    const metrics = createMetrics(sessions, home.state);
    const front = createFront(
      meterRoutes(
        guardRoutes([...auditRoutes(routes, ledger, sessions), ...standardRoutes(routes)], sessions),
        metrics,
      ),
      built("web"),
      metrics,
      log,
    );
    const tcp: TcpListener = own(
      await listenOnTcp(options, config.server, lastPort(database), credentials, front),
    );
    if (tcp.port !== lastPort(database)) backlog.add(() => rememberPort(database, tcp.port));
    // Last, since clients take an answer here to mean that the daemon is ready.
    own(await listenOnSocket(home.socket, credentials, front));

    // A fault in one call must not break every other's connection.
    process.on("uncaughtException", (err) => log.error({ err }, "uncaught exception"));
    log.info({ address: tcp.address }, "daemon started");
    return { address: tcp.address, socket: home.socket, token: credentials.ownerToken, closed, close };
  } catch (error) {
    await close();
    throw damageOf(error) ?? error;
  }
}
