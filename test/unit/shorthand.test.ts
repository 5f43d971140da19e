import { create, type DescMessage } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import fc from "fast-check";
import { expect, test } from "vitest";
import { AttachRequestSchema as RelayedSchema } from "../../proto/gen/troupe/host/v1/host_pb.js";
import {
  AttachInputSchema,
  AttachRequestSchema,
  AttachResponseSchema,
} from "../../proto/gen/troupe/v1/attach_pb.js";
import { decodeShort, encodeShort, SHORTHANDS } from "../../proto/tunnel/shorthand.js";

const whole = fc.integer({ min: 1, max: 2 ** 45 });
const bytes = fc.uint8Array({ maxLength: 20 });
const rarely = <T>(value: T, usual: T) => fc.constantFrom(usual, usual, usual, value);

/** Returns whether the message has a short form, which must then give it back exactly. */
function roundTrip(schema: DescMessage, init: object) {
  const message = create(schema, init);
  const shorthand = SHORTHANDS[schema.typeName]!;
  const short = shorthand.shorten(message);
  if (short) expect(shorthand.expand(decodeShort(encodeShort(7, short))!)).toEqual(message);
  return short !== undefined;
}

test("plain keys have a short form that loses nothing, and other input has none", () => {
  const input = fc.record({
    data: bytes,
    sequence: whole.map(BigInt),
    paste: rarely(true, false),
    attemptId: rarely("a", ""),
    report: rarely(true, false),
  });
  // A new field needs a place in the short form, or must rule it out.
  expect(AttachInputSchema.fields).toHaveLength(5);
  fc.assert(
    fc.property(input, (value) => {
      const request = { kind: { case: "input", value } };
      const plain = !value.paste && !value.attemptId && !value.report;
      expect([roundTrip(AttachRequestSchema, request), roundTrip(RelayedSchema, { request })]).toEqual([
        plain,
        plain,
      ]);
    }),
    { seed: 1 },
  );
});

test("live output has a short form that loses nothing, and a replay or a receipt has none", () => {
  expect(AttachResponseSchema.fields).toHaveLength(7);
  fc.assert(
    fc.property(
      bytes,
      whole,
      whole,
      whole,
      rarely(5n, 0n),
      rarely(true, false),
      (value, offset, ms, sequence, receipt, replay) => {
        const event = {
          offset: BigInt(offset),
          nextOffset: BigInt(offset + value.length),
          time: timestampFromMs(ms),
          kind: { case: "output", value },
        };
        const response = {
          kind: { case: "event", value: event },
          inputSequence: BigInt(sequence),
          receipt,
          replay,
        };
        expect(roundTrip(AttachResponseSchema, response)).toBe(!receipt && !replay);
      },
    ),
    { seed: 1 },
  );
});

test("a short frame that is cut, or holds a fraction, is malformed", () => {
  const frame = encodeShort(1, { first: 0.5, second: 0, third: 0, bytes: new Uint8Array() });
  expect(() => decodeShort(frame)).toThrow(/not whole/);
  expect(() => decodeShort(frame.subarray(0, 9))).toThrow();
});
