import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { countSequences } from "../../daemon/rpc/count-sequences.js";
import { createHistogram, MAX_NAMED_ROWS } from "../../daemon/terminal/histogram.js";
import { EventSchema, MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";
import { bytesOf, chunked, chunkSizes, unrulyOutput } from "../support/output-bytes.js";

function countsOf(chunks: Uint8Array[]) {
  const histogram = createHistogram();
  for (const chunk of chunks) histogram.push(chunk, false);
  return histogram.counts();
}
const totalBytes = (rows: { bytes?: bigint }[]) => rows.reduce((sum, row) => sum + Number(row.bytes), 0);

test.each([
  ["\x1b[3;4H", "CSI H"],
  ["\x1b[?1049h", "CSI ? 1049 h"],
  ["\x1b[2J", "CSI 2 J"],
  ["\x1b[2 q", "CSI SP q"],
  ["\x1b[?2026$p", "CSI ? $ p"],
  ["\x1b[1?m", "CSI malformed"],
  ["\x1b7", "ESC 7"],
  ["\x1b(B", "ESC ( B"],
  ["\x1b]0;title\x1b\\", "OSC 0"],
  ["\x1bP+q544e\x1b\\", "DCS + q"],
  ["漢 and more", "text"],
  ["\n", "LF"],
  ["\x1b[38;5", "unfinished"],
])("%j is one %s", (output, name) => {
  const bytes = bytesOf(output);
  expect(countsOf([bytes])).toEqual([{ name, startup: 0n, later: 1n, bytes: BigInt(bytes.length) }]);
});

test("counts each byte once, the same however the stream is cut", () => {
  fc.assert(
    fc.property(unrulyOutput, chunkSizes, (bytes, sizes) => {
      expect(totalBytes(countsOf([bytes]))).toBe(bytes.length);
      expect(countsOf(chunked(bytes, sizes))).toEqual(countsOf([bytes]));
    }),
    { seed: 6, numRuns: 2000 },
  );
});

test("has a bounded number of rows", () => {
  const bytes = bytesOf(Array.from({ length: 2000 }, (_, mode) => `\x1b[?${mode}h`).join(""));
  const rows = countsOf([bytes]);
  expect(rows).toHaveLength(MAX_NAMED_ROWS + 1);
  expect(rows[0]).toMatchObject({ name: "other", later: 1500n });
  expect(totalBytes(rows)).toBe(bytes.length);
});

describe("start-up", () => {
  type Step = [ms: number, what: string | MessageInitShape<typeof EventSchema>["kind"]];
  async function* journal(steps: Step[]) {
    let offset = 0n;
    for (const [ms, what] of steps) {
      const kind = typeof what === "string" ? { case: "output" as const, value: bytesOf(what) } : what;
      const nextOffset =
        offset + BigInt(typeof what === "string" ? what.length : what?.case === "gap" ? 50 : 1);
      yield create(EventSchema, { offset, nextOffset, time: timestampFromMs(ms), kind });
      offset = nextOffset;
    }
  }
  const command = { case: "mark", value: { kind: MarkKind.OUTPUT } } as const;
  const restless = Array.from({ length: 30 }, (_, i): Step => [i * 500, "a\n"]);

  // biome-ignore format: one journal a line
  test.each<[string, Step[], bigint, bigint, bigint]>([
    ["ends at a pause", [[0, "a\n"], [999, "\n"], [1999, "\n"], [2000, "\n"]], 3n, 2n, 2n],
    ["outlasts a pause before any text", [[0, "\n"], [3000, "a\n"], [4000, "\n"]], 3n, 2n, 1n],
    ["ends at a shell's first command", [[0, "$\n"], [1, command], [2, "\n"]], 2n, 1n, 1n],
    ["ends after ten seconds", restless, 40n, 20n, 10n],
  ])("%s", async (_name, steps, startupEndOffset, startup, later) => {
    const result = await countSequences(journal(steps));
    expect(result).toMatchObject({ startupEndOffset, dropped: 0n });
    expect(result.counts?.find((row) => row.name === "LF")).toMatchObject({ startup, later });
  });

  test("is not found in what follows a gap", async () => {
    const gap: Step = [0, { case: "gap", value: {} }];
    expect(await countSequences(journal([gap, [0, "\n"]]))).toEqual({
      counts: [{ name: "LF", startup: 0n, later: 1n, bytes: 1n }],
      startupEndOffset: 0n,
      dropped: 50n,
    });
  });
});
