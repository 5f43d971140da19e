// Keeps the images that people give to an agent: in its session's folder, and so until it is removed.
import { createHash } from "node:crypto";
import { mkdir, readdir, rename, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { MAX_IMAGE_BYTES, MIB } from "../../proto/limits.js";
import { newId } from "../ids.js";

const MAX_SESSION_BYTES: number = 512 * MIB;
/** The formats that models read, by how their files start. Agents go by the extension. */
const FORMATS: Readonly<Record<string, RegExp>> = {
  png: /^\x89PNG\r\n/,
  jpg: /^\xff\xd8\xff/,
  gif: /^GIF8[79]a/,
  webp: /^RIFF.{4}WEBP/s,
};

/** Returns the file's path. The same image is saved once. */
export async function saveImage(sessionFolder: string, data: Uint8Array): Promise<string> {
  if (data.length > MAX_IMAGE_BYTES) {
    throw refusal(
      ErrorReason.LIMIT_EXCEEDED,
      `an image has at most ${MAX_IMAGE_BYTES / MIB} MiB; this has ${data.length} bytes`,
    );
  }
  const head = Buffer.from(data.subarray(0, 12)).toString("latin1");
  const extension = Object.keys(FORMATS).find((each) => FORMATS[each]?.test(head));
  if (!extension)
    throw refusal(ErrorReason.INVALID_REQUEST, "the file is not a PNG, JPEG, GIF or WebP image");

  const folder = join(sessionFolder, "images");
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const name = `${createHash("sha256").update(data).digest("hex").slice(0, 16)}.${extension}`;
  const path = join(folder, name);
  const saved = (await readdir(folder)).filter((each) => !each.startsWith("."));
  if (saved.includes(name)) return path;
  const sizes = await Promise.all(saved.map(async (each) => (await stat(join(folder, each))).size));
  if (sizes.reduce((sum, size) => sum + size, data.length) > MAX_SESSION_BYTES) {
    throw refusal(
      ErrorReason.LIMIT_EXCEEDED,
      `a session keeps at most ${MAX_SESSION_BYTES / MIB} MiB of images`,
    );
  }
  const unfinished = join(folder, `.${newId()}`);
  await writeFile(unfinished, data, { mode: 0o600 });
  await rename(unfinished, path);
  return path;
}
