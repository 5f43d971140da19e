// Prometheus metrics. Calls are counted as they start and end, and all else is read when it is asked
// for, so no message of a stream passes through here and an idle daemon runs no timer for it.
import { statfs } from "node:fs/promises";
import type { DescEnum } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { codeToString } from "@connectrpc/connect/protocol-connect";
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import manifest from "../../package.json" with { type: "json" };
import { AgentStateSchema } from "../../proto/gen/troupe/v1/agent_pb.js";
import { type Session, SessionStateSchema } from "../../proto/gen/troupe/v1/session_pb.js";
import { hasEnded } from "../../proto/states.js";
import type { Call, Route } from "../../proto/tunnel/callee.js";
import type { Sessions } from "../sessions/sessions.js";

export const METRICS_PATH: string = "/metrics";
/** From a call that reads memory to one that waits for git or a command. */
const BUCKET_SECONDS: number[] = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60];

export function createMetrics(sessions: Sessions, state: string): Registry {
  const registry = new Registry();
  const registers = [registry];
  const gauge = (name: string, help: string, read: () => number | Promise<number>): Gauge =>
    new Gauge({
      name,
      help,
      registers,
      async collect(): Promise<void> {
        this.set(await read());
      },
    });
  const byState = (name: string, help: string, states: DescEnum, read: () => unknown[]): Gauge =>
    new Gauge({
      name,
      help,
      registers,
      labelNames: ["state"],
      collect(): void {
        const found = read();
        for (const { number, localName } of states.values.slice(1))
          this.set({ state: localName.toLowerCase() }, found.filter((each) => each === number).length);
      },
    });
  const all = (): Session[] => sessions.list().map(({ session }) => session);
  const live = (): Session[] => all().filter((session) => !hasEnded(session.state));

  const build = new Gauge({
    name: "troupe_build_info",
    help: "Always 1.",
    registers,
    labelNames: ["version", "node"],
  });
  build.set({ version: manifest.version, node: process.versions.node }, 1);
  byState("troupe_sessions", "Sessions, by state.", SessionStateSchema, () =>
    all().map((each) => each.state),
  );
  byState("troupe_agents", "Live agents, by state.", AgentStateSchema, () =>
    live().map((each) => each.agent?.state),
  );
  gauge(
    "troupe_unrecorded_sessions",
    "Live sessions whose output cannot be written to disk.",
    () => live().filter((each) => each.recordingFailure).length,
  );
  gauge("troupe_journal_bytes", "The size of all journals.", () =>
    all().reduce((sum, each) => sum + Number(each.storedBytes), 0),
  );
  gauge("troupe_disk_free_bytes", "The room on the state folder's disk.", () =>
    statfs(state).then(
      ({ bavail, bsize }) => bavail * bsize,
      () => Number.NaN,
    ),
  );
  gauge("troupe_host_up", "1 while the host is connected.", () => Number(sessions.hostPid > 0));
  gauge("troupe_host_outdated", "1 while the host is from another build.", () =>
    Number(sessions.hostOutdated),
  );

  // The library's own set samples the event loop a hundred times a second.
  gauge("process_start_time_seconds", "When the daemon started.", () => performance.timeOrigin / 1000);
  gauge("process_resident_memory_bytes", "The daemon's resident memory.", () => process.memoryUsage.rss());
  new Counter({
    name: "process_cpu_seconds_total",
    help: "The daemon's processor time.",
    registers,
    collect(): void {
      const { user, system } = process.cpuUsage();
      this.reset();
      this.inc((user + system) / 1e6);
    },
  });
  return registry;
}

/** Times each unary call, and counts the streams that are open. */
export function meterRoutes(routes: readonly Route[], registry: Registry): Route[] {
  const registers = [registry];
  const calls = new Histogram({
    name: "troupe_call_duration_seconds",
    help: "Unary calls, by method and outcome.",
    registers,
    labelNames: ["method", "code"],
    buckets: BUCKET_SECONDS,
  });
  const streams = new Gauge({
    name: "troupe_open_streams",
    help: "Streaming calls that are open, by method.",
    registers,
    labelNames: ["method"],
  });
  return routes.map(({ method, handler }) => {
    const labels = { method: `${method.parent.name}/${method.name}` };
    async function timed(request: never, call: Call): Promise<unknown> {
      const stop = calls.startTimer(labels);
      try {
        const response = await handler(request, call);
        stop({ code: "ok" });
        return response;
      } catch (error) {
        stop({
          code: codeToString(
            call.signal.aborted ? Code.Canceled : ConnectError.from(error, Code.Internal).code,
          ),
        });
        throw error;
      }
    }
    function counted(request: never, call: Call): unknown {
      if (!call.signal.aborted) {
        streams.inc(labels);
        call.signal.addEventListener("abort", () => streams.dec(labels));
      }
      return handler(request, call);
    }
    return { method, handler: method.methodKind === "unary" ? timed : counted };
  });
}
