// The limits that take many requests to reach. Those of a single request are in integration/bad-input.test.ts.
import { afterEach, beforeEach, expect, test } from "vitest";
import { createTunnelClient } from "../../clients/sdk/index.js";
import { startCommand } from "../support/commands.js";
import { expectRefusal } from "../support/errors.js";
import { startTroupe, type Troupe } from "../support/troupe.js";
import { FULL } from "./scale.js";

let t: Troupe;
beforeEach(async () => {
  t = await startTroupe();
});
afterEach(() => t.close());

const refused = (call: Promise<unknown>, limit: string) =>
  expectRefusal(call, "ResourceExhausted", "LIMIT_EXCEEDED", limit);

test("a connection has 1,024 open calls, and the next is refused until one ends", async () => {
  const sessionId = await t.script("cat");
  const { sessions, close } = createTunnelClient({ socket: t.ready.socket });
  const first = new AbortController();
  const waits = Array.from({ length: 1024 }, (_, index) =>
    sessions.wait({ sessionId, condition: { case: "exit", value: true } }, index === 0 ? first : {}),
  );
  await refused(sessions.getSession({ sessionId }), "1024 open calls");
  first.abort();
  await expect(waits.shift()).rejects.toThrow(/cancel/);
  await sessions.stopSession({ sessionId });
  expect((await Promise.all(waits)).every(({ session }) => session!.exit?.stopped)).toBe(true);
  close();
});

test("1,000 commands wait for one shell, the next is refused, and they all run", async () => {
  const sessionId = await t.shell();
  await startCommand(t, sessionId, "read");
  // Its calls arrive in order.
  const { commands, close } = createTunnelClient({ socket: t.ready.socket });
  const run = () => commands.runCommand({ sessionId, command: "echo $((++count))" });
  const waiting = Array.from({ length: 1000 }, run);
  await refused(run(), "1000 commands");
  await t.send(sessionId, "\r");
  expect((await Promise.all(waiting)).map(({ output }) => Number(output))).toEqual(
    waiting.map((_, index) => index + 1),
  );
  close();
});

test.runIf(FULL)("2,000 sessions run at once, and the next is refused until one ends", async () => {
  const create = () => t.create({ command: ["cat"] });
  const ids: string[] = [];
  while (ids.length < 2000) ids.push(...(await Promise.all(Array.from({ length: 20 }, create))));
  await refused(create(), "2000 sessions");
  await t.client.sessions.stopSession({ sessionId: ids[0] });
  const last = await create();
  await t.waitOutput(last, "up\\s+up", await t.send(last, "up\r"));
});
