// What the CLI's `doctor` shares with dist/doctor.js, which it loads lazily.
import { create } from "@bufbuild/protobuf";
import type { Provider } from "./gen/troupe/v1/agent_service_pb.js";
import { type Finding, FindingSchema, Verdict } from "./gen/troupe/v1/doctor_pb.js";

/** Checks what a daemon needs of this machine. `running` says that one listens on the home's socket. */
export type Examine = (running: boolean) => Promise<Finding[]>;

export const REINSTALL: string =
  "Install Troupe again with the Node that runs it, without --omit=optional or --no-optional.";
export const RESTART_DAEMON: string =
  'Run "troupe shutdown --keep-sessions" and then "troupe". If a service runs the daemon, restart that.';

export function ok(check: string, summary: string): Finding {
  return create(FindingSchema, { check, summary, verdict: Verdict.OK });
}

export function remark(check: string, summary: string, fix: string = ""): Finding {
  return create(FindingSchema, { check, summary, fix, verdict: Verdict.NOTE });
}

export function warning(check: string, summary: string, fix: string): Finding {
  return create(FindingSchema, { check, summary, fix, verdict: Verdict.WARNING });
}

export function failure(check: string, summary: string, fix: string): Finding {
  return create(FindingSchema, { check, summary, fix, verdict: Verdict.FAILURE });
}

export function providerFinding({ name, installed, command, install }: Provider): Finding {
  if (installed) return ok("provider", `${name} is ${command}`);
  const fix = install
    ? `To use it: ${install}`
    : `Install it, or correct command under [providers.${name}] in config.toml.`;
  return remark("provider", `${name}: ${command} was not found`, fix);
}
