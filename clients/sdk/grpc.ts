import type { Transport } from "@connectrpc/connect";
import { assembleClient, type TroupeClient } from "./client.js";
import { createGrpcTransport, type GrpcTransport } from "./grpc-transport.js";
import { findTarget, type Target } from "./target.js";

/** A client that speaks gRPC through @grpc/grpc-js, which is slow to load and so waits for the first call. */
export function createGrpcClient(target: Target = findTarget()): TroupeClient {
  let loading: Promise<GrpcTransport> | undefined;
  const load = (): Promise<GrpcTransport> => {
    loading ??= import("@grpc/grpc-js").then((grpc) => createGrpcTransport(grpc, target));
    return loading;
  };
  const transport: Transport = {
    unary: async (...call) => (await load()).unary(...call),
    stream: async (...call) => (await load()).stream(...call),
  };
  return assembleClient(target, transport, () => void loading?.then((loaded) => loaded.close()));
}
