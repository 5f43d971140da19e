// Generated and recorded terminal output, for property tests.

import fc from "fast-check";
import type { AnyEmulator } from "../../daemon/terminal/emulator.js";
import { ClearScope, MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";

/** Raise it to search for longer than a test run should. */
export const RUNS = Number(process.env.TROUPE_PROPERTY_RUNS ?? 1);

const words = (text: string) => fc.constantFrom(...text.split(" "));
const count = fc.oneof(fc.constant(""), fc.nat(12).map(String), fc.nat(3).map(String));
const join = (...parts: (fc.Arbitrary<string> | string)[]) =>
  fc
    .tuple(...parts.map((part) => (typeof part === "string" ? fc.constant(part) : part)))
    .map((all) => all.join(""));

export const text = fc.oneof(
  fc.string({ maxLength: 30, size: "max" }),
  words("漢 漢字漢字漢 🚀 é e\u0301 \u0301 — … ─────── 🌵\u200d🚀 𐀀 £ aaaaaaaaaaaaa lqqk"),
);
export const sgr = join(
  "\x1b[",
  fc
    .array(
      words(
        "0 0 1 2 3 4 5 6 7 8 9 21 22 23 24 25 27 28 29 31 39 42 49 53 55 59 93 104 4:3 4:0 38;5;208 38;5;3 48;5;17 " +
          "38;2;1;2;3 48;2;250;0;9 58;5;9 58:2::9:8:7 38:5:77 38;7 38;5 11",
      ),
      { maxLength: 3 },
    )
    .map((codes) => codes.join(";")),
  "m",
);
const modes = "1 2 6 7 7 9 12 25 45 47 66 1000 1002 1003 1004 1006 1016 1047 1048 1049 1049 2004 2026 2031";
const terminator = fc.constantFrom("\x07", "\x1b\\");
const payloads =
  "0;both 1;icon 2;títle漢 4;3;#123456 4;3;? 10;rgb:1/2/3 11;#abcdef 11;? 12;#fff 104 104;3 110 111 " +
  "8;;http://a.test/é 8;id=x;http://b.test/;c 8;; 8;; 52;c;aGk= 52;c;? 1337;x 7501;? x";

const token = fc.oneof(
  { weight: 10, arbitrary: text },
  { weight: 5, arbitrary: words("\r\n \r\n \r\n\r\n\r\n \n \r \b \t \x07 \x0e \x0f \x18 \x7f \0 \x84 \x9b") },
  { weight: 4, arbitrary: sgr },
  { weight: 6, arbitrary: join("\x1b[", count, fc.constantFrom(..."@ABCDEFGIJKLMPSTXZ`abdegsu")) },
  { weight: 3, arbitrary: join("\x1b[", count, ";", count, words("H H f r")) },
  { weight: 3, arbitrary: join("\x1b[?", words(modes), words("h l")) },
  { weight: 2, arbitrary: join("\x1b", words("7 8 7 8 D E H M M = > n o (0 (B )0 *A +K #8 #6 \\ c")) },
  { weight: 2, arbitrary: join("\x1b]", words(payloads), terminator) },
  join(
    "\x1b[",
    words('4h 4l 20h 20l !p 1"q 0"q ?J ?1J ?2K 22t 23t 22;1t 23;2t 18t 14t c >c >q 6n ?6n ?u >4;2m'),
  ),
  join("\x1b[", count, fc.constantFrom(" q", " @", " A", "'}", "'~", "$p", "<m", `${";1".repeat(40)}m`)),
  join("\x1b", words("P$qm P$qr P1;2+q54 P0<x _G漢 ^x"), "\x1b\\"),
);

export const output = fc.oneof(
  { weight: 30, arbitrary: token.map((piece) => Buffer.from(piece)) },
  fc.uint8Array({ maxLength: 3 }).map((bytes) => Buffer.from(bytes)),
);

export const size = fc.record({
  cols: fc.integer({ min: 2, max: 24 }),
  rows: fc.integer({ min: 1, max: 8 }),
});

/** One byte of output, or another event. */
export type Step = number | { cols: number; rows: number } | { clear: ClearScope } | { mark: MarkKind };

const event: fc.Arbitrary<Step> = fc.oneof(
  { weight: 3, arbitrary: size },
  fc.record({ clear: fc.constantFrom(ClearScope.ALL, ClearScope.SCROLLBACK) }),
  fc.record({ mark: fc.constantFrom(MarkKind.PROMPT, MarkKind.COMMAND, MarkKind.OUTPUT) }),
);

/** Output with other events anywhere in it, even inside a sequence or a character. */
export const steps: fc.Arbitrary<Step[]> = fc
  .tuple(
    fc.array(output, { maxLength: 80, size: "max" }),
    fc.array(fc.tuple(fc.nat(1000), event), { maxLength: 5 }),
  )
  .map(([pieces, events]) => {
    const all: Step[] = [...Buffer.concat(pieces)];
    for (const [at, step] of events) all.splice(at % (all.length + 1), 0, step);
    return all;
  });

/** Joins neighbouring bytes into one write. */
export function batches(all: Step[]): (Buffer | Exclude<Step, number>)[] {
  const result: (number[] | Exclude<Step, number>)[] = [];
  for (const step of all) {
    const last = result.at(-1);
    if (typeof step !== "number") result.push(step);
    else if (Array.isArray(last)) last.push(step);
    else result.push([step]);
  }
  return result.map((batch) => (Array.isArray(batch) ? Buffer.from(batch) : batch));
}

/** Without the offset of the first step, every command gets the same label. */
export function play(emulator: AnyEmulator, all: Step[], offset?: number): void {
  for (const batch of batches(all)) {
    offset &&= offset + (batch instanceof Uint8Array ? batch.length : 1);
    if (batch instanceof Uint8Array) emulator.write(batch);
    else if ("clear" in batch) emulator.clear(batch.clear);
    else if ("mark" in batch) emulator.mark(batch.mark, offset ?? 7);
    else emulator.resize(batch.cols, batch.rows);
  }
}
