import manifest from "../../package.json" with { type: "json" };
import type { GetDaemonResponse } from "../../proto/gen/troupe/v1/daemon_pb.js";

/** How a daemon differs from what is installed, if it does. It outlives an upgrade, and a pull changes no version. */
export function describeAge({ version, outdated }: GetDaemonResponse): string | undefined {
  if (version !== manifest.version) return `is version ${version}, and this command ${manifest.version}`;
  return outdated ? "runs an earlier build than the one that is installed" : undefined;
}
