import { type DescField, type DescMessage, ScalarType } from "@bufbuild/protobuf";
import fc from "fast-check";

const TEXTS = ["", "a", "-x", "\0", "é🌵", "(", '"', "%", "Enter", "1", "a".repeat(3000)];
const SMALL = [0, 1, 2, 3, 80, 1001];

/** Messages whose fields have edge values. Each `session_id` is `sessionId`. */
export function oddMessages(schema: DescMessage, sessionId: string, depth = 3): fc.Arbitrary<any> {
  const value = (field: DescField): fc.Arbitrary<unknown> => {
    if (field.message) return depth > 0 ? oddMessages(field.message, sessionId, depth - 1) : fc.constant({});
    if (field.enum) return fc.constantFrom(...field.enum.values.map(({ number }) => number), 99, -1);
    switch (field.scalar) {
      case ScalarType.STRING:
        return fc.constantFrom(...TEXTS);
      case ScalarType.BYTES:
        return fc.constantFrom(...TEXTS).map((text) => Buffer.from(text));
      case ScalarType.BOOL:
        return fc.boolean();
      case ScalarType.UINT64:
        return fc.constantFrom(...SMALL.map(BigInt), 2n ** 53n, 2n ** 64n - 1n);
      case ScalarType.INT64:
        return fc.constantFrom(...SMALL.map(BigInt), -1n, 2n ** 63n - 1n, -(2n ** 63n));
      case ScalarType.UINT32:
        return fc.constantFrom(...SMALL, 2 ** 32 - 1);
      default:
        return fc.constantFrom(...SMALL, -1, 2 ** 31 - 1);
    }
  };
  const members = schema.members.map((member): [string, fc.Arbitrary<unknown>] => {
    if (member.kind === "oneof") {
      const cases = member.fields.map((each) =>
        fc.record({ case: fc.constant(each.localName), value: value(each) }),
      );
      return [member.localName, fc.oneof(...cases)];
    }
    if (member.name === "session_id") return [member.localName, fc.constant(sessionId)];
    if (member.fieldKind === "map") return [member.localName, fc.constant({})];
    const one = value(member);
    const given = member.fieldKind === "list" ? fc.array(one, { maxLength: 2 }) : one;
    // Half are left out, so that one odd field does not always hide the next.
    return [member.localName, fc.oneof(fc.constant(undefined), given)];
  });
  return fc.record(Object.fromEntries(members), { noNullPrototype: true });
}
