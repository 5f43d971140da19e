import fc from "fast-check";
import { expect, test } from "vitest";
import { brief, fitting, PART_BYTES, type Page, pageOf, pageOfStream } from "../../clients/mcp/bounds.js";

const sizeOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value));

/** Runs of characters that take 1 to 6 bytes as JSON. */
const pieces = fc.array(
  fc
    .tuple(fc.constantFrom("a", "\n", "line\n", '"', "\x01", "漢", "🌵", "a🌵"), fc.nat(9000))
    .map(([unit, count]) => unit.repeat(count)),
  { maxLength: 8 },
);

test("pages are bounded, split no character, and add up to the text", async () => {
  await fc.assert(
    fc.asyncProperty(pieces, async (parts) => {
      const whole = parts.join("");
      let read = "";
      for (let skip: number | undefined = 0; skip !== undefined; ) {
        const page: Page = pageOf(whole, skip);
        const stream = (async function* () {
          yield* parts;
        })();
        expect(await pageOfStream(stream, skip)).toEqual(page);
        expect(sizeOf(page.text)).toBeLessThanOrEqual(PART_BYTES);
        expect(page.text).not.toMatch(/\p{Surrogate}/u);
        read += page.text;
        skip = page.next;
      }
      expect(read === whole).toBe(true);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test("a page ends with a line, and an endless stream is read no further than needed", async () => {
  const endless = (async function* () {
    for (;;) yield "0123456789\n";
  })();
  expect((await pageOfStream(endless, 11)).text).toMatch(/^(0123456789\n)+$/);
});

test("a list is cut to what fits, and always moves on", () => {
  expect(fitting(["aaa", "bbb", "ccc"], 12)).toEqual(["aaa", "bbb"]);
  expect(fitting(["aaa", "bbb"], 1)).toEqual(["aaa"]);
  expect(fitting([], 1)).toEqual([]);
});

test("a brief text says how much is left out", () => {
  expect(brief("ab🌵cd", 3)).toBe("ab[... 4 more characters]");
  expect(brief("abc", 3)).toBe("abc");
  expect(brief("")).toBeUndefined();
});
