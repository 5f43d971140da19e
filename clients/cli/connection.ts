import { Code, ConnectError } from "@connectrpc/connect";
import type { TroupeClient } from "../sdk/client.js";
import { ensureDaemon } from "../sdk/ensure-daemon.js";
import { lazily } from "../sdk/protocol.js";
import { originOf, type Target } from "../sdk/target.js";
import { createTransport } from "../sdk/transport.js";
import { loadBuilt } from "./load.js";
import { servicesOn } from "./services.js";
import { createSocketProtocol } from "./socket-protocol.js";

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
  const full = lazily(async () =>
    (await loadBuilt<typeof import("../sdk/connect.js")>("./http2.js")).createConnectProtocol(target),
  );
  const protocol = "socket" in target ? createSocketProtocol(target.socket, full) : full;
  return servicesOn(createTransport(target, protocol, { name: "cli" }));
}
