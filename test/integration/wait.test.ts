import { afterAll, beforeAll, expect, test } from "vitest";
import { SessionState } from "../../clients/sdk/index.js";
import { expectRefusal } from "../support/errors.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe();
});
afterAll(() => t.close());

const wait = (sessionId: string, condition: any, more = {}) =>
  t.client.sessions.wait({ sessionId, condition, ...more });

test("text matches the screen with wrapped rows joined, and gives its groups", async () => {
  const id = await t.script("printf 'gone\\r\\e[Kport=%s\\n' 1234567890123; read", { cols: 10 });
  expect(await t.waitText(id, "^port=(\\d+)$")).toMatchObject({
    match: "port=1234567890123",
    groups: ["1234567890123"],
  });
  const erased = wait(id, { case: "text", value: "gone" }, { timeout: { nanos: 1e6 } });
  await expectRefusal(erased, "DeadlineExceeded", "WAIT_TIMED_OUT", "/gone/");
});

test("output matches what has scrolled away, across colours, and only from its offset", async () => {
  const id = await t.script("printf 'ne\\e[31med\\e[mle 1\\n'; seq 100000; read; echo needle 2");
  expect((await t.waitOutput(id, "^needle (\\d)$")).groups).toEqual(["1"]);
  await t.waitText(id, "^100000$");
  expect((await t.waitOutput(id, "^needle (\\d)$", await t.send(id, "\r"))).groups).toEqual(["2"]);
});

test("an anchored pattern does not match a line that a read happened to cut", async () => {
  const id = await t.script("yes 1234567 | head -n 500000");
  await t.waitExit(id);
  await expectRefusal(
    wait(id, { case: "output", value: "^\\d{1,6}$" }),
    "FailedPrecondition",
    "SESSION_ENDED",
  );
});

test("a prompt with no line ending matches", async () => {
  await t.waitOutput(await t.script("printf 'Name: '; read"), "Name: $");
});

test("idle returns only after the output has stopped", async () => {
  const id = await t.script("seq 300000; read");
  await t.waitOutput(id, "^1$");
  await wait(id, { case: "idle", value: { seconds: 1n } });
  expect((await t.screen(id)).at(-1)).toBe("300000");
});

test("a condition that an ended session cannot meet fails at once, and one that it has met holds", async () => {
  const id = await t.script("echo last words");
  await t.waitExit(id);
  await t.waitText(id, "last words");
  await wait(id, { case: "state", value: SessionState.EXITED });
  await expectRefusal(
    wait(id, { case: "text", value: "never" }),
    "FailedPrecondition",
    "SESSION_ENDED",
    "ended without",
  );
  await expectRefusal(
    wait(id, { case: "state", value: SessionState.RUNNING }),
    "FailedPrecondition",
    "SESSION_ENDED",
  );
});

test("a pattern that backtracks without end is refused, while other calls are answered", async () => {
  const id = await t.script(`echo ${"a".repeat(60)}b; cat`);
  await t.waitText(id, "b$");
  let settled = false;
  const stuck = wait(id, { case: "text", value: "^(a+)+$" }).finally(() => {
    settled = true;
  });
  const refused = expectRefusal(stuck, "ResourceExhausted", "LIMIT_EXCEEDED", "pattern took");
  await t.waitOutput(id, "ping\nping", await t.send(id, "ping\r"));
  expect(settled).toBe(false);
  await refused;
});
