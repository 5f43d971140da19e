import fc from "fast-check";
import { expect, test } from "vitest";
import { Channel } from "../../proto/channel.js";

test("values that are handed over at once keep their place among those that are read", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.record({ taken: fc.boolean(), ticks: fc.nat(6) })), async (plans) => {
      const channel = new Channel<number>();
      const seen: number[] = [];
      channel.express((value) => plans[value]!.taken && seen.push(value) > 0);
      const reading = (async () => {
        for await (const value of channel) seen.push(await value);
      })();
      for (const [value, { ticks }] of plans.entries()) {
        channel.push(value);
        for (let tick = 0; tick < ticks; tick++) await undefined;
      }
      channel.end();
      await reading;
      expect(seen).toEqual([...plans.keys()]);
    }),
    { seed: 1 },
  );
});
