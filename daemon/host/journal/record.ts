// A segment file is FILE_HEADER and then records, each of them, little-endian:
//
//   0xFE | CRC-32 of the rest (4) | type (1) | payload length (4) | offset (6) | Unix time in ms (6) | payload
//
// The payload of type 0 is output, and that of type 1 a troupe.v1.Event with only its kind set.
import { crc32 } from "node:zlib";
import { fromBinary } from "@bufbuild/protobuf";
import type { Entry } from "../../../proto/events.js";
import { type Event, EventSchema } from "../../../proto/gen/troupe/v1/event_pb.js";
import { MIB } from "../../../proto/limits.js";
import { encodeMessage } from "../../../proto/messages.js";

/** The last byte is the format's version. */
export const FILE_HEADER: Buffer = Buffer.from("TROUPEJ\x01", "latin1");

/** Never part of UTF-8, so after damage the next record is found quickly. */
const MAGIC: number = 0xfe;
const HEADER_BYTES: number = 22;
const OUTPUT: number = 0;
const OTHER: number = 1;
/** Above the largest read from a terminal, and the largest mark. */
const MAX_PAYLOAD_BYTES: number = 4 * MIB;

export function entryAt(offset: number, time: number, kind: Event["kind"]): Entry {
  return { offset, next: offset + (kind.case === "output" ? kind.value.length : 1), time, kind };
}

/** A record's header and payload. */
export function encodeRecord({ offset, time, kind }: Entry): [Uint8Array, Uint8Array] {
  const payload = kind.case === "output" ? kind.value : encodeMessage(EventSchema, { kind });
  const header = Buffer.allocUnsafe(HEADER_BYTES);
  header[0] = MAGIC;
  header[5] = kind.case === "output" ? OUTPUT : OTHER;
  header.writeUInt32LE(payload.length, 6);
  header.writeUIntLE(offset, 10, 6);
  header.writeUIntLE(time, 16, 6);
  header.writeUInt32LE(crc32(payload, crc32(header.subarray(5))), 1);
  return [header, payload];
}

export interface Decoded {
  /** The intact records, each with its position in the block. */
  readonly records: { readonly entry: Entry; readonly position: number }[];
  /** Where decoding goes on. */
  readonly consumed: number;
  /** How many bytes from there the next record takes at least. */
  readonly needed: number;
}

/** Decodes the records in `block`, passing over damage. `remaining` is how much of the file follows it. */
export function decodeRecords(block: Buffer, remaining: number): Decoded {
  const records: Decoded["records"] = [];
  let position = block.indexOf(MAGIC);
  while (position >= 0) {
    const length = position + HEADER_BYTES <= block.length ? block.readUInt32LE(position + 6) : 0;
    const end = position + HEADER_BYTES + length;
    const plausible = length <= MAX_PAYLOAD_BYTES && end <= block.length + remaining;
    if (plausible && end > block.length) return { records, consumed: position, needed: end - position };
    const entry = plausible ? decodeRecord(block.subarray(position, end)) : undefined;
    if (entry) records.push({ entry, position });
    position = block.indexOf(MAGIC, entry ? end : position + 1);
  }
  return { records, consumed: block.length, needed: 0 };
}

function decodeRecord(record: Buffer): Entry | undefined {
  if (record.readUInt32LE(1) !== crc32(record.subarray(5))) return undefined;
  const payload = record.subarray(HEADER_BYTES);
  const kind: Event["kind"] =
    record[5] === OUTPUT ? { case: "output", value: payload } : fromBinary(EventSchema, payload).kind;
  return entryAt(record.readUIntLE(10, 6), record.readUIntLE(16, 6), kind);
}
