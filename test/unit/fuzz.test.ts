import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import fc from "fast-check";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { Activity } from "../../daemon/host/activity.js";
import { Journal } from "../../daemon/host/journal/journal.js";
import { screenText } from "../../daemon/host/read-screen.js";
import { initialStatus, Recording } from "../../daemon/host/recording.js";
import { reopen } from "../../daemon/host/reopen.js";
import { Screen } from "../../daemon/host/screen.js";
import { InputTracker, MAX_LINE_BYTES } from "../../daemon/terminal/input-tracker.js";
import { createMarkScanner } from "../../daemon/terminal/marks.js";
import { MarkKind, MarkSchema } from "../../proto/gen/troupe/v1/event_pb.js";
import { ReadScreenRequestSchema } from "../../proto/gen/troupe/v1/screen_pb.js";
import { ExitSchema, SessionState, SizeSchema } from "../../proto/gen/troupe/v1/session_pb.js";
import { cutAt } from "../support/cut-at.js";

const root = mkdtempSync(join(tmpdir(), "troupe-fuzz-"));
afterAll(() => rmSync(root, { recursive: true }));

const fail = expect.unreachable as never;
const cuts = fc.array(fc.nat(), { maxLength: 20 });

/** Any bytes, among pieces of a format. */
const soup = (...pieces: string[]) =>
  fc
    .array(
      fc.oneof(
        fc.uint8Array({ maxLength: 4 }),
        fc.constantFrom(...pieces).map((text) => Buffer.from(text)),
      ),
      { maxLength: 60, size: "max" },
    )
    .map((parts) => Buffer.concat(parts));

test("the mark scanner reads broken reports alike however they are cut, and adds no output", () => {
  const token = "\x1b]7770;\x1fsecret;";
  const pieces = [..."pcohrfa\x07"].map((letter) => token + letter);
  function scan(chunks: Uint8Array[]) {
    const scanner = createMarkScanner("secret");
    const found = [...chunks.flatMap((chunk) => scanner.push(chunk)), scanner.flush()];
    return {
      output: Buffer.concat(found.filter((piece) => piece instanceof Uint8Array)),
      marks: found.filter((piece) => !(piece instanceof Uint8Array)),
    };
  }
  fc.assert(
    fc.property(
      soup(...pieces, `${token}\x07`, token, token.slice(0, 9), "12", " 1  ls\n", "taking"),
      cuts,
      (bytes, at) => {
        const whole = scan([bytes]);
        expect(scan(cutAt(bytes, at))).toEqual(whole);
        expect(whole.output.length).toBeLessThanOrEqual(bytes.length);
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});

test.each([false, true])(
  "after any bytes, Ctrl+C outside a paste gives the tracker a known line (agent: %s)",
  (agent) => {
    const keys = [
      "\x1b",
      "\x1b[",
      "\x1bO",
      "\x1b[M",
      "\x1b[200~",
      "\x1b[201~",
      ..."\r\x7f\x15\x16\x17 ;é🌵\u0301",
    ];
    fc.assert(
      fc.property(soup(...keys, "x".repeat(MAX_LINE_BYTES - 2)), cuts, (bytes, at) => {
        const tracker = new InputTracker({ agent });
        for (const chunk of cutAt(bytes, at))
          for (const line of tracker.process(chunk)) expect([0x0a, 0x0d]).toContain(chunk[line.at]);
        // The first three complete any sequence that is open.
        const lines = tracker.process(Buffer.from("\x03\x03\x03\x1b[201~\x03clear\r"));
        expect(lines.map(({ command }) => command)).toEqual(["clear"]);
      }),
      { seed: 2, numRuns: 200 },
    );
  },
);

/** An ended session of 40 commands, in several segments with a checkpoint for each. */
async function record(folder: string) {
  const size = create(SizeSchema, { cols: 20, rows: 5 });
  const journal = Journal.create(folder, { limitBytes: 8 * 1500, onFailure: fail });
  const activity = Activity.create(folder, fail);
  const screen = new Screen(size, undefined, { parsed() {}, congested() {}, failed: fail });
  const recording = new Recording(journal, activity, screen, initialStatus("a"), () => {});
  recording.append({ case: "resize", value: size });
  for (let line = 0; line < 40; line++) {
    recording.append({ case: "mark", value: create(MarkSchema, { kind: MarkKind.OUTPUT, command: "c" }) });
    recording.append({ case: "output", value: Buffer.from(`line ${line}\r\n`) });
    if (line % 15 === 14) await recording.checkpoint();
  }
  recording.append({ case: "state", value: SessionState.EXITED });
  recording.append({ case: "exit", value: create(ExitSchema, { status: { case: "code", value: 3 } }) });
  await recording.checkpoint();
  for (const each of [journal, activity, screen]) await each.close();
}

test("a recording opens whatever befell its files, ends, and shows only what was written", async () => {
  // Times are stored, so a seed gives the same damaged files only with a fixed clock.
  vi.useFakeTimers({ toFake: ["Date"], now: 1_700_000_000_123 });
  onTestFinished(() => void vi.useRealTimers());
  const intact = join(root, "intact");
  await record(intact);
  const names = readdirSync(intact, { recursive: true, encoding: "utf8" })
    .filter((name) => name.includes("."))
    .sort();
  expect(names.filter((name) => name.endsWith(".checkpoint"))).toHaveLength(3);
  const harm = fc.record({
    name: fc.constantFrom(...names),
    // The first eight bytes of a segment hold its version.
    at: fc.nat(3000).map((at) => at + 8),
    drop: fc.constantFrom(0, 1, 30, Number.POSITIVE_INFINITY),
    insert: fc.uint8Array({ maxLength: 8 }),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(harm, { maxLength: 6 }), async (harms) => {
      const folder = mkdtempSync(join(root, "r"));
      cpSync(intact, folder, { recursive: true });
      for (const { name, at, drop, insert } of harms) {
        const bytes = readFileSync(join(folder, name));
        const cut = 8 + (at % (bytes.length - 7));
        writeFileSync(
          join(folder, name),
          Buffer.concat([bytes.subarray(0, cut), insert, bytes.subarray(cut + drop)]),
        );
      }
      const recording = await reopen("a", folder, { info: fail, warn: fail, error: fail });
      let offset = 0;
      for await (const entry of recording.follow(0, undefined)) {
        expect(entry.offset).toBe(offset);
        offset = entry.next;
      }
      const { lines } = await screenText(recording.screen, create(ReadScreenRequestSchema, { history: {} }));
      await recording.screen.close();
      const numbers = lines.filter(Boolean).map((line) => Number(/^line (\d+)$/.exec(line)?.[1]));
      expect(numbers.every((number, index) => number > (numbers[index - 1] ?? -1))).toBe(true);
      // Either the journal or the last checkpoint is enough.
      if (["journal", "checkpoint"].some((kind) => harms.every(({ name }) => !name.endsWith(kind))))
        expect([numbers.length, recording.status.exit?.status.value]).toEqual([40, 3]);
      expect(recording.ended).toBe(true);
      expect((await recording.activity.read(0)).events.length).toBeLessThanOrEqual(40);
    }),
    { seed: 3, numRuns: 100 },
  );
});
