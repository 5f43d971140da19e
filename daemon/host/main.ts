// The host: `node host.js STATE SOCKET`. It owns the terminals, so that they outlive
// the daemon, and exits once it has neither a live session nor a daemon.
import { createServer, type Server } from "node:http";
import { join } from "node:path";
import { Code, ConnectError, createContextValues } from "@connectrpc/connect";
import { WebSocketServer } from "ws";
import { HostService } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { type CalleeOptions, createTunnelCallee, routesOf } from "../../proto/tunnel/callee.js";
import { runTunnel } from "../../proto/tunnel/socket.js";
import { compileEarly } from "../compile-early.js";
import { explain } from "../explain.js";
import { type LogFile, openLog } from "../log.js";
import { withdrawReplays } from "./replay-guard.js";
import { hostHandlers } from "./service.js";
import { HostSessions } from "./sessions.js";

/** How long a new host waits for the daemon that started it. */
const FIRST_CONTACT_MS: number = 10_000;

const [state = "", socket = ""]: string[] = process.argv.slice(2);
process.title = "troupe-host";
compileEarly();
const { log, close: closeLog }: LogFile = openLog(state, "host");
const sessions: HostSessions = new HostSessions(join(state, "sessions"), log);
const server: Server = createServer();
const sockets: WebSocketServer = new WebSocketServer({ server, maxPayload: 0 });
const callee: CalleeOptions = {
  routes: routesOf(HostService, hostHandlers(sessions, quit)),
  values: createContextValues(),
  maxCalls: Number.POSITIVE_INFINITY,
  explain: (error, method) => explain(error, method, log),
};

function quit(): void {
  if (!server.listening) return;
  server.close();
  log.info("host exiting");
  void closeLog().then(() => process.exit(0));
}

function quitIfUnneeded(): void {
  if (sockets.clients.size === 0 && sessions.allLive().length === 0) quit();
}

sockets.on("connection", (link, { socket: wire }) => {
  runTunnel(
    link,
    (send) => createTunnelCallee(send, callee),
    new ConnectError("the daemon has gone", Code.Canceled),
    wire,
  );
  link.on("close", quitIfUnneeded);
});
sockets.on("error", (err) => {
  log.error({ err }, "the host cannot listen");
  if (!server.listening) void closeLog().then(() => process.exit(1));
});
sessions.finished.listen(quitIfUnneeded, new AbortController().signal);
setTimeout(quitIfUnneeded, FIRST_CONTACT_MS);

// Exiting would end every session, which is worse than any fault in one of them.
process.on("uncaughtException", (err) => log.error({ err }, "uncaught exception"));
process.on("SIGHUP", () => {});
process.on("exit", withdrawReplays);

server.listen(socket, () => {
  log.info("host started");
  process.send?.("ready", () => process.disconnect());
});
