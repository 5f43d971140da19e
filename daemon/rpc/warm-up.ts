import { createClient, createRouterTransport } from "@connectrpc/connect";
import { Health } from "../../proto/gen/grpc/health/v1/health_pb.js";

/**
 * Passes one stream through Connect, in memory. Compiling that code takes about 5 ms,
 * for which a tool's first stream would hold up every session's echo.
 */
export async function warmUpConnect(): Promise<void> {
  const transport = createRouterTransport((router) =>
    router.rpc(Health.method.watch, async function* () {
      yield {};
    }),
  );
  for await (const _ of createClient(Health, transport).watch({}));
}
