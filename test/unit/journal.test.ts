import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { create, equals, toBinary } from "@bufbuild/protobuf";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { readCheckpoint, writeCheckpoint } from "../../daemon/host/journal/checkpoint.js";
import { fileAt } from "../../daemon/host/journal/files.js";
import { Journal } from "../../daemon/host/journal/journal.js";
import type { Entry } from "../../proto/events.js";
import { CheckpointSchema, StatusSchema } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { SizeSchema } from "../../proto/gen/troupe/v1/session_pb.js";

const root = mkdtempSync(join(tmpdir(), "troupe-journal-"));
afterAll(() => rmSync(root, { recursive: true }));

/** Output of these lengths, with a resize for each 0. */
const lengths = fc.array(fc.oneof(fc.nat(40), fc.nat(40), fc.nat(20_000), fc.constant(300_000)), {
  minLength: 1,
  maxLength: 50,
});

/** Writes a journal of small segments. `model` has each offset's byte, or 256 for a resize. */
function write(sizes: number[]) {
  const folder = mkdtempSync(join(root, "j"));
  const journal = Journal.create(folder, {
    limitBytes: 8 * 100_000,
    onSegment() {},
    onFailure: expect.unreachable as never,
  });
  const model = new Int16Array(sizes.reduce((sum, size) => sum + (size || 1), 0)).fill(256);
  for (const [time, size] of sizes.entries()) {
    const start = journal.end;
    const value = Uint8Array.from({ length: size }, (_, index) => (start + index) % 255);
    model.set(value, start);
    journal.append(
      size ? { case: "output", value } : { case: "resize", value: create(SizeSchema, { cols: 9 }) },
      time + 1,
    );
  }
  journal.close();
  return { folder, journal, model };
}

/** What a reader gets for each offset from `from`, with -1 for a gap. */
function read(journal: Journal, from: number, mergeMs = 0) {
  const seen = new Int16Array(journal.end - from);
  for (let offset = from; offset < journal.end; ) {
    for (const entry of journal.read(offset, mergeMs) as Entry[]) {
      expect(entry.offset).toBe(offset);
      if (entry.kind.case === "output") seen.set(entry.kind.value, offset - from);
      else seen.fill(entry.kind.case === "gap" ? -1 : 256, offset - from, entry.next - from);
      offset = entry.next;
    }
  }
  return seen;
}

const same = (a: Int16Array, b: Int16Array) =>
  Buffer.from(a.slice().buffer).equals(Buffer.from(b.slice().buffer));
const files = (folder: string) =>
  readdirSync(folder)
    .sort()
    .map((name) => join(folder, name));

test("a reader gets exactly what was written from any offset, live and reopened", async () => {
  await fc.assert(
    fc.asyncProperty(lengths, fc.nat(), fc.nat(5), async (sizes, at, mergeMs) => {
      const { folder, journal, model } = write(sizes);
      const from = at % model.length;
      for (const each of [journal, await Journal.open(folder)])
        expect(same(read(each, from, mergeMs), model.subarray(from))).toBe(true);
    }),
    { seed: 1, numRuns: 25 },
  );
});

test("damage or a torn tail costs only the records that it touches, and is never read as output", async () => {
  await fc.assert(
    fc.asyncProperty(lengths, fc.nat(), fc.nat(), fc.boolean(), async (sizes, which, at, tear) => {
      const { folder, model } = write(sizes);
      const path = files(folder).at(tear ? -1 : which % files(folder).length)!;
      const bytes = readFileSync(path);
      const position = 8 + (at % (bytes.length - 8));
      bytes[position]! ^= 0x55;
      const damaged = tear ? bytes.subarray(0, position) : bytes;
      writeFileSync(path, damaged);

      const seen = read(await Journal.open(folder), 0);
      expect(seen.every((value, offset) => value === -1 || value === model[offset])).toBe(true);
      const missing = model.length - seen.filter((value) => value >= 0).length;
      expect(missing).toBeGreaterThan(0);
      expect(missing).toBeLessThanOrEqual(Math.max(1, ...sizes) + (tear ? bytes.length - position : 0));
      expect(readFileSync(path).equals(damaged)).toBe(true);
    }),
    { seed: 2, numRuns: 25 },
  );
});

test("any bytes at all can be opened as a segment", async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.constantFrom(0, 0, 1, 0xfe, 0xff, 0x3f), { maxLength: 300 }),
      async (bytes) => {
        const folder = mkdtempSync(join(root, "f"));
        writeFileSync(join(folder, "000000000000005.journal"), Buffer.from(bytes));
        expect([...read(await Journal.open(folder), 0)]).toEqual([-1, -1, -1, -1, -1]);
      },
    ),
    { seed: 3, numRuns: 200 },
  );
});

test("a segment of a newer format is refused", async () => {
  const { folder } = write([5]);
  writeFileSync(files(folder)[0]!, "TROUPEJ\x02");
  await expect(Journal.open(folder)).rejects.toThrow(/newer Troupe/);
});

test("a checkpoint of a newer format is refused", async () => {
  const folder = mkdtempSync(join(root, "c"));
  const body = toBinary(CheckpointSchema, create(CheckpointSchema, { version: 2 }));
  const crc = Buffer.alloc(4);
  crc.writeUInt32LE(crc32(body));
  writeFileSync(fileAt(folder, 1, "checkpoint"), Buffer.concat([crc, body]));
  await expect(readCheckpoint(folder)).rejects.toThrow(/newer Troupe. Upgrade/);
});

test("a checkpoint that is written in pieces is one message under one checksum", async () => {
  const folder = mkdtempSync(join(root, "c"));
  const history = [Uint8Array.of(1, 2), new Uint8Array(700_000).fill(3), Uint8Array.of(4)];
  const [state, status] = [Uint8Array.of(9), create(StatusSchema, { title: "last" })];
  await writeCheckpoint(folder, { offset: 7, state, history: history.values() }, status);
  const file = readFileSync(fileAt(folder, 7, "checkpoint"));
  expect(file.readUInt32LE()).toBe(crc32(file.subarray(4)));
  const whole = create(CheckpointSchema, { version: 1, offset: 7n, state, history, status });
  expect(equals(CheckpointSchema, (await readCheckpoint(folder))!, whole)).toBe(true);
});

test("a damaged checkpoint gives way to the one before it", async () => {
  const folder = mkdtempSync(join(root, "c"));
  for (const offset of [10, 20]) {
    await writeCheckpoint(
      folder,
      { offset, state: Uint8Array.of(offset), history: [] },
      create(StatusSchema),
    );
  }
  expect((await readCheckpoint(folder))?.offset).toBe(20n);
  const latest = files(folder)[1]!;
  for (const damage of [readFileSync(latest).subarray(0, -1), Buffer.alloc(0), Buffer.alloc(4)]) {
    writeFileSync(latest, damage);
    expect((await readCheckpoint(folder))?.offset).toBe(10n);
  }
});

test("trimming takes every checkpoint before the oldest segment, wherever it was taken", async () => {
  const folder = mkdtempSync(join(root, "t"));
  const journal = Journal.create(folder, { limitBytes: 8000, onFailure: expect.unreachable as never });
  for (let count = 0; count < 20; count++) journal.append({ case: "output", value: new Uint8Array(1000) }, 1);
  for (const offset of [500, 1000, 19_000])
    await writeCheckpoint(folder, { offset, state: Uint8Array.of(1), history: [] }, create(StatusSchema));
  await journal.trim(19_000);
  journal.close();
  expect(files(folder).filter((path) => path.endsWith(".checkpoint"))).toEqual([
    join(folder, "000000000019000.checkpoint"),
  ]);
});
