import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { type Entry, eventOf } from "../../proto/events.js";
import { type Event, MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";
import { MIB } from "../../proto/limits.js";
import { Journal } from "./journal/journal.js";

/** What the daemon has read is dropped past this size. What it has not is kept whatever the size. */
const LIMIT_BYTES: number = 8 * MIB;
/** One reading is one transaction in the daemon, which this keeps to a few milliseconds. */
const MAX_EVENTS: number = 100;

/** Whether an event starts or ends something that the ledger records. */
export function isActivity(kind: Event["kind"]): boolean {
  if (kind.case === "agent") return kind.value.startsTurn || kind.value.endsTurn;
  return (
    kind.case === "mark" && (kind.value.kind === MarkKind.OUTPUT || kind.value.kind === MarkKind.FINISHED)
  );
}

/** A second copy of those events, which the daemon reads without passing output, and which outlasts its trimming. */
export class Activity {
  private constructor(private readonly journal: Journal) {}

  static create(sessionFolder: string, onFailure: (error: unknown) => void): Activity {
    return new Activity(
      Journal.create(join(sessionFolder, "activity"), { limitBytes: LIMIT_BYTES, onFailure }),
    );
  }

  static async open(sessionFolder: string): Promise<Activity> {
    return new Activity(await Journal.open(join(sessionFolder, "activity")));
  }

  /** Where the last event ends. */
  get end(): number {
    return this.journal.end;
  }

  add({ kind, time, offset }: Entry): void {
    this.journal.append(kind, time, offset);
  }

  /** The next events from `since`, before which the daemon has them all. */
  async read(since: number): Promise<{ events: Event[]; nextOffset: bigint; more: boolean }> {
    await this.journal.trim(since);
    const events: Event[] = [];
    let offset = since;
    while (offset < this.end && events.length < MAX_EVENTS) {
      const entries = this.journal.read(offset, 0).slice(0, 2 * MAX_EVENTS);
      events.push(...entries.filter(({ kind }) => kind.case !== "gap").map(eventOf));
      offset = entries.at(-1)?.next ?? (await setImmediate(offset));
    }
    return { events, nextOffset: BigInt(offset), more: offset < this.end };
  }

  close(): void {
    this.journal.close();
  }
}
