import { assembleClient, type TroupeClient } from "./client.js";
import { createGrpcProtocol } from "./grpc-protocol.js";
import { lazily } from "./protocol.js";
import { findTarget, type Target } from "./target.js";
import type { ClientOptions } from "./transport.js";

/** A client that speaks gRPC through @grpc/grpc-js, which it loads for its first call. */
export function createGrpcClient(target: Target = findTarget(), options?: ClientOptions): TroupeClient {
  return assembleClient(
    target,
    lazily(async () => createGrpcProtocol(await import("@grpc/grpc-js"), target)),
    options,
  );
}
