import { setImmediate } from "node:timers/promises";
import { clone, create } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { refusal } from "../../proto/errors.js";
import type { Entry } from "../../proto/events.js";
import { type Status, StatusSchema } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { type Event, MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";
import { SessionState } from "../../proto/gen/troupe/v1/session_pb.js";
import { hasEnded } from "../../proto/states.js";
import { shorten } from "../../proto/text.js";
import { Changes } from "../changes.js";
import { type Activity, isActivity } from "./activity.js";
import { capture } from "./capture.js";
import { type CapturedScreen, writeCheckpoint } from "./journal/checkpoint.js";
import type { Journal } from "./journal/journal.js";
import type { Screen } from "./screen.js";

/** Output this close in time reaches a tool as one event. Recordings play back no differently. */
const MERGE_MS: number = 2;
/** It travels in every status and list; the journal's mark has the whole line. */
const MAX_LAST_COMMAND_CHARS: number = 1000;

/** All that can be read of a session, live or ended: its journal, its screen and its status. */
export class Recording {
  /** Notified at each event. */
  readonly grown: Changes = new Changes();
  /** Checkpoints are written one at a time, since two may have the same offset and so the same file. */
  private storing: Promise<void> = Promise.resolve();

  constructor(
    readonly journal: Journal,
    readonly activity: Activity,
    readonly screen: Screen,
    private readonly facts: Status,
    private readonly onStatus: () => void,
  ) {}

  /** Whether the journal has its last event. */
  get ended(): boolean {
    return hasEnded(this.facts.state);
  }

  get status(): Readonly<Status> {
    return this.facts;
  }

  update(change: Partial<Status>): void {
    Object.assign(this.facts, change);
    this.facts.revision++;
    this.onStatus();
  }

  setLastCommand(command: string): void {
    this.update({ lastCommand: shorten(command, MAX_LAST_COMMAND_CHARS) });
  }

  /** Appends a program's output. It keeps no reference to the bytes. */
  output(bytes: Uint8Array): void {
    const { journal, screen } = this;
    if (!screen.meter.flooding) {
      screen.push(journal.appendOutput(Buffer.from(bytes), () => this.grown.notify()));
      return;
    }
    const entry = journal.appendFlood(screen.store.copy(bytes, journal.end + bytes.length));
    this.grown.notify();
    screen.push(entry);
  }

  append(kind: Exclude<Event["kind"], { case: "output" }>, time: number = Date.now()): void {
    const entry = this.journal.append(kind, time);
    if (isActivity(kind)) {
      this.activity.add(entry);
      this.update({ activityEnd: BigInt(entry.next) });
    }
    this.apply(entry);
    this.grown.notify();
  }

  /** Brings the screen and the status up to date with a journal entry. */
  apply(entry: Entry): void {
    const { kind, time } = entry;
    if (kind.case === "resize")
      this.update({ cols: kind.value.cols, rows: kind.value.rows, sizeSince: BigInt(entry.next) });
    else if (kind.case === "agent") this.update({ agent: kind.value.status });
    else if (kind.case === "exit")
      this.update({
        exit: kind.value,
        state: SessionState.EXITED,
        endTime: timestampFromMs(time),
        storedBytes: BigInt(this.journal.bytes),
      });
    else if (kind.case === "mark" && kind.value.kind === MarkKind.OUTPUT) {
      if (kind.value.command) this.setLastCommand(kind.value.command);
    } else if (kind.case === "mark" && kind.value.kind === MarkKind.PROMPT) {
      this.update({ currentDirectory: kind.value.directory, prompts: this.facts.prompts + 1 });
    } else if (kind.case === "state" && kind.value !== SessionState.EXITED) {
      this.update({ state: kind.value, endTime: hasEnded(kind.value) ? timestampFromMs(time) : undefined });
    }
    // The screen stops short of the last events, so that a viewer gets them after any snapshot.
    if (kind.case !== "exit" && !(kind.case === "state" && hasEnded(kind.value))) this.screen.push(entry);
  }

  /** Takes what the emulator has learnt into the status. */
  noteParsed(): void {
    const { title, unhandled } = this.screen.emulator;
    const known = this.facts.unhandledSequences;
    let same = title === this.facts.title;
    for (const [name, count] of unhandled) same &&= known[name] === count;
    if (!same) this.update({ title, unhandledSequences: Object.fromEntries(unhandled) });
  }

  /** The events from `since`, at the reader's pace: up to `until`, or else to the session's last. */
  async *follow(since: number, until: number | undefined, signal?: AbortSignal): AsyncGenerator<Entry> {
    if (since > this.journal.end) {
      throw refusal(
        ErrorReason.OFFSET_OUT_OF_RANGE,
        `offset ${since} is past the journal's end, ${this.journal.end}`,
      );
    }
    for (let offset = since; offset < (until ?? Number.POSITIVE_INFINITY); ) {
      for (const entry of this.journal.read(offset, MERGE_MS)) {
        offset = entry.next;
        yield entry;
      }
      if (offset < this.journal.end) await setImmediate();
      else if (this.ended || until !== undefined) return;
      else await this.grown.next(signal);
    }
  }

  /** Resolves once the program has written nothing for `ms`, counted from now, or has ended. */
  async idle(ms: number, signal: AbortSignal): Promise<void> {
    const since = performance.now();
    const left = (): number => Math.max(since, this.screen.meter.lastOutput) + ms - performance.now();
    while (!this.ended && left() > 0) await this.grown.next(signal, left());
  }

  /** Stores the screen as it stands after the events so far, and trims the journal to it. */
  checkpoint(): Promise<void> {
    const status = { ...clone(StatusSchema, this.facts), recordingFailure: "" };
    const stored = Promise.all([this.screen.run(capture), this.storing]).then(([screen]) =>
      this.store(screen, status),
    );
    this.storing = Promise.allSettled([stored, this.storing]).then(() => {});
    return stored;
  }

  /** Resolves once the checkpoints so far have been stored, or have failed. */
  checkpointed(): Promise<void> {
    return this.storing;
  }

  private async store(screen: CapturedScreen, status: Status): Promise<void> {
    await writeCheckpoint(this.journal.folder, screen, status);
    await this.journal.trim(screen.offset);
    this.update({ retainedFrom: BigInt(this.journal.start), storedBytes: BigInt(this.journal.bytes) });
  }
}

export function initialStatus(sessionId: string): Status {
  return create(StatusSchema, { sessionId, state: SessionState.STARTING });
}
