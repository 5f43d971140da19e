import fc from "fast-check";
import { expect, test } from "vitest";
import { joinInSteps } from "../../daemon/join-in-steps.js";
import { finish } from "../../daemon/terminal/finish.js";

const source = Uint8Array.from({ length: 900_000 }, (_, index) => index % 251);

test("pieces are joined in their order, wherever they lie", () => {
  const length = fc.oneof(fc.nat(3), fc.nat(300_000));
  const piece = fc.tuple(length, length).map(([start, size]) => source.subarray(start, start + size));
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 6 }), (pieces) => {
      expect(finish(joinInSteps(pieces)).equals(Buffer.concat(pieces))).toBe(true);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test.each([
  ["two large pieces", [source, source]],
  ["many small ones", Array.from({ length: 1800 }, () => source.subarray(0, 1000))],
])("%s are copied in steps", (_, pieces) => {
  expect([...joinInSteps(pieces)].length).toBeGreaterThanOrEqual(10);
});
