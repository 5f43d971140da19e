import { afterAll, beforeAll, expect, test } from "vitest";
import { CASES, readShown, startCase } from "../support/semantics-cases.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let troupe: Troupe;
beforeAll(async () => {
  troupe = await startTroupe();
});
afterAll(() => troupe.close());

test.each(CASES)("$name", async ({ output, shown }) => {
  const id = await startCase(troupe, output);
  await troupe.send(id, "\r");
  await troupe.waitExit(id);
  expect(await readShown(troupe, id)).toEqual(shown);
});
