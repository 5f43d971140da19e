import { statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import { create } from "@bufbuild/protobuf";
import type { Entry } from "../../../proto/events.js";
import { type Event, GapSchema } from "../../../proto/gen/troupe/v1/event_pb.js";
import { KIB, MIB } from "../../../proto/limits.js";
import { fileAt, listFiles, makeFolder } from "./files.js";
import { entryAt } from "./record.js";
import { Segment } from "./segment.js";

/** Each segment costs a checkpoint; rebuilding a lost session's screen costs up to one segment's parse. */
const MAX_SEGMENT_BYTES: number = 32 * MIB;
/** Under a flood the program waits for that checkpoint, and most of such a segment can be skimmed. */
const MAX_FLOODED_SEGMENT_BYTES: number = 64 * MIB;
/** So that trimming one segment drops a small part of what is kept. */
const MIN_SEGMENTS: number = 8;
/** Followers that keep up are served from memory, which also shows a live screen while the disk is full. */
const RECENT_BYTES: number = 16 * KIB;
const RECENT_ENTRIES: number = 32;

export interface JournalWriting {
  /** How much the session's files may take. */
  readonly limitBytes: number;
  /** A segment starts at the journal's end. It is trimmed to only once it has a checkpoint. */
  onSegment?(): void;
  /** An event could not be written. Readers get a gap for it. */
  onFailure(error: unknown): void;
}

/** A session's events in order, in segment files. One offset addresses them all. */
export class Journal {
  /** Where the next event will start. */
  end: number = 0;
  private readonly recent: Entry[] = [];
  /** Whether the last segment holds part of a flood. */
  private flooded: boolean = false;

  private constructor(
    readonly folder: string,
    private readonly segments: Segment[],
    private writing?: JournalWriting,
  ) {}

  static create(folder: string, writing: JournalWriting): Journal {
    return new Journal(folder, [], writing);
  }

  /** Opens what is on disk, and leaves it as it is: what is appended stays in memory. */
  static async open(folder: string): Promise<Journal> {
    const segments = listFiles(folder, "journal").map((start) =>
      Segment.open(fileAt(folder, start, "journal"), start),
    );
    const last = segments.at(-1);
    while (last?.indexMore()) await setImmediate();
    const journal = new Journal(folder, segments);
    journal.end = last?.end ?? 0;
    return journal;
  }

  /** Where the oldest segment starts. */
  get start(): number {
    return this.segments[0]?.start ?? 0;
  }

  /** The entry that was appended last. */
  get last(): Entry | undefined {
    return this.recent.at(-1);
  }

  /** The size of its segments. */
  get bytes(): number {
    return this.segments.reduce((sum, segment) => sum + segment.bytes, 0);
  }

  /** The event is on disk when this returns, unless writing fails. */
  append(kind: Event["kind"], time: number, offset: number = this.end): Entry {
    const entry = entryAt(offset, time, kind);
    this.write(entry);
    this.remember(entry);
    return entry;
  }

  /** Appends output. `announce` is called once it can be read, just before it is written, so an echo waits for no disk. */
  appendOutput(value: Uint8Array, announce: () => void): Entry {
    const entry = entryAt(this.end, Date.now(), { case: "output", value });
    this.remember(entry);
    try {
      announce();
    } finally {
      this.write(entry);
    }
    return entry;
  }

  /** Appends a flood's output, whose memory will be used again, so followers read it from the disk. */
  appendFlood(value: Uint8Array): Entry {
    const entry = entryAt(this.end, Date.now(), { case: "output", value });
    this.end = entry.next;
    this.flooded = true;
    if (this.write(entry)) this.recent.length = 0;
    else this.remember({ ...entry, kind: { case: "output", value: Buffer.from(value) } });
    return entry;
  }

  /**
   * The next few entries, the first starting exactly at `offset`, with gaps where
   * events are not retained. Output within `mergeMs` is joined. None means that the
   * end is reached, or, before the end, that the caller should yield and ask again.
   */
  read(offset: number, mergeMs: number): Entry[] {
    if (offset >= this.end) return [];
    const inMemory = this.recent[0]?.offset ?? this.end;
    if (offset >= inMemory) return join(this.recent, offset, mergeMs);
    const first = this.segments.findLastIndex(({ start }) => start <= offset);
    for (const segment of this.segments.slice(Math.max(first, 0))) {
      if (segment.indexMore()) return [];
      const entries = segment.read(offset);
      if (entries.length > 0) return join(entries, offset, mergeMs);
    }
    return [gap(offset, inMemory)];
  }

  /** Deletes the oldest segments before `checkpointed` until the next segment fits in the limit. */
  async trim(checkpointed: number): Promise<void> {
    if (!this.writing || this.segments.length < 2) return;
    const checkpointOf = ({ start }: Segment): string => fileAt(this.folder, start, "checkpoint");
    const sizeOf = (segment: Segment): number =>
      segment.bytes + (statSync(checkpointOf(segment), { throwIfNoEntry: false })?.size ?? 0);
    const room = this.writing.limitBytes - 2 * segmentBytes(this.writing, true);
    let total = this.segments.slice(0, -1).reduce((sum, segment) => sum + sizeOf(segment), 0);
    const doomed: Segment[] = [];
    while (total > room && (this.segments[1]?.start ?? Number.POSITIVE_INFINITY) <= checkpointed) {
      const oldest = this.segments.shift() as Segment;
      total -= sizeOf(oldest);
      doomed.push(oldest);
    }
    if (doomed.length === 0) return;
    // Not all checkpoints lie at a segment's start: one is taken whenever writing recovers.
    const stale = listFiles(this.folder, "checkpoint").filter((offset) => offset < this.start);
    const paths = [
      ...doomed.map(({ path }) => path),
      ...stale.map((offset) => fileAt(this.folder, offset, "checkpoint")),
    ];
    await Promise.all(paths.map((path) => rm(path, { force: true })));
  }

  /** Stops writing. Idempotent. */
  close(): void {
    this.writing = undefined;
    this.segments.at(-1)?.close();
  }

  private remember(entry: Entry): void {
    const { recent } = this;
    this.end = entry.next;
    recent.push(entry);
    while (recent.length > RECENT_ENTRIES || entry.offset - (recent[0] as Entry).offset > RECENT_BYTES) {
      recent.shift();
    }
  }

  /** Returns whether the entry is on disk. */
  private write(entry: Entry): boolean {
    const { writing } = this;
    if (!writing) return false;
    try {
      let segment = this.segments.at(-1);
      if (!segment || segment.bytes >= segmentBytes(writing, this.flooded)) {
        makeFolder(this.folder);
        const previous = segment;
        segment = Segment.create(fileAt(this.folder, entry.offset, "journal"), entry.offset);
        previous?.close();
        this.segments.push(segment);
        this.flooded = false;
        if (entry.offset > 0) writing.onSegment?.();
      }
      segment.append(entry);
      return true;
    } catch (error) {
      writing.onFailure(error);
      return false;
    }
  }
}

function segmentBytes({ limitBytes }: JournalWriting, flooded: boolean): number {
  return Math.min(flooded ? MAX_FLOODED_SEGMENT_BYTES : MAX_SEGMENT_BYTES, limitBytes / MIN_SEGMENTS);
}

function gap(offset: number, next: number): Entry {
  return { offset, next, time: 0, kind: { case: "gap", value: create(GapSchema) } };
}

/** Makes `entries` start at `from` and follow one another exactly, and joins runs of output. */
function join(entries: readonly Entry[], from: number, mergeMs: number): Entry[] {
  const joined: Entry[] = [];
  let offset = from;
  let run: Uint8Array[] = [];
  let runTime = 0;
  const endRun = (): void => {
    if (run.length === 0) return;
    const value = run.length === 1 ? (run[0] as Uint8Array) : Buffer.concat(run);
    joined.push(entryAt(offset - value.length, runTime, { case: "output", value }));
    run = [];
  };
  for (const entry of entries) {
    if (entry.next <= offset) continue;
    if (entry.offset > offset || entry.kind.case !== "output" || entry.time - runTime > mergeMs) endRun();
    if (entry.offset > offset) joined.push(gap(offset, entry.offset));
    if (entry.kind.case === "output") {
      if (run.length === 0) runTime = entry.time;
      run.push(entry.kind.value.subarray(Math.max(0, offset - entry.offset)));
    } else {
      joined.push(entry);
    }
    offset = entry.next;
  }
  endRun();
  return joined;
}
