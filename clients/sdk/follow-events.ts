import type { Event } from "../../proto/gen/troupe/v1/event_pb.js";
import type { TroupeClient } from "./client.js";
import { Backoff, type RetryOptions } from "./retry.js";
import { resolveSessionId } from "./sessions.js";

export interface FollowOptions extends RetryOptions {
  /** The session's id, or a unique prefix. */
  readonly sessionId: string;
  /** The first offset to yield. Absent means the start. */
  readonly since?: bigint;
  /** End at what is recorded now, instead of following a live session. */
  readonly recordedOnly?: boolean;
}

/**
 * Yields a session's events in order, each once, and ends only after the last. When the stream breaks
 * it waits for the daemon, by default without limit, and resumes. Leaving the loop cancels the call.
 */
export async function* followEvents(client: TroupeClient, options: FollowOptions): AsyncGenerator<Event> {
  const { signal, recordedOnly, patienceMs = Infinity } = options;
  const backoff = new Backoff({ ...options, patienceMs });
  const call = new AbortController();
  const cancel = (): void => call.abort(signal?.reason);
  let since = options.since ?? 0n;
  let sessionId = options.sessionId;

  signal?.addEventListener("abort", cancel);
  try {
    for (;;) {
      try {
        sessionId = await resolveSessionId(client, sessionId, signal);
        backoff.reset();
        const stream = client.sessions.streamEvents(
          { sessionId, since, recordedOnly },
          { signal: call.signal },
        );
        for await (const { event } of stream) {
          if (!event) continue;
          since = event.nextOffset;
          yield event;
        }
        return;
      } catch (error) {
        await backoff.after(error);
      }
    }
  } finally {
    signal?.removeEventListener("abort", cancel);
    call.abort();
  }
}
