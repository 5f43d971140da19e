import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ErrorReason, type Event } from "../../clients/sdk/index.js";
import { expectRefusal } from "../support/errors.js";
import { cpuTicks } from "../support/processes.js";
import { outputOf, startTroupe, type Troupe } from "../support/troupe.js";
import { TestViewer } from "../support/viewer.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe();
});
afterAll(() => t.close());

/** Starts a script once its terminal is raw, so that input reaches it unchanged. */
async function raw(script: string) {
  const id = await t.script(`stty raw -echo; printf ready; ${script}`);
  await t.waitText(id, "ready");
  return id;
}

const file = (name: string) => readFileSync(join(t.project, name));

describe("output", () => {
  test.each([
    ["a quick reader", false],
    ["a reader that waits for the exit", true],
  ])("is whole, and the exit comes after its last byte, 100 times, for %s", async (_name, slow) => {
    const expected = `${Array.from({ length: 6000 }, (_, index) => `${index + 1}\r\n`).join("")}END`;
    const once = async () => {
      const sessionId = await t.create({ command: ["sh", "-c", "seq 1 6000; printf END"] });
      const events: Event[] = [];
      for await (const { event } of t.client.sessions.streamEvents({ sessionId })) {
        if (slow && events.length === 0) await t.waitExit(sessionId);
        events.push(event!);
      }
      expect(outputOf(events).toString()).toBe(expected);
      expect(events.at(-1)!.kind).toMatchObject({
        case: "exit",
        value: { status: { case: "code", value: 0 } },
      });
      expect(events.slice(1).map(({ offset }) => offset)).toEqual(
        events.slice(0, -1).map(({ nextOffset }) => nextOffset),
      );
      await t.client.sessions.removeSession({ sessionId });
    };
    for (let round = 0; round < 20; round++) await Promise.all(Array.from({ length: 5 }, once));
  });

  test("a character that is cut in two is whole live, in a snapshot taken inside it, and over RPC", async () => {
    const sessionId = await raw(
      "read -rn1; printf '\\ra\\xf0\\x9f'; read -rn1; printf '\\x8c\\xb5b\\e[K'; read -rn1",
    );
    const early = new TestViewer(t.client, { sessionId });
    await expect.poll(() => early.lines()).toEqual(["ready"]);
    await t.send(sessionId, "x");
    await t.waitText(sessionId, "^a");
    const inside = new TestViewer(t.client, { sessionId });
    await expect.poll(() => inside.lines()).toEqual(["aeady"]);
    await t.send(sessionId, "x");
    for (const viewer of [early, inside]) {
      await expect.poll(() => viewer.lines()).toEqual(["a🌵b"]);
      await viewer.close();
    }
    expect(await t.screen(sessionId)).toEqual(["a🌵b"]);
  });

  test("bytes that are not UTF-8 stay exact", async () => {
    const id = await t.script("printf 'x\\xfe\\xc0y\\n'; echo alive");
    await t.waitExit(id);
    expect((await t.output(id)).toString("latin1")).toBe("x\xfe\xc0y\r\nalive\r\n");
  });

  test("a stream resumes at any offset, even inside an event", async () => {
    const id = await t.script("printf 0123456789");
    await t.waitExit(id);
    const { offset } = (await t.events(id)).find(({ kind }) => kind.case === "output")!;
    expect((await t.output(id, offset + 4n)).toString()).toBe("456789");
  });

  test("a program that closes its terminal runs on", async () => {
    const id = await t.script(
      "exec </dev/null >/dev/null 2>&1; echo back >/dev/tty; read -r line </dev/tty; exit $line",
    );
    await t.waitText(id, "back");
    await t.send(id, "7\r");
    expect((await t.waitExit(id)).exit?.status).toEqual({ case: "code", value: 7 });
  });
});

