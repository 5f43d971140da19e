import { connect } from "node:net";
import { createConnectTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { assembleClient, type TroupeClient } from "./client.js";
import type { Protocol } from "./protocol.js";
import { findTarget, originOf, type Target } from "./target.js";
import type { ClientOptions } from "./transport.js";

/** In megabytes. Node refuses new streams past this much unsent data, and one input may be 16 MiB. */
const MAX_SESSION_MEMORY_MB: number = 1024;

/** A client that speaks the Connect protocol over HTTP/2. */
export function createConnectClient(target: Target = findTarget(), options?: ClientOptions): TroupeClient {
  return assembleClient(target, createConnectProtocol(target), options);
}

export function createConnectProtocol(target: Target): Protocol {
  const baseUrl = originOf(target).origin;
  const sessionManager = new Http2SessionManager(baseUrl, undefined, {
    maxSessionMemory: MAX_SESSION_MEMORY_MB,
    ...("socket" in target && { createConnection: () => connect(target.socket) }),
  });
  // Compression makes a local stream two to three times slower.
  const transport = createConnectTransport({
    baseUrl,
    httpVersion: "2",
    sessionManager,
    acceptCompression: [],
  });
  return { ...transport, close: () => sessionManager.abort() };
}
