import headless from "@xterm/headless";
import fc from "fast-check";
import { expect, test } from "vitest";
import { bodyOf, createSplitter, MAX_BODY_BYTES } from "../../daemon/terminal/sequences.js";
import { bytesOf, chunked, chunkSizes, joined, unrulyOutput } from "../support/output-bytes.js";

/** Characters, controls and dispatched sequences in order, and all the bytes that were reported. */
function split(chunks: Uint8Array[]) {
  const events: string[] = [];
  const pieces: Uint8Array[] = [];
  const splitter = createSplitter({
    text(bytes, start, end) {
      pieces.push(bytes.slice(start, end));
      events.push(...Buffer.from(pieces.at(-1)!).toString());
    },
    control(code, bytes, start, end) {
      pieces.push(bytes.slice(start, end));
      events.push(`control ${code}`);
    },
    part: (_sequence, bytes, start, end) => pieces.push(bytes.slice(start, end)),
    end: (sequence, ending) => events.push(`${sequence.type} ${ending} ${bodyOf(sequence)}`),
  });
  for (const chunk of chunks) splitter.push(chunk);
  return { events, bytes: joined([...pieces, splitter.undecided()]) };
}

test("reports every byte once and in order, the same however the stream is cut", () => {
  fc.assert(
    fc.property(unrulyOutput, chunkSizes, (bytes, sizes) => {
      const whole = split([bytes]);
      expect(whole.bytes).toEqual(bytes);
      expect(split(chunked(bytes, sizes))).toEqual(whole);
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test("prints, executes and dispatches what xterm.js's parser does", () => {
  const input = (new headless.Terminal({ logLevel: "off" }) as any)._core._inputHandler;
  const parser = input._parser;
  let seen: string[] = [];
  const final = (id: number) => String.fromCharCode(id & 0xff);
  // CAN and SUB only abort, and the parser does not execute them where they end a string.
  const aborts = (code: number) => code === 0x18 || code === 0x1a;
  parser._executeHandlers = parser._csiHandlers = parser._escHandlers = parser._oscParser._handlers = {};
  parser.setPrintHandler((data: Uint32Array, start: number, end: number) =>
    seen.push(...String.fromCodePoint(...data.subarray(start, end))),
  );
  parser.setExecuteHandlerFallback((code: number) => aborts(code) || seen.push(`control ${code}`));
  parser.setCsiHandlerFallback((id: number) => seen.push(`CSI ${final(id)}`));
  parser.setEscHandlerFallback((id: number) => final(id) === "\\" || seen.push(`ESC ${final(id)}`));
  parser._oscParser.end = (success: boolean) => void (success && seen.push("OSC"));

  const asParserSees = (event: string) => {
    if (!event.includes(" ") || event === " ") return [event];
    if (/^control (?!(-1|24|26|127|156)$)/.test(event)) return [event];
    if (/^CSI complete [<-?]?[0-;]*[ -/]*[@-~]$/.test(event)) return [`CSI ${event.at(-1)}`];
    if (/^ESC complete .*[^\\]$/.test(event)) return [`ESC ${event.at(-1)}`];
    return /^OSC (complete|implied)/.test(event) ? ["OSC"] : [];
  };
  fc.assert(
    fc.property(unrulyOutput, (output) => {
      // The letter shows which state the output left, and CAN returns both sides to the start.
      const bytes = joined([output, bytesOf("z\x18")]);
      seen = [];
      input.parse(bytes);
      expect(split([bytes]).events.flatMap(asParserSees)).toEqual(seen);
    }),
    { seed: 2, numRuns: 10_000 },
  );
});

test.each([
  ["\x1b[1\n2m", ["control 10", "CSI complete 12m"]],
  ["\x1b[1\x18m", ["CSI aborted 1", "control 24", "m"]],
  ["\x1b]0;é\x1b\\x", ["OSC complete 0;é", "x"]],
  ["\x1b]0;t\x1b7", ["OSC implied 0;t", "ESC complete 7"]],
  ["\x1bP$qm\x07\x9c", ["DCS complete $qm"]],
  ["\x9b2J", ["CSI complete 2J"]],
])("splits %j", (output, events) => {
  expect(split([bytesOf(output)]).events).toEqual(events);
});

test.each(["\x1b]", "\x1bPq", "\x1b["])("keeps only the start of an endless %j", (introducer) => {
  let kept = 0;
  let reported = 0;
  const splitter = createSplitter({
    text: () => expect.unreachable(),
    control: () => expect.unreachable(),
    end: () => expect.unreachable(),
    part(sequence, _bytes, start, end) {
      kept = sequence.length;
      reported += end - start;
    },
  });
  splitter.push(bytesOf(introducer));
  for (let i = 0; i < 10; i++) splitter.push(bytesOf("1".repeat(100_000)));
  expect([kept, reported]).toEqual([MAX_BODY_BYTES, 1_000_000 + introducer.length]);
});
