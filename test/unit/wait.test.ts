import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { waitFor } from "../../daemon/sessions/wait.js";
import { WaitRequestSchema } from "../../proto/gen/troupe/v1/session_service_pb.js";

test("a match that never gets to stand still keeps one call to the host open, not one for each read", async () => {
  const calls: AbortSignal[] = [];
  let mostOpen = 0;
  const host = {
    async *streamEvents() {
      for (let offset = 1n; offset <= 50n; offset++)
        yield { event: { nextOffset: offset, kind: { case: "output", value: Buffer.from("7") } } };
    },
    awaitIdle(_request: unknown, { signal }: { signal: AbortSignal }) {
      calls.push(signal);
      mostOpen = Math.max(mostOpen, calls.filter(({ aborted }) => !aborted).length);
      return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    },
  };
  const request = create(WaitRequestSchema, { condition: { case: "output", value: "\\d$" } });
  const met = await waitFor(
    request,
    { session: { id: "a" } } as never,
    host as never,
    new AbortController().signal,
  );
  expect([met.match, calls.length, mostOpen]).toEqual(["7", 50, 1]);
});
