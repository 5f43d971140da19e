import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { powerCut } from "../support/processes.js";
import { MANUAL } from "../support/terminal-manual.js";
import { startTroupe, type Troupe } from "../support/troupe.js";
import { TestViewer } from "../support/viewer.js";

let troupe: Troupe;
beforeAll(async () => {
  troupe = await startTroupe();
});
afterAll(() => troupe.close());

/** Runs printf to its end on a small grid. */
async function printed(format: string) {
  const id = await troupe.create({ command: ["printf", format], cols: 10, rows: 3 });
  await troupe.waitExit(id);
  return id;
}
const read = (sessionId: string, request = {}) =>
  troupe.client.sessions.readScreen({ sessionId, ...request });

// The long line wraps from the scrollback into the viewport.
const SAMPLE = String.raw`\e]2;a title\aone\n\e[1;31mtwo\e[m\n0123456789abc\nend\n\e[?25l\e[2;3H`;

describe("ReadScreen", () => {
  let id: string;
  beforeAll(async () => {
    id = await printed(SAMPLE);
  });

  test("gives the viewport, the cursor, the title and the sizes", async () => {
    expect(await read(id)).toMatchObject({
      lines: ["abc", "end", ""],
      cursor: { row: 1, col: 2, visible: false },
      title: "a title",
      alternate: false,
      cols: 10,
      rows: 3,
      historyRows: 3,
    });
  });

  test.each([
    [{ history: {} }, ["one", "two", "0123456789", "abc", "end", ""]],
    [{ history: {}, joinWrapped: true }, ["one", "two", "0123456789abc", "end", ""]],
    [{ history: { start: -1 } }, ["0123456789", "abc", "end", ""]],
    [{ history: { start: 1, count: 1 } }, ["two", "abc", "end", ""]],
    [{ history: { start: -99, count: 2 }, historyOnly: true }, ["one", "two"]],
    [{ history: { start: 99 }, historyOnly: true }, []],
    [{ history: { count: 0 } }, ["abc", "end", ""]],
  ])("with %j", async (request, lines) => {
    expect((await read(id, request)).lines).toEqual(lines);
  });

  test("keeps styles and links when asked, and closes them on each line", async () => {
    const styled = await printed(String.raw`\e[1;31ma\nb\e[m\n\e]8;;http://localhost/\ac\e]8;;\a`);
    expect((await read(styled, { styled: true })).lines).toEqual([
      "\x1b[0;1;31ma\x1b[0m",
      "\x1b[0;1;31mb\x1b[0m",
      "\x1b]8;;http://localhost/\x1b\\c\x1b]8;;\x1b\\",
    ]);
  });

  test("on the alternate screen, gives the normal one's history", async () => {
    const alternate = await printed(String.raw`1\n2\n3\n4\e[?1049h\e[Hfull`);
    expect(await read(alternate, { history: {} })).toMatchObject({
      lines: ["1", "full", "", ""],
      alternate: true,
    });
  });

  test("is what `troupe screen` prints", async () => {
    expect((await troupe.cli(["screen", id, "--history", "--join"])).stdout).toMatch(
      /^one\ntwo\n0123456789abc\nend\n+$/,
    );
    expect((await troupe.cli(["screen", id, "--start", "1", "--count", "1", "--history-only"])).stdout).toBe(
      "two\n",
    );
  });
});

test("`troupe show` counts the sequences that were not handled, for that session alone", async () => {
  const id = await printed(String.raw`\e[>1u\e[>5u\e[?69h\e]777;x\a\e[1m\e[H`);
  expect((await troupe.session(id)).unhandledSequences).toEqual({
    "CSI > u": 2,
    "CSI ? 69 h": 1,
    "OSC 777": 1,
  });
  expect((await troupe.cli(["show", id])).stdout).toMatch(
    /^Unhandled sequences:? +CSI > u \(2\), .*OSC 777 \(1\)/m,
  );
  expect((await troupe.cli(["show", await printed(SAMPLE)])).stdout).toMatch(
    /^Unhandled sequences:? +none$/m,
  );
});

describe("`troupe inspect sequences`", () => {
  test("prints what the manual shows", async () => {
    const { stdout } = await troupe.cli(["inspect", "sequences", await printed(String.raw`\e[1mbold\e[m\n`)]);
    expect(stdout).toBe(/^SEQUENCE[^`]*/m.exec(MANUAL)![0]);
  });

  test("counts each byte once however often viewers attach, with a shell's start-up apart", async () => {
    const sessionId = await troupe.shell();
    const commandOffset = await troupe.send(sessionId, "printf '\\e[2S\\e[2S'; exit\r");
    await troupe.waitExit(sessionId);
    for (let i = 0; i < 3; i++) await new TestViewer(troupe.client, { sessionId }).done;

    const result = JSON.parse((await troupe.cli(["inspect", "sequences", sessionId, "--json"])).stdout);
    const rows: { name: string; startup?: string; later?: string; bytes: string }[] = result.counts;
    const row = (name: string) => rows.find((candidate) => candidate.name === name);
    expect(rows.reduce((sum, { bytes }) => sum + Number(bytes), 0)).toBe(
      (await troupe.output(sessionId)).length,
    );
    expect([Number(row("CSI S")?.startup ?? 0), row("CSI S")?.later]).toEqual([0, "2"]);
    expect(BigInt(result.startupEndOffset)).toBeGreaterThanOrEqual(commandOffset);
  });
});

test("an ended session reads the same after a restart of the daemon, and of the host", async () => {
  const sessionId = await troupe.script(String.raw`seq 3000; printf '${SAMPLE}\e[>1u'`);
  await troupe.waitExit(sessionId);
  const everything = async () => {
    const viewer = new TestViewer(troupe.client, { sessionId });
    expect(await viewer.done).toBeUndefined();
    return {
      screen: await read(sessionId, { history: {}, styled: true }),
      viewed: viewer.lines(),
      counts: await troupe.client.sessions.countSequences({ sessionId }),
      unhandled: (await troupe.session(sessionId)).unhandledSequences,
    };
  };
  const before = await everything();
  expect(before.viewed).toHaveLength(3004);
  expect(before.unhandled).toEqual({ "CSI > u": 1 });

  // A running session keeps the host alive while the daemon is away.
  await troupe.script("read");
  const { hostPid } = await troupe.client.daemon.getDaemon({});
  await troupe.restart();
  expect((await troupe.client.daemon.getDaemon({})).hostPid).toBe(hostPid);
  expect(await everything()).toEqual(before);

  await powerCut(troupe);
  await troupe.start();
  expect(await everything()).toEqual(before);
});
