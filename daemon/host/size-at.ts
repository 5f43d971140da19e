import { create } from "@bufbuild/protobuf";
import { type Size, SizeSchema } from "../../proto/gen/troupe/v1/session_pb.js";
import { readCheckpoint } from "./journal/checkpoint.js";
import type { Recording } from "./recording.js";

/** Whether the size is known to have stood since `offset`. */
export function keptSizeSince({ status }: Recording, offset: number): boolean {
  return status.sizeSince > 0n && status.sizeSince <= offset;
}

/** The terminal's size at an offset, or where the retained events start if that is later. Reads a segment at most. */
export async function sizeAt(recording: Recording, offset: number): Promise<Size> {
  const { journal, status } = recording;
  // The first event gives the first size.
  const until = Math.min(Math.max(offset, journal.start, 1), journal.end);
  let { cols, rows } = status;
  if (!keptSizeSince(recording, until)) {
    const checkpoint = await readCheckpoint(journal.folder, (at) => at <= until);
    ({ cols, rows } = checkpoint?.status ?? status);
    for await (const entry of recording.follow(Number(checkpoint?.offset ?? 0), until))
      if (entry.kind.case === "resize" && entry.offset < until) ({ cols, rows } = entry.kind.value);
  }
  return create(SizeSchema, { cols, rows });
}
