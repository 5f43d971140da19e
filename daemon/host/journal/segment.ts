import { closeSync, openSync, readSync, statSync, writeSync, writevSync } from "node:fs";
import { refusal } from "../../../proto/errors.js";
import type { Entry } from "../../../proto/events.js";
import { ErrorReason } from "../../../proto/gen/troupe/v1/errors_pb.js";
import { KIB } from "../../../proto/limits.js";
import { decodeRecords, encodeRecord, FILE_HEADER } from "./record.js";

/** One read of the file, and so about the most that one event carries. */
const BLOCK_BYTES: number = 256 * KIB;
/** A reader passes over at most about this much to reach its offset. */
const INDEX_SPACING_BYTES: number = 16 * KIB;

/** A record's offset, and where it lies in the file. */
interface Landmark {
  readonly offset: number;
  readonly position: number;
}

/** One file of a journal. */
export class Segment {
  private readonly index: Landmark[];
  /** How much of the file the index covers. */
  private indexed: number = FILE_HEADER.length;
  private fd: number | undefined;
  /** Where the last indexed record ends. */
  end: number;

  private constructor(
    readonly path: string,
    /** The offset that it starts at. */
    readonly start: number,
    /** The file's size. */
    public bytes: number,
  ) {
    this.index = [{ offset: start, position: FILE_HEADER.length }];
    this.end = start;
  }

  /** Starts a file to append to. */
  static create(path: string, start: number): Segment {
    const segment = new Segment(path, start, FILE_HEADER.length);
    segment.fd = openSync(path, "w", 0o600);
    return segment;
  }

  /** Opens a file to read. Call `indexMore` until it returns false before reading it. */
  static open(path: string, start: number): Segment {
    const header = readBlock(path, 0, FILE_HEADER.length);
    const version = FILE_HEADER.length - 1;
    if (
      header.subarray(0, version).equals(FILE_HEADER.subarray(0, version)) &&
      header.compare(FILE_HEADER) > 0
    ) {
      throw refusal(
        ErrorReason.UNREADABLE_STATE,
        `${path} was written by a newer Troupe. Upgrade to read it.`,
      );
    }
    return new Segment(path, start, statSync(path).size);
  }

  /** Throws if the record was not written whole. The next one then takes its place. */
  append(entry: Entry): void {
    const fd = this.fd as number;
    if (this.bytes === FILE_HEADER.length) writeSync(fd, FILE_HEADER, 0, FILE_HEADER.length, 0);
    const record = encodeRecord(entry);
    const length = record[0].length + record[1].length;
    if (writevSync(fd, record, this.bytes) < length) throw new Error("the disk is full");
    this.note(entry, this.bytes);
    this.bytes += length;
    this.indexed = this.bytes;
  }

  /** Indexes one more block of the file, and returns whether there was one. */
  indexMore(): boolean {
    if (this.indexed >= this.bytes) return false;
    const from = this.indexed;
    this.indexed = this.scan(from, (entry, position) => this.note(entry, position));
    return true;
  }

  /** The next few entries that end after `offset`. None if the file has no more. */
  read(offset: number): Entry[] {
    const entries: Entry[] = [];
    let position =
      this.index.findLast((landmark) => landmark.offset <= offset)?.position ?? FILE_HEADER.length;
    while (entries.length === 0 && position < this.bytes) {
      position = this.scan(position, (entry) => entry.next > offset && entries.push(entry));
    }
    return entries;
  }

  /** Stops appending. Idempotent. */
  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
  }

  private note(entry: Entry, position: number): void {
    const last = this.index.at(-1) as Landmark;
    if (position - last.position >= INDEX_SPACING_BYTES) this.index.push({ offset: entry.offset, position });
    this.end = entry.next;
  }

  /** Visits the records of one block, and returns where the next block starts. */
  private scan(from: number, visit: (entry: Entry, position: number) => unknown): number {
    for (let wanted = BLOCK_BYTES; ; ) {
      const length = Math.min(wanted, this.bytes - from);
      const block = readBlock(this.path, from, length);
      const remaining = block.length < length ? 0 : this.bytes - from - length;
      const { records, consumed, needed } = decodeRecords(block, remaining);
      for (const { entry, position } of records) visit(entry, from + position);
      if (remaining === 0) return this.bytes;
      if (consumed > 0) return from + consumed;
      wanted = needed;
    }
  }
}

/** A file that has been deleted reads as empty. */
function readBlock(path: string, position: number, length: number): Buffer {
  let fd: number | undefined;
  try {
    fd = openSync(path, "r");
    const block = Buffer.allocUnsafe(length);
    return block.subarray(0, readSync(fd, block, 0, length, position));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return Buffer.alloc(0);
    throw error;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
