// What `troupe doctor` finds out, from the daemon if one answers and from dist/doctor.js.
import { readFileSync } from "node:fs";
import manifest from "../../package.json" with { type: "json" };
import { errorMessage, errorReason } from "../../proto/errors.js";
import {
  type Examine,
  failure,
  ok,
  providerFinding,
  REINSTALL,
  RESTART_DAEMON,
  remark,
  warning,
} from "../../proto/findings.js";
import type { Finding } from "../../proto/gen/troupe/v1/doctor_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { hasEnded } from "../../proto/states.js";
import { isListening } from "../sdk/ensure-daemon.js";
import { findTarget, type Target } from "../sdk/target.js";
import { clientOf } from "./connection.js";
import { describeAge } from "./daemon-age.js";
import { loadBuilt } from "./load.js";
import { ownJob } from "./service/job.js";

const PATIENCE_MS: number = 10_000;

/** Starts no daemon. With TROUPE_URL, it asks that daemon and leaves this machine alone. */
export async function checkUp(): Promise<Finding[]> {
  const own = [ok("troupe", `${manifest.version} on ${process.platform}-${process.arch}`), checkNode()];
  let target: Target;
  try {
    target = findTarget();
  } catch (error) {
    return [...own, failure("daemon", errorMessage(error), "Correct that variable, or unset it.")];
  }
  if ("url" in target) return [...own, ...(await askDaemon(target))];
  const running = await isListening(target.socket);
  const daemon = running
    ? await askDaemon(target)
    : [remark("daemon", "not running", 'Start it with "troupe".')];
  return [...own, ...daemon, ...(await examineMachine(running)), ...(await checkService())];
}

function checkNode(): Finding {
  const { node } = process.versions;
  const oldest = manifest.engines.node.replace(">=", "");
  if (node.localeCompare(oldest, "en", { numeric: true }) >= 0)
    return ok("node", `${node} at ${process.execPath}`);
  return failure("node", `${node} is too old`, `Install Node ${oldest} or later.`);
}

async function askDaemon(target: Target): Promise<Finding[]> {
  const remote = "url" in target;
  const options = { signal: AbortSignal.timeout(PATIENCE_MS) };
  try {
    const client = clientOf(target);
    const daemon = await client.daemon.getDaemon({}, options);
    const { pid, address, hostPid, hostOutdated, grant } = daemon;
    const age = describeAge(daemon);
    const { sessions } = await client.sessions.listSessions({}, options);
    const live = sessions.filter(({ state }) => !hasEnded(state));
    const ask = remote && !grant?.projectId;
    const { providers } = ask ? await client.agents.listProviders({}, options) : { providers: [] };
    return [
      age ? warning("daemon", `it ${age}`, RESTART_DAEMON) : ok("daemon", `pid ${pid}, at ${address}`),
      judgeHost(hostPid, hostOutdated, live.length),
      ...live
        .filter((session) => session.recordingFailure)
        .map(({ id, recordingFailure }) =>
          failure(
            "recording",
            `the output of session ${id} is not being recorded: ${recordingFailure}`,
            "Make room on the state folder's disk, or make it writable. Recording resumes by itself.",
          ),
        ),
      ...providers.map(providerFinding),
    ];
  } catch (error) {
    const summary = options.signal.aborted ? `no answer in ${PATIENCE_MS / 1000} s` : errorMessage(error);
    const fix = remote
      ? "Check TROUPE_URL, and that the daemon and any tunnel to it run."
      : `End the process that lsof shows for ${target.socket}, and run "troupe". Sessions run on.`;
    const refused = errorReason(error) === ErrorReason.BAD_CREDENTIAL;
    return [failure("daemon", summary, refused ? "Set TROUPE_TOKEN to a valid token." : fix)];
  }
}

export function judgeHost(pid: number, outdated: boolean, live: number): Finding {
  if (pid === 0) {
    const fix =
      "If troupe-host was suspended, resume it with kill -CONT. Else logs/daemon.log in the state folder has the cause.";
    return warning("host", "the process that owns the terminals is not connected", fix);
  }
  const summary = `pid ${pid}, with ${live} live ${live === 1 ? "session" : "sessions"}`;
  if (!outdated) return ok("host", summary);
  const fix = 'It is replaced once no session is live. "troupe shutdown" ends them all now.';
  return warning("host", `${summary}, is from another build than the daemon`, fix);
}

async function examineMachine(running: boolean): Promise<Finding[]> {
  let examine: Examine;
  try {
    ({ examine } = await loadBuilt<{ examine: Examine }>("./doctor.js"));
  } catch (error) {
    return [failure("installation", errorMessage(error).split("\n")[0] as string, REINSTALL)];
  }
  return examine(running);
}

/** A service names its Node and its Troupe by path, and an upgrade may move either. */
async function checkService(): Promise<Finding[]> {
  const { DEFAULT_SERVICE, nativeSupervisor, SUPERVISORS } =
    await loadBuilt<typeof import("./service/supervisors.js")>("./supervisors.js");
  const supervisor = SUPERVISORS[nativeSupervisor()];
  const file = supervisor.file(DEFAULT_SERVICE);
  let text: string;
  try {
    text = readFileSync(file, "utf8");
  } catch {
    return [];
  }
  if (supervisor.runs(text, ownJob(DEFAULT_SERVICE))) return [ok("service", file)];
  const fix = 'Run "troupe service install --force".';
  return [warning("service", `${file} runs another Node or another Troupe than this one`, fix)];
}
