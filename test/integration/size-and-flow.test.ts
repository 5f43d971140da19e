import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ErrorReason, errorReason } from "../../clients/sdk/index.js";
import { expectRefusal } from "../support/errors.js";
import { residentMiB } from "../support/processes.js";
import { startTroupe, type Troupe } from "../support/troupe.js";
import { TestViewer } from "../support/viewer.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe();
});
afterAll(() => t.close());

describe("the size", () => {
  const room = (cols: number, rows: number, more = {}) => ({ size: { cols, rows }, visible: true, ...more });
  const sizes = async (id: string) =>
    (await t.events(id)).flatMap(({ kind }) =>
      kind.case === "resize" ? [`${kind.value.cols}x${kind.value.rows}`] : [],
    );

  /** Types a word through a viewer and awaits its echo, which shows that all before it has been handled. */
  async function say(viewer: TestViewer, id: string, word: string) {
    viewer.type(`${word}\r`);
    await t.waitOutput(id, word);
  }

  test("reaches the program", async () => {
    const sessionId = await t.script("stty size; read; stty size", { cols: 90, rows: 20 });
    await t.waitText(sessionId, "^20 90$");
    const { session } = await t.client.sessions.resizeSession({ sessionId, cols: 50, rows: 10 });
    expect([session!.cols, session!.rows]).toEqual([50, 10]);
    await t.send(sessionId, "\r");
    await t.waitText(sessionId, "^10 50$");
  });

  test("belongs to the visible viewer that last typed or took focus", async () => {
    const sessionId = await t.create({ command: ["cat"] });
    const wide = new TestViewer(t.client, { sessionId, viewport: room(160, 45, { focus: true }) });
    await say(wide, sessionId, "one");
    const narrow = new TestViewer(t.client, { sessionId, viewport: room(45, 30) });
    narrow.send({ case: "input", value: { data: Buffer.from("report\r"), report: true } });
    await t.waitOutput(sessionId, "report");
    await t.send(sessionId, "api\r");
    await say(wide, sessionId, "two");
    expect(await sizes(sessionId)).toEqual(["120x40", "160x45"]);

    await say(narrow, sessionId, "three");
    await say(narrow, sessionId, "four");
    expect(await sizes(sessionId)).toEqual(["120x40", "160x45", "45x30"]);
    await expect.poll(() => wide.emulator.terminal.cols).toBe(45);

    await narrow.close();
    await expect.poll(() => sizes(sessionId)).toEqual(["120x40", "160x45", "45x30", "160x45"]);
    await wide.close();
  });

  test("is not changed by a hidden viewer, or by one with no room", async () => {
    const sessionId = await t.create({ command: ["cat"] });
    const viewer = new TestViewer(t.client, { sessionId, viewport: room(100, 30, { focus: true }) });
    viewer.send({ case: "viewport", value: room(100, 30, { visible: false }) });
    viewer.send({ case: "viewport", value: room(10, 5, { visible: false, focus: true }) });
    await say(viewer, sessionId, "hidden");
    viewer.send({ case: "viewport", value: room(0, 0, { focus: true }) });
    await say(viewer, sessionId, "roomless");
    expect(await sizes(sessionId)).toEqual(["120x40", "100x30"]);
    await viewer.close();
  });

  test("0x0 is refused", async () => {
    const sessionId = await t.create({ command: ["cat"] });
    await expectRefusal(
      t.client.sessions.resizeSession({ sessionId }),
      "InvalidArgument",
      "INVALID_SIZE",
      "0x0",
    );
  });

  test("may be changed while the program exits", async () => {
    for (let round = 0; round < 10; round++) {
      const sessionId = await t.script("read; exit 5");
      await t.send(sessionId, "\r");
      let error: unknown;
      for (let cols = 0; !error; cols++) {
        await t.client.sessions
          .resizeSession({ sessionId, cols: 20 + (cols % 50), rows: 10 })
          .catch((thrown) => {
            error = thrown;
          });
      }
      expect(errorReason(error)).toBe(ErrorReason.SESSION_ENDED);
      expect((await t.waitExit(sessionId)).exit?.status).toEqual({ case: "code", value: 5 });
    }
  });
});

