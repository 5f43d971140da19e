import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { readOutput } from "../support/commands.js";
import { expectRefusal } from "../support/errors.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
let sessionId: string;
beforeAll(async () => {
  t = await startTroupe();
  sessionId = await t.shell();
});
afterAll(() => t.close());

const run = (command: string, more = {}) => t.client.commands.runCommand({ sessionId, command, ...more });
const count = (last: number) => Array.from({ length: last }, (_, n) => `${n + 1}\n`).join("");

test("output is read at the size that it was printed at, whatever the size is now", async () => {
  const sessionId = await t.shell({ cols: 200 });
  const resize = (cols: number) => t.client.sessions.resizeSession({ sessionId, cols, rows: 40 });
  await resize(20);
  // At 20 columns the digits take two rows, and at more the cursor goes up to the line before them.
  const request = { sessionId, command: String.raw`printf 'top\n%030d\n\e[2AX\n\n' 0`, requestId: "sized" };
  const { output, startOffset, endOffset } = await t.client.commands.runCommand(request);
  expect(output).toMatch(/^top\nX0{29}\n/);
  await resize(100);
  const read = async () => [
    (await readOutput(t, { sessionId, startOffset, endOffset })).text,
    (await t.client.commands.waitCommand({ sessionId, startOffset })).output,
  ];
  expect([...(await read()), (await t.client.commands.runCommand(request)).output]).toEqual(
    Array(3).fill(output),
  );
  await t.client.sessions.stopSession({ sessionId });
  expect(await read()).toEqual([output, output]);
  await t.client.sessions.removeSession({ sessionId });
});

test("output is there as bytes too, and can be read again from its range", async () => {
  const result = await run("printf '\\033[1mx\\377\\ry\\n'", { raw: true });
  const bytes = Buffer.from("\x1b[1mx\xff\ry\r\n", "latin1");
  expect([Buffer.from(result.rawOutput), result.output]).toEqual([bytes, ""]);
  const { startOffset, endOffset } = result;
  expect((await readOutput(t, { sessionId, startOffset, endOffset })).text).toBe("y\n");
  const inner = { sessionId, startOffset: startOffset + 1n, endOffset: endOffset - 2n, raw: true };
  expect((await readOutput(t, inner)).raw).toEqual(bytes.subarray(1, -2));
  expect((await readOutput(t, { sessionId, startOffset, endOffset: startOffset })).text).toBe("");
  await expectRefusal(
    readOutput(t, { sessionId, startOffset: 9n, endOffset: 8n }),
    "InvalidArgument",
    "INVALID_REQUEST",
  );
  await expectRefusal(
    readOutput(t, { sessionId, startOffset: 2n ** 50n }),
    "OutOfRange",
    "OFFSET_OUT_OF_RANGE",
  );
});

test("output past the limit is its head and tail, with the range that holds the rest", async () => {
  const { output, omitted } = await run("seq 30000", { maxOutputBytes: 10_000 });
  const { startOffset, endOffset, headBytes, bytes } = omitted!;
  const notice = `[${bytes} bytes left out, at offsets ${startOffset} to ${endOffset}]\n`;
  expect(output.indexOf(notice)).toBe(headBytes);
  expect(output.length - notice.length).toSatisfy((size: number) => size > 9000 && size <= 10_000);
  const rest = await readOutput(t, { sessionId, startOffset, endOffset });
  expect(output.replace(notice, rest.text)).toBe(count(30_000));
});

test("output may have 100 MB", async () => {
  const { output, omitted, exitCode } = await run(`yes ${"x".repeat(99)} | head -n 1000000; echo end`);
  const kept = output.replace(/^\[.*\n/m, "");
  expect([exitCode, BigInt(kept.length) + omitted!.bytes]).toEqual([0, 100_000_004n]);
  expect(kept.replaceAll(`${"x".repeat(99)}\n`, "")).toBe("end\n");
}, 180_000);

test("output that has expired is said to be, and the reader still gets the command's own end", async () => {
  const small = await startTroupe({ config: "[journal]\nsession_mb = 2\n" });
  onTestFinished(() => small.close());
  const sessionId = await small.shell();
  const { commands } = small.client;
  const flood = "head -c 30000000 /dev/zero | tr '\\0' x";
  const stream = commands.streamCommand({ sessionId, command: `${flood}; false` })[Symbol.asyncIterator]();
  const { startOffset } = (await stream.next()).value.kind.value;
  await commands.runCommand({ sessionId, command: flood });
  let last: any;
  for (let next = await stream.next(); !next.done; next = await stream.next()) last = next.value.kind;
  expect(last).toMatchObject({ case: "result", value: { exitCode: 1, outputExpired: true } });
  const again = await readOutput(small, { sessionId, startOffset, endOffset: last.value.endOffset });
  expect([again.text, again.expired]).toEqual(["", last.value.endOffset - startOffset]);
}, 180_000);
