import fc from "fast-check";
import { expect, test } from "vitest";
import { shorten, startOf } from "../../proto/text.js";

test("a text is cut between characters, as late as its limit allows", () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom("a", "é", "🌵") }), fc.nat(12), (text, units) => {
      const whole = [...text].reduce(
        ({ kept, full }, next) =>
          full || (kept + next).length > units ? { kept, full: true } : { kept: kept + next, full },
        { kept: "", full: false },
      );
      expect(startOf(text, units)).toBe(whole.kept);
    }),
    { seed: 1 },
  );
});

test("only a text past its limit gets an ellipsis, which counts towards the limit", () => {
  expect(["abcd", "abcde", "🌵🌵🌵"].map((text) => shorten(text, 4))).toEqual(["abcd", "abc…", "🌵…"]);
});