describe("input", () => {
  test("nothing lands inside a paste", async () => {
    const sessionId = await raw("head -c 200100 >mixed");
    const paste = "p".repeat(200_000);
    const keys = Array.from({ length: 100 }, () => () => t.send(sessionId, "k"));
    const pasting = () => t.client.sessions.sendInput({ sessionId, data: Buffer.from(paste), paste: true });
    await Promise.all([...keys.slice(0, 50), pasting, ...keys.slice(50)].map((send) => send()));
    await t.waitExit(sessionId);
    expect(file("mixed").toString().replace(paste, "")).toBe("k".repeat(100));
  });

  test("input that is never read is bounded, costs no processor time, and dies with its session", async () => {
    const sessionId = await raw("sleep 600");
    await t.send(sessionId, "a".repeat(1_000_000));
    const large = () => t.send(sessionId, Buffer.alloc(16 * 2 ** 20, "b"));
    const outcomes = [large(), large(), large()].map((sent) => sent.catch((error) => error));
    await expectRefusal(
      Promise.race(outcomes).then((error) => Promise.reject(error)),
      "ResourceExhausted",
      "INPUT_QUEUE_FULL",
      "not reading",
    );

    if (process.platform === "linux") {
      const { hostPid } = await t.client.daemon.getDaemon({});
      // A host that spins on the full terminal never has a window without a tick.
      await expect
        .poll(async () => {
          const before = cpuTicks(hostPid);
          await t.client.sessions.wait({ sessionId, condition: { case: "idle", value: { nanos: 300e6 } } });
          return cpuTicks(hostPid) - before;
        })
        .toBe(0);
    }

    await t.client.sessions.stopSession({ sessionId });
    const errors = await Promise.all(outcomes);
    expect(errors.filter((error) => /was stopped/.test(error.message))).toHaveLength(2);
    const next = await raw("head -c 4 >next");
    await t.send(next, "mine");
    await t.waitExit(next);
    expect(file("next").toString()).toBe("mine");
  });

  test("numbered input arrives in order and once, though calls are delayed and repeated", async () => {
    const count = 200;
    const sessionId = await raw(`head -c ${count * 4 + 1} >ordered`);
    const words = Array.from({ length: count }, (_, index) => `${String(index).padStart(3, "0")},`);
    const plans = fc.sample(fc.array(fc.nat(50), { minLength: 1, maxLength: 3 }), {
      seed: 1,
      numRuns: count,
    });
    await Promise.all(
      words.flatMap((word, index) =>
        plans[index]!.map(async (ms) => {
          await delay(ms);
          await t.client.sessions.sendInput({
            sessionId,
            data: Buffer.from(word),
            clientId: "c",
            sequence: BigInt(index + 1),
          });
        }),
      ),
    );
    await t.send(sessionId, "!");
    await t.waitExit(sessionId);
    expect(file("ordered").toString()).toBe(`${words.join("")}!`);
  });

  test("a retry is dropped across a restart of the daemon, and returns the first offset", async () => {
    const sessionId = await raw("cat");
    const request = { sessionId, data: Buffer.from("once"), clientId: "c", sequence: 1n };
    const first = await t.client.sessions.sendInput(request);
    await t.waitText(sessionId, "once");
    await t.restart();
    expect(await t.client.sessions.sendInput(request)).toEqual(first);
    await t.send(sessionId, ".");
    await t.waitText(sessionId, "\\.");
    expect(await t.screen(sessionId)).toEqual(["readyonce."]);
  });

  test("input whose predecessor never comes is refused", async () => {
    const sessionId = await raw("cat");
    const early = t.client.sessions.sendInput({
      sessionId,
      data: Buffer.from("x"),
      clientId: "c",
      sequence: 3n,
    });
    await expectRefusal(early, "Aborted", "INPUT_OUT_OF_ORDER", "not input 1");
  });

  test("a viewer's resent input is dropped, and input for an ended session is refused", async () => {
    const sessionId = await raw("head -c 3");
    const first = new TestViewer(t.client, { sessionId, clientId: "page" });
    first.type("a", 1);
    await expect.poll(() => first.responses.at(-1)?.inputSequence).toBe(1n);
    await first.close();
    const second = new TestViewer(t.client, { sessionId, clientId: "page", paused: true });
    await expect.poll(() => second.responses[0]?.inputSequence).toBe(1n);
    for (const [index, key] of [..."abc"].entries()) second.type(key, index + 1);
    await t.waitExit(sessionId);
    expect(await t.screen(sessionId)).toEqual(["readyabc"]);
    second.type("d", 4);
    await expect
      .poll(() => second.responses.find(({ kind }) => kind.case === "refusal")?.kind.value)
      .toMatchObject({ sequence: 4n, reason: ErrorReason.SESSION_ENDED });
    await second.close();
  });

  test.each([
    ["h", "one\x1b[201~two\r\nthree\n", "\x1b[200~one[201~two\rthree\r\x1b[201~\r"],
    ["h", "\x1b[2\x1b[201~01~", "\x1b[200~[2[201~01~\x1b[201~\r"],
    ["l", "one\ntwo", "one\rtwo\r"],
  ])("a paste is framed as mode 2004%s asks: %j", async (mode, text, expected) => {
    const sessionId = await t.script(
      `stty raw -echo; printf '\\e[?2004${mode}ready'; head -c ${expected.length} >pasted`,
    );
    await t.waitText(sessionId, "ready");
    await t.client.sessions.sendInput({ sessionId, data: Buffer.from(text), paste: true, enter: true });
    await t.waitExit(sessionId);
    expect(file("pasted").toString()).toBe(expected);
  });

  test("Backspace removes a whole character", async () => {
    const id = await t.script('read -r v; echo "got [$v]"');
    await t.send(id, "ñ\x7fk\r");
    expect((await t.waitText(id, "got \\[(.*)\\]")).groups).toEqual(["k"]);
  });

  test("named keys follow the program's modes", async () => {
    const sessionId = await raw("head -c 3 >plain; printf '\\e[?1hset'; head -c 3 >application");
    await t.client.sessions.sendInput({ sessionId, keys: ["Up"] });
    await t.waitText(sessionId, "set");
    await t.client.sessions.sendInput({ sessionId, keys: ["Up"] });
    await t.waitExit(sessionId);
    expect([file("plain").toString(), file("application").toString()]).toEqual(["\x1b[A", "\x1bOA"]);
  });

  test("what is typed without echo is in no file and no log", async () => {
    const id = await raw("head -c 13 >/dev/null");
    await t.send(id, "hunter2-typed");
    await t.waitExit(id);
    expect(t.filesHolding("ready")).not.toEqual([]);
    expect(t.filesHolding("hunter2")).toEqual([]);
  });
});
