import { Code, ConnectError } from "@connectrpc/connect";
import { assembleClient, type TroupeClient } from "../sdk/client.js";
import { ensureDaemon } from "../sdk/ensure-daemon.js";
import { lazily } from "../sdk/protocol.js";
import { originOf, type Target } from "../sdk/target.js";
import { createQuickProtocol } from "./quick-protocol.js";

const REMOTE_TIMEOUT_MS: number = 10_000;

/** A client of a daemon that answers, which is started if need be. It lasts until the process exits. */
export async function connect(): Promise<TroupeClient> {
  const target = await ensureDaemon();
  const client = clientOf(target);
  if ("url" in target) {
    // A wrong address must fail now, and not be waited for as a daemon that will return.
    await client.daemon.getDaemon({}, { timeoutMs: REMOTE_TIMEOUT_MS }).catch((error: unknown) => {
      if (ConnectError.from(error).code !== Code.DeadlineExceeded) throw error;
      throw new Error(`${originOf(target).origin} did not answer in ${REMOTE_TIMEOUT_MS / 1000} s`);
    });
  }
  return client;
}

export function clientOf(target: Target): TroupeClient {
  const full = lazily(async () => (await import("../sdk/connect.js")).createConnectProtocol(target));
  return assembleClient(target, "socket" in target ? createQuickProtocol(target.socket, full) : full, {
    name: "cli",
  });
}
