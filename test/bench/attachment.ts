import { PassThrough } from "node:stream";
import type { AttachResponse, SnapshotFormat, TroupeClient } from "../../clients/sdk/index.js";

/** An Attach call of the SDK. */
export function attach(client: TroupeClient, sessionId: string, format: SnapshotFormat) {
  const call = new AbortController();
  const requests = new PassThrough({ objectMode: true });
  requests.write({ kind: { case: "start", value: { sessionId, format } } });
  const responses = client.sessions.attach(requests, { signal: call.signal })[Symbol.asyncIterator]();
  return {
    type(text: string) {
      requests.write({ kind: { case: "input", value: { data: Buffer.from(text) } } });
    },
    /** Reads up to the first response that passes, and returns it. */
    async until(passes: (kind: AttachResponse["kind"]) => unknown) {
      for (;;) {
        const { done, value } = await responses.next();
        if (done) throw new Error("the attachment ended");
        if (passes(value.kind)) return value.kind;
      }
    },
    close() {
      requests.end();
      call.abort();
    },
  };
}
