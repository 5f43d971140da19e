import { constants } from "node:http2";
import { connect } from "node:net";
import { createConnectTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { assembleClient, type TroupeClient } from "./client.js";
import { cutShort, type Post, plainUnary } from "./plain-call.js";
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
  const plain = "socket" in target && plainUnary(postOn(sessionManager));
  return {
    unary: (...call) => (plain && call[2] === undefined ? plain : transport.unary)(...call),
    stream: transport.stream,
    close: () => sessionManager.abort(),
  };
}

function postOn(sessionManager: Http2SessionManager): Post {
  return async (path, own, request, signal) => {
    const body = await sessionManager.request("POST", path, own, {});
    return new Promise((resolve, reject) => {
      const cancel = (): void => body.close(constants.NGHTTP2_CANCEL);
      let answered = false;
      body.on("error", reject).on("response", (headers) => {
        answered = true;
        resolve({ status: headers[":status"] as number, headers, body });
      });
      body.on("close", () => {
        signal?.removeEventListener("abort", cancel);
        if (!answered) reject(cutShort());
      });
      signal?.addEventListener("abort", cancel);
      if (signal?.aborted) cancel();
      else body.end(request);
    });
  };
}
