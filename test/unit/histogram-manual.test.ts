import { create } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { expect, test } from "vitest";
import { countSequences } from "../../daemon/rpc/count-sequences.js";
import { EventSchema } from "../../proto/gen/troupe/v1/event_pb.js";
import { CASTS, readCast } from "../support/casts.js";
import { manualTable } from "../support/terminal-manual.js";

async function* journalOf(name: string) {
  let offset = 0n;
  for (const { ms, bytes } of readCast(name).output) {
    const nextOffset = offset + BigInt(bytes.length);
    const kind = { case: "output", value: bytes } as const;
    yield create(EventSchema, { offset, nextOffset, time: timestampFromMs(ms), kind });
    offset = nextOffset;
  }
}

test.each(CASTS)("start-up in the recording of %s is all that came before the first key", async (name) => {
  const { output, firstInputMs } = readCast(name);
  const before = Buffer.concat(output.filter(({ ms }) => ms < firstInputMs).map(({ bytes }) => bytes));
  expect((await countSequences(journalOf(name))).startupEndOffset).toBe(BigInt(before.length));
});

test("the manual's table is the histogram of the recordings", async () => {
  const columns = await Promise.all(
    CASTS.map(async (name) => (await countSequences(journalOf(name))).counts!),
  );
  const names = [...new Set(columns.flat().map((row) => row.name!))].sort();
  const table = [
    ["Sequence", ...CASTS],
    ...names.map((name) => [
      `\`${name}\``,
      ...columns.map((rows) => {
        const row = rows.find((candidate) => candidate.name === name);
        return row ? `${row.startup} + ${row.later}` : "";
      }),
    ]),
    ["Bytes", ...columns.map((rows) => `${rows.reduce((sum, row) => sum + Number(row.bytes), 0)}`)],
  ];
  expect(manualTable("Five tool-heavy turns")).toEqual(table);
});
