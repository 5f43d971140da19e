// What a viewer does with the responses of an Attach in SNAPSHOT_FORMAT_STATE.

import type { History, Snapshot } from "../../proto/gen/troupe/v1/attach_pb.js";
import type { Event } from "../../proto/gen/troupe/v1/event_pb.js";
import { MIB } from "../../proto/limits.js";
import { applyEvent } from "./apply-event.js";
import type { AnyEmulator } from "./emulator.js";
import { finish } from "./finish.js";
import { restore } from "./snapshot.js";

/** The events kept while history is awaited. Parsing them again takes about a tenth of a second. */
const MAX_KEPT_BYTES: number = 4 * MIB;
/** What one kept event costs beside its output. */
const EVENT_BYTES: number = 128;
/** More than the history of the widest terminal with a colour of its own in every cell. */
const MAX_HISTORY_BYTES: number = 256 * MIB;

export interface Replica {
  /** The screen shows every event before this offset. 0 before the first snapshot. */
  readonly offset: bigint;
  /** Whether it has the screen and all of its history, and so may resume with `since`. */
  readonly whole: boolean;
  /** Whether history was given up because too much came before it was applied. A new snapshot mends that. */
  readonly historyLost: boolean;
  /** Replaces the screen. The scrollback is empty until the history is applied. */
  snapshot(snapshot: Pick<Snapshot, "offset" | "data" | "historyFollows">): void;
  /** Applies the next event, and ignores any other. Returns whether it was applied. */
  event(event: Event, replay?: boolean): boolean;
  /** Keeps a part of the last snapshot's history. Returns true when that is complete, and can be applied. */
  history(part: Pick<History, "offset" | "data" | "last">): boolean;
  /** Puts complete history under the screen. That rewrites the buffer, which ends a selection. */
  applyHistory(): void;
}

/** A snapshot whose history is on its way, and what has happened since. */
interface Staged {
  state: Uint8Array;
  parts: Uint8Array[];
  partBytes: number;
  complete: boolean;
  events: Event[];
  eventBytes: number;
}

export function createReplica(emulator: AnyEmulator): Replica {
  let snapshotOffset: bigint | undefined;
  let staged: Staged | undefined;

  const apply = ({ kind, nextOffset }: Event, replay: boolean): void => {
    emulator.parts.replaying = replay;
    try {
      if (kind.case === "output") emulator.write(kind.value);
      else finish(applyEvent(emulator, kind, Number(nextOffset)));
    } finally {
      emulator.parts.replaying = false;
    }
  };
  const giveUp = (): void => {
    staged = undefined;
    replica.historyLost = true;
  };

  const replica: { -readonly [Key in keyof Replica]: Replica[Key] } = {
    offset: 0n,
    whole: false,
    historyLost: false,
    snapshot({ offset, data, historyFollows }): void {
      replica.whole = finish(restore(emulator, data, []));
      replica.historyLost = false;
      replica.offset = snapshotOffset = offset;
      staged =
        historyFollows && !replica.whole
          ? { state: data, parts: [], partBytes: 0, complete: false, events: [], eventBytes: 0 }
          : undefined;
    },
    event(event, replay = false): boolean {
      if (snapshotOffset === undefined || event.offset !== replica.offset) return false;
      apply(event, replay);
      replica.offset = event.nextOffset;
      if (staged) {
        staged.events.push(event);
        staged.eventBytes += EVENT_BYTES + Number(event.nextOffset - event.offset);
        if (staged.eventBytes > MAX_KEPT_BYTES) giveUp();
      }
      return true;
    },
    history({ offset, data, last }): boolean {
      if (offset !== snapshotOffset) return false;
      if (!staged) return last && replica.whole;
      if (staged.complete) return false;
      staged.parts.push(data);
      staged.partBytes += EVENT_BYTES + data.length;
      staged.complete = last;
      if (staged.partBytes <= MAX_HISTORY_BYTES) return last;
      giveUp();
      return false;
    },
    applyHistory(): void {
      if (!staged?.complete) return;
      const { state, parts, events } = staged;
      staged = undefined;
      replica.historyLost = true;
      replica.whole = finish(restore(emulator, state, parts));
      replica.historyLost = !replica.whole;
      for (const event of events) apply(event, true);
    },
  };
  return replica;
}
