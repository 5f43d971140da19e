// A checkpoint file is a CRC-32 (4 bytes, little-endian) and the troupe.host.v1.Checkpoint that it covers.
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { crc32 } from "node:zlib";
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { refusal } from "../../../proto/errors.js";
import { type Checkpoint, CheckpointSchema, type Status } from "../../../proto/gen/troupe/host/v1/host_pb.js";
import { ErrorReason } from "../../../proto/gen/troupe/v1/errors_pb.js";
import { fileAt, listFiles } from "./files.js";

const VERSION: number = 1;
const CRC_BYTES: number = 4;

export interface CapturedScreen {
  readonly offset: number;
  readonly state: Uint8Array;
  readonly history: Uint8Array[];
}

/** The file appears whole or not at all. */
export async function writeCheckpoint(folder: string, screen: CapturedScreen, status: Status): Promise<void> {
  const checkpoint = create(CheckpointSchema, {
    ...screen,
    offset: BigInt(screen.offset),
    status,
    version: VERSION,
  });
  const body = toBinary(CheckpointSchema, checkpoint);
  const crc = Buffer.alloc(CRC_BYTES);
  crc.writeUInt32LE(crc32(body));
  const path = fileAt(folder, screen.offset, "checkpoint");
  const part = `${path}.part`;
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeFile(part, [crc, body], { mode: 0o600 });
    await rename(part, path);
  } catch (error) {
    await rm(part, { force: true });
    throw error;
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