describe("flow", () => {
  test("Ctrl+C ends `yes`, and a viewer is then at the prompt", async () => {
    const sessionId = await t.shell();
    const viewer = new TestViewer(t.client, { sessionId });
    viewer.type("yes\r");
    await expect.poll(() => viewer.replica.offset > 5_000_000n).toBe(true);
    viewer.type("\x03");
    await expect.poll(() => viewer.lines().at(-1)).toBe("$");
    await viewer.close();
  });

  test("readers that have stopped slow no program, and hold no memory", async () => {
    const { pid, hostPid } = await t.client.daemon.getDaemon({});
    const sessionId = await t.script("read; seq 20000000; touch done; read");
    const abort = new AbortController();
    await t.client.sessions
      .streamEvents({ sessionId }, { signal: abort.signal })
      [Symbol.asyncIterator]()
      .next();
    const viewer = new TestViewer(t.client, { sessionId });
    viewer.stall();
    const before = residentMiB(pid) + residentMiB(hostPid);
    await t.send(sessionId, "\r");
    await expect.poll(() => existsSync(join(t.project, "done")), { timeout: 110_000 }).toBe(true);
    // The output is 180 MiB.
    expect(residentMiB(pid) + residentMiB(hostPid) - before).toBeLessThan(130);
    abort.abort();

    viewer.recover();
    const expected = Array.from({ length: 10_039 }, (_, index) => String(20_000_000 - 10_038 + index));
    await expect.poll(() => viewer.replica.whole && viewer.lines().at(-1)).toBe("20000000");
    expect(viewer.lines()).toEqual(expected);
    await viewer.close();
    await t.client.sessions.removeSession({ sessionId, force: true });
  });

  test("a paused viewer is sent nothing, and resumes from its offset without a snapshot", async () => {
    const sessionId = await t.create({ command: ["cat"] });
    const viewer = new TestViewer(t.client, { sessionId, clientId: "v" });
    await expect.poll(() => viewer.replica.whole).toBe(true);
    viewer.send({ case: "pause", value: {} });
    viewer.type("unseen\r", 1);
    await t.waitOutput(sessionId, "unseen\nunseen");
    await expect.poll(() => viewer.responses.at(-1)?.inputSequence).toBe(1n);
    expect(viewer.lines()).toEqual([]);
    const seen = viewer.responses.length;
    viewer.send({ case: "resume", value: { since: viewer.replica.offset } });
    await expect.poll(() => viewer.lines()).toEqual(["unseen", "unseen"]);
    expect(viewer.responses.slice(seen).every(({ kind, replay }) => kind.case === "event" && replay)).toBe(
      true,
    );
    await viewer.close();
  });

  test("a viewer of a session that ends in a flood gets the last screen, its history and the exit", async () => {
    const sessionId = await t.script("read; seq 500000; exit 3");
    const viewer = new TestViewer(t.client, { sessionId });
    viewer.type("\r");
    expect(await viewer.done).toBeUndefined();
    expect(viewer.lines()).toEqual(await t.screen(sessionId, { history: {} }));
    const exits = viewer.responses.filter(
      ({ kind }) => kind.case === "event" && kind.value.kind.case === "exit",
    );
    expect(exits).toHaveLength(1);
  });
});

test("past the journal's limit the oldest output becomes an explicit gap, and the screen stays whole", async () => {
  const small = await startTroupe({ config: "[journal]\nsession_mb = 2\n" });
  try {
    const id = await small.script("printf '\\e]0;kept title\\a'; seq 1000000");
    await small.waitExit(id);
    await small.cli(["shutdown"]);
    await small.start();
    const [first, ...rest] = await small.events(id);
    expect([first!.kind.case, first!.offset, first!.nextOffset]).toEqual(["gap", 0n, rest[0]!.offset]);
    const kept = (await small.output(id)).toString();
    expect(kept.length).toBeGreaterThan(2 ** 19);
    expect(kept.length).toBeLessThan(2 * 2 ** 20);
    expect(
      Array.from({ length: 1e6 }, (_, index) => `${index + 1}\r\n`)
        .join("")
        .endsWith(kept),
    ).toBe(true);
    const screen = await small.client.sessions.readScreen({ sessionId: id, history: {} });
    expect([screen.title, screen.lines[0], screen.lines.at(-2)]).toEqual(["kept title", "989962", "1000000"]);
  } finally {
    await small.close();
  }
});
