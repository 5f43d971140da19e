import { Code, ConnectError } from "@connectrpc/connect";
import { type Event, MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";
import type { Size } from "../../proto/gen/troupe/v1/session_pb.js";
import type { Host } from "../sessions/host-link.js";

export interface StoredScreen {
  readonly offset: bigint;
  readonly state: Uint8Array;
  readonly history: Uint8Array[];
}

/** One call's view of a session's journal. */
export class Tape {
  constructor(
    private readonly host: Host,
    private readonly sessionId: string,
    private readonly signal: AbortSignal,
  ) {}

  /** The events from `since` up to `until`, or to the journal's present end. Only a gap reaches past `until`. */
  async *events(since: bigint, until?: bigint): AsyncGenerator<Event> {
    if (until !== undefined && since >= until) return;
    const left = new AbortController();
    const request = { sessionId: this.sessionId, since, recordedOnly: true };
    try {
      const signal = AbortSignal.any([this.signal, left.signal]);
      for await (const { event } of this.host.streamEvents(request, { signal })) {
        if (!event) continue;
        const last = until !== undefined && event.nextOffset >= until;
        if (last && event.kind.case === "output") {
          event.kind.value = event.kind.value.subarray(0, Number(until - event.offset));
          event.nextOffset = until;
        }
        yield event;
        if (last) return;
      }
    } finally {
      left.abort();
    }
  }

  /** The terminal's size at an offset. A host from before an upgrade may not tell. */
  async size(offset: bigint): Promise<Size | undefined> {
    const { sessionId, signal } = this;
    return this.host.readSize({ sessionId, offset }, { signal }).catch((error: unknown) => {
      if (ConnectError.from(error).code !== Code.Unimplemented) throw error;
      return undefined;
    });
  }

  /** The latest checkpoint that lies after one offset and not after another. */
  async checkpoint(after: bigint, atMost: bigint): Promise<StoredScreen | undefined> {
    const { sessionId, signal } = this;
    let screen: StoredScreen | undefined;
    for await (const part of this.host.readCheckpoint({ sessionId, after, atMost }, { signal })) {
      screen ??= { offset: part.offset, state: part.state, history: [] };
      screen.history.push(...part.history);
    }
    return screen;
  }
}

/** The line or the prompt, if a command or a turn starts with this event. It may be empty. */
export function startedBy({ kind }: Event): string | undefined {
  if (kind.case === "mark" && kind.value.kind === MarkKind.OUTPUT) return kind.value.command;
  return kind.case === "agent" && kind.value.startsTurn ? kind.value.prompt : undefined;
}
