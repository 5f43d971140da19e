// A checkpoint file is a CRC-32 (4 bytes, little-endian) and the troupe.host.v1.Checkpoint that it covers.
import { closeSync, openSync, writeFileSync, writeSync } from "node:fs";
import { mkdir, readFile, rename, rm } from "node:fs/promises";
import { crc32 } from "node:zlib";
import { fromBinary } from "@bufbuild/protobuf";
import { refusal } from "../../../proto/errors.js";
import { type Checkpoint, CheckpointSchema, type Status } from "../../../proto/gen/troupe/host/v1/host_pb.js";
import { ErrorReason } from "../../../proto/gen/troupe/v1/errors_pb.js";
import { encodeMessage } from "../../../proto/messages.js";
import { inTurns } from "../../turns.js";
import { fileAt, listFiles } from "./files.js";

const VERSION: number = 1;
const CRC_BYTES: number = 4;

export interface CapturedScreen {
  readonly offset: number;
  readonly state: Uint8Array;
  /** It can be read only once. */
  readonly history: Iterable<Uint8Array>;
}

/** The file appears whole or not at all. */
export async function writeCheckpoint(folder: string, screen: CapturedScreen, status: Status): Promise<void> {
  const path = fileAt(folder, screen.offset, "checkpoint");
  const part = `${path}.part`;
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await inTurns(writeChecked(part, pieces(screen, status)));
    await rename(part, path);
  } catch (error) {
    await rm(part, { force: true });
    throw error;
  }
}

/** Messages that follow each other read as one, so no step has to encode a whole history. */
function* pieces({ offset, state, history }: CapturedScreen, status: Status): Generator<Uint8Array, void> {
  yield encodeMessage(CheckpointSchema, { version: VERSION, offset: BigInt(offset), state, status });
  for (const part of history) yield encodeMessage(CheckpointSchema, { history: [part] });
}

/** A write that is awaited would wait for a slice of other work, and under a flood checkpoints would pile up. */
function* writeChecked(path: string, body: Iterable<Uint8Array>): Generator<void, void> {
  const head = Buffer.alloc(CRC_BYTES);
  const file = openSync(path, "w", 0o600);
  try {
    writeFileSync(file, head);
    for (const piece of body) {
      head.writeUInt32LE(crc32(piece, head.readUInt32LE()));
      writeFileSync(file, piece);
      yield;
    }
    writeSync(file, head, 0, CRC_BYTES, 0);
  } finally {
    closeSync(file);
  }
}

/** The latest checkpoint that is intact, among those at the wanted offsets. */
export async function readCheckpoint(
  folder: string,
  wanted: (offset: number) => boolean = () => true,
): Promise<Checkpoint | undefined> {
  for (const offset of listFiles(folder, "checkpoint").filter(wanted).reverse()) {
    const path = fileAt(folder, offset, "checkpoint");
    const file = await readFile(path).catch((error: NodeJS.ErrnoException) => {
      // It has just been trimmed.
      if (error.code === "ENOENT") return Buffer.alloc(0);
      throw error;
    });
    const body = file.subarray(CRC_BYTES);
    if (body.length === 0 || file.readUInt32LE() !== crc32(body)) continue;
    const checkpoint = fromBinary(CheckpointSchema, body);
    if (checkpoint.version <= VERSION) return checkpoint;
    throw refusal(ErrorReason.UNREADABLE_STATE, `${path} was written by a newer Troupe. Upgrade to read it.`);
  }
  return undefined;
}
