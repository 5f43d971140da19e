import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { type Event, SnapshotFormat, Theme } from "../../clients/sdk/index.js";
import { Channel } from "../../proto/channel.js";
import { numbers } from "../support/semantics-cases.js";
import { ALL_HISTORY, hostEmulator, read } from "../support/terminals.js";
import { outputOf, startTroupe, type Troupe } from "../support/troupe.js";
import { TestViewer } from "../support/viewer.js";

let troupe: Troupe;
const viewers: TestViewer[] = [];
beforeAll(async () => {
  troupe = await startTroupe();
});
afterEach(() => Promise.all(viewers.splice(0).map((viewer) => viewer.close())));
afterAll(() => troupe.close());

/** A viewer that has the screen and its history. */
async function attach(sessionId: string) {
  const viewer = new TestViewer(troupe.client, { sessionId });
  viewers.push(viewer);
  await expect.poll(() => viewer.replica.whole).toBe(true);
  return viewer;
}

const styled = (viewer: TestViewer) => read(viewer.emulator, { history: ALL_HISTORY, styled: true }).lines;

describe("queries", () => {
  /** Asks once it is sent Enter, then shows all that it reads up to an exclamation mark. */
  const asking = (queries: string) =>
    String.raw`stty raw -echo; printf 'ready\r\n'; read -n1; printf '${queries}asked\r\n'; read -rd ! got; printf %s "$got" | cat -v`;

  test.each([
    [0, Theme.DARK, "1414/1616/1b1b"],
    [1, Theme.LIGHT, "fcfc/fcfc/fdfd"],
    [2, Theme.DARK, "1414/1616/1b1b"],
  ])(
    "with %i viewers, each gets one answer, in order and in the session's colours",
    async (count, theme, rgb) => {
      const id = await troupe.script(asking(String.raw`\e[6n\e[c\e]11;?\a\e[?2004$p\e[>q`), { theme });
      await troupe.waitText(id, "ready");
      for (let i = 0; i < count; i++) await attach(id);
      await troupe.send(id, "x");
      await troupe.waitText(id, "asked");
      // A viewer that comes late causes no second answer either.
      if (count > 0) await attach(id);
      await troupe.send(id, "!");
      await troupe.waitExit(id);
      expect((await troupe.screen(id))[2]).toBe(
        `^[[2;1R^[[?1;2c^[]11;rgb:${rgb}^G^[[?2004;2$y^[P>|xterm.js(6.0.0)^[\\`,
      );
    },
  );

  test("are answered while the daemon is away", async () => {
    const script = String.raw`stty raw -echo; echo ready; until [ -e go ]; do sleep .02; done; printf '\e[5n'; read -rd n; touch answered`;
    await troupe.waitText(await troupe.script(script), "ready");
    await troupe.kill();
    writeFileSync(join(troupe.project, "go"), "");
    await expect.poll(() => existsSync(join(troupe.project, "answered"))).toBe(true);
    await troupe.start();
  });

  test("never reach a real terminal, even one that attaches in the middle of one", async () => {
    const script = String.raw`stty -echo; printf 'a\e[6'; read; printf 'nb\e]11;?\a\e[?u\e[1mc'`;
    const sessionId = await troupe.script(script);
    await expect.poll(async () => `${await troupe.output(sessionId)}`).toBe("a\x1b[6");
    const terminal = hostEmulator(120, 40);
    const requests = new Channel<any>();
    requests.push({ kind: { case: "start", value: { sessionId, format: SnapshotFormat.ANSI } } });
    const events: Event[] = [];
    for await (const { kind } of troupe.client.sessions.attach(requests)) {
      if (kind.case === "event") events.push(kind.value);
      if (kind.case !== "snapshot") continue;
      terminal.write(kind.value.data);
      await troupe.send(sessionId, "\r");
    }
    requests.end();
    terminal.write(outputOf(events));
    expect(`${outputOf(events)}`).toBe("b\x1b[1mc");
    expect([read(terminal).lines[0], terminal.answers]).toEqual(["abc", []]);
  });
});

describe("a viewer that attaches", () => {
  test("inside a sequence sees it take effect", async () => {
    const id = await troupe.script(String.raw`stty -echo; printf '\e[38;5'; read; printf ';208mhi\n'`);
    await expect.poll(async () => `${await troupe.output(id)}`).toBe("\x1b[38;5");
    const viewer = await attach(id);
    await troupe.send(id, "\r");
    expect(await viewer.done).toBeUndefined();
    const cell = viewer.emulator.terminal.buffer.active.getLine(0)!.getCell(0)!;
    expect([viewer.lines(), cell.getFgColor()]).toEqual([["hi"], 208]);
  });

  test("at any moment of a busy program ends with the host's screen and scrollback", async () => {
    const step = String.raw`printf '\e[3%dm%d 漢\e[S\e7\e[2;5r\e[5H\n\e[r\e8\n' $((i % 8)) $i`;
    const id = await troupe.script(
      `until [ -e stop ]; do for _ in {1..50}; do i=$((i+1)); ${step}; done; sleep .005; done`,
    );
    await troupe.waitText(id, "漢");
    for (let i = 0; i < 5; i++) await attach(id);
    writeFileSync(join(troupe.project, "stop"), "");
    await Promise.all(viewers.map((viewer) => viewer.done));
    const { lines } = await troupe.client.sessions.readScreen({ sessionId: id, history: {}, styled: true });
    expect(lines.length).toBeGreaterThan(40);
    for (const viewer of viewers) expect(styled(viewer)).toEqual(lines);
  });

  test("gets the screen first, and then the history", async () => {
    const id = await troupe.script("seq 10000; read");
    await troupe.waitText(id, "^10000$");
    const viewer = await attach(id);
    const [first, ...rest] = viewer.responses.map(({ kind }) => kind.case).filter(Boolean);
    expect([first, rest.at(-1)]).toEqual(["snapshot", "history"]);
    expect(viewer.lines()).toEqual(numbers(1, 10_000));
  });
});

test("a lagging viewer skips ahead, and then has its whole scrollback", async () => {
  const id = await troupe.script("stty -echo; echo ready; read; seq 1000000; read");
  await troupe.waitText(id, "ready");
  const viewer = await attach(id);
  viewer.stall();
  await troupe.send(id, "\r");
  await troupe.waitText(id, "^1000000$");
  viewer.recover();
  await expect.poll(() => viewer.replica.whole && viewer.lines().at(-1)).toBe("1000000");

  // 10,000 rows of scrollback, and 39 of the screen above the cursor's.
  const kept = numbers(1_000_000 - 10_038, 1_000_000);
  expect(viewer.lines()).toEqual(kept);
  expect(await troupe.screen(id, { history: {} })).toEqual(kept);
  const events = viewer.responses.flatMap(({ kind }) => (kind.case === "event" ? [kind.value] : []));
  expect(outputOf(events).length).toBeLessThan(2_000_000);
});
