// The version and the checksum around each piece of a snapshot.

import { create, type DescMessage, fromBinary, type MessageShape, toBinary } from "@bufbuild/protobuf";
import { EnvelopeSchema } from "../../proto/gen/troupe/screen/v1/screen_pb.js";

const VERSION: number = 1;

/** A snapshot cannot be restored. */
export class SnapshotError extends Error {
  override readonly name: string = "SnapshotError";
}

export function damaged(cause: string): SnapshotError {
  return new SnapshotError(`The screen snapshot is damaged: ${cause}.`);
}

function checksum(bytes: Uint8Array): number {
  let hash = 0x811c9dc5 | 0;
  for (let i = 0; i < bytes.length; i++) hash = Math.imul(hash ^ (bytes[i] as number), 0x01000193);
  return hash >>> 0;
}

export function seal(body: Uint8Array): Uint8Array {
  return toBinary(
    EnvelopeSchema,
    create(EnvelopeSchema, { version: VERSION, checksum: checksum(body), body }),
  );
}

function decode<Desc extends DescMessage>(schema: Desc, bytes: Uint8Array): MessageShape<Desc> {
  try {
    return fromBinary(schema, bytes, { readUnknownFields: false });
  } catch {
    throw damaged("it cannot be decoded");
  }
}

export function unseal<Desc extends DescMessage>(schema: Desc, bytes: Uint8Array): MessageShape<Desc> {
  const envelope = decode(EnvelopeSchema, bytes);
  if (envelope.version > VERSION) {
    throw new SnapshotError(
      `The screen snapshot has format ${envelope.version}, and this Troupe reads up to ${VERSION}. Use a later release.`,
    );
  }
  if (envelope.version === 0) throw damaged("it has no version");
  if (envelope.checksum !== checksum(envelope.body)) throw damaged("its checksum is wrong");
  return decode(schema, envelope.body);
}
