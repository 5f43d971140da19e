import fc from "fast-check";
import { expect, test } from "vitest";
import { Excerpt } from "../../daemon/commands/excerpt.js";

test("an excerpt is the start and the end of the whole, in whole characters", () => {
  const lines = fc.array(fc.string({ unit: fc.constantFrom("a", "é", "🙂") }), { size: "medium" });
  const property = fc.property(lines, fc.integer({ min: 1, max: 300 }), (parts, limit) => {
    const excerpt = new Excerpt(limit, 0, true);
    let size = 0;
    for (const part of parts) {
      size += Buffer.byteLength(part);
      excerpt.cut(size, size);
      excerpt.add(Buffer.from(part));
    }
    const { head, tail, omitted } = excerpt.finish(size);
    const whole = parts.join("");
    expect([whole.startsWith(`${head}`), whole.endsWith(`${tail}`), !omitted]).toEqual([
      true,
      true,
      size <= limit,
    ]);
    expect(head.length + tail.length).toBeLessThanOrEqual(limit);
    expect(head.length + tail.length + (omitted?.bytes ?? 0)).toBe(size);
    if (omitted)
      expect([omitted.start <= head.length, omitted.end >= size - tail.length]).toEqual([true, true]);
  });
  fc.assert(property, { seed: 6, numRuns: 300 });
});
