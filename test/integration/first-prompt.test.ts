import { afterAll, beforeAll, expect, test } from "vitest";
import { TurnOutcome } from "../../clients/sdk/index.js";
import { agentStates, logged, startWithAgents, waitAgent } from "../support/agents.js";
import type { Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startWithAgents();
});
afterAll(() => t.close());

test.each([
  ["an argument", "claude"],
  ["a paste", "mine"],
])("an agent whose first prompt is %s is not idle before that turn has ended", async (_, provider) => {
  const id = await t.create({ provider, prompt: "at first" });
  const { agent } = await waitAgent(t, id, "IDLE");
  expect(agent!.turn).toMatchObject({ number: 1, outcome: TurnOutcome.COMPLETED });
  expect(await agentStates(t, id)).toBe("STARTING WORKING IDLE");
});

test("nor is it between a trust dialog and that turn", async () => {
  const id = await t.create({ provider: "mine", prompt: "at first", env: { TRUST: "1" } });
  await waitAgent(t, id, "BLOCKED");
  await t.send(id, "y");
  await waitAgent(t, id, "IDLE");
  expect(await agentStates(t, id)).toBe("STARTING BLOCKED STARTING WORKING IDLE");
});

test("it is idle all the same after a pasted prompt that starts no turn", async () => {
  const id = await t.create({ provider: "mine", prompt: "menu" });
  await waitAgent(t, id, "IDLE");
  await expect.poll(() => logged(t, id, "prompt")).toEqual(["menu"]);
  expect(await agentStates(t, id)).toBe("STARTING IDLE");
});
