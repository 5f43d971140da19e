import type { Browser } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { Theme } from "../../clients/sdk/index.js";
import { launchBrowser, openSession, type TroupeWindow } from "../support/browser.js";
import { numbers } from "../support/semantics-cases.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

/** Shows each key that the program is sent. */
const KEYS = "stty raw -echo; echo keys; cat -v";

let troupe: Troupe;
let browser: Browser;
const windows: TroupeWindow[] = [];
beforeAll(async () => {
  [troupe, browser] = await Promise.all([startTroupe(), launchBrowser()]);
});
afterEach(() => Promise.all(windows.splice(0).map((window) => window.close())));
afterAll(async () => {
  await browser.close();
  await troupe.close();
});

/** Opens a session in a window of its own, and waits for some text there. */
async function open(id: string, text: string | RegExp) {
  const window = await openSession(browser, troupe, id);
  windows.push(window);
  await window.waitText(text);
  return window;
}

async function reload(window: TroupeWindow, text: string | RegExp) {
  await window.reload();
  await window.waitText(text);
}

const copy = ({ page }: TroupeWindow, text: string) =>
  page.evaluate((value) => navigator.clipboard.writeText(value), text);
const clipboard = ({ page }: TroupeWindow) => page.evaluate(() => navigator.clipboard.readText());

test("a query that was answered is not answered again by a reload", async () => {
  const id = await troupe.script(String.raw`stty -echo; printf '\e[c'; read -rsd c; ${KEYS}`);
  const window = await open(id, "keys");
  for (let i = 0; i < 3; i++) await reload(window, "keys");
  // Input arrives in order, so anything that the page had sent would stand before this key.
  await window.type("!");
  await window.waitText("!");
  expect(await troupe.screen(id)).toEqual(["keys", "    !"]);
});

test.each([1, 2])(
  "with %i pages open, each query gets one answer, in the session's colours",
  async (count) => {
    const script = String.raw`stty raw -echo; printf 'ready\r\n'; read -n1; printf '\e[6n\e[c\e]11;?\a'; cat -v`;
    const id = await troupe.script(script, { theme: Theme.LIGHT });
    for (let i = 0; i < count; i++) await open(id, "ready");
    await troupe.send(id, "x");
    for (const window of windows) {
      await window.waitText("^G");
      await window.type("!");
    }
    await troupe.waitText(id, `!{${count}}`);
    expect(await troupe.screen(id)).toEqual([
      "ready",
      `^[[2;1R^[[?1;2c^[]11;rgb:fcfc/fcfc/fdfd^G${"!".repeat(count)}`,
    ]);
  },
);

test("the normal screen returns after a flood and a reload on the alternate one", async () => {
  const script = String.raw`echo BASE; printf '\e[?1049h'; seq 300000; read; printf '\e[?1049l'; read`;
  const window = await open(await troupe.script(script), /^300000$/);
  await reload(window, /^300000$/);
  await window.press("Enter");
  await expect.poll(() => window.screen({ history: true })).toEqual(["BASE"]);
});

test("a click after a reload is reported in the encoding that the program chose", async () => {
  const window = await open(await troupe.script(String.raw`printf '\e[?1002h\e[?1006h'; ${KEYS}`), "keys");
  await reload(window, "keys");
  await window.click(4, 6);
  await window.waitText(/^ +\^\[\[<0;5;7M\^\[\[<0;5;7m$/);
});

test("two lines pasted at a prompt after a reload wait for Enter", async () => {
  const id = await troupe.shell();
  const window = await open(id, /^\$$/);
  await reload(window, /^\$$/);
  await copy(window, "echo $((1))st\necho $((2))nd");
  await window.press("Control+Shift+V");
  await window.waitText("$((2))nd");
  expect(await troupe.screen(id)).toEqual(["$ echo $((1))st", "echo $((2))nd"]);
  await window.press("Enter");
  await window.waitText(/^1st\n2nd$/);
});

test("a scroll region outlasts a reload", async () => {
  const id = await troupe.script(
    String.raw`stty -echo; echo ready; read; printf '\e[2J\e[HTOP\e[3;8r\e[8H'; read; seq 50; read`,
  );
  const window = await open(id, "ready");
  // The page has set the size by the time that it types. A resize would end the region.
  await window.press("Enter");
  await window.waitText("TOP");
  await reload(window, "TOP");
  await window.press("Enter");
  await expect.poll(() => window.screen()).toEqual(["TOP", "", ...numbers(46, 50)]);
});

test("a page that opens inside a sequence sees it take effect", async () => {
  const id = await troupe.script(String.raw`stty -echo; printf 'a\n\e[38;5'; read; printf ';208mhi\n'; read`);
  await troupe.waitText(id, "a");
  const window = await open(id, "a");
  await window.press("Enter");
  await expect.poll(() => window.screen()).toEqual(["a", "hi"]);
  expect(await window.terminal(({ buffer }) => buffer.active.getLine(1).getCell(0).getFgColor())).toBe(208);
});

test("a huge scroll stalls neither the page nor the host", async () => {
  const id = await troupe.script(String.raw`echo ready; read; printf '\e[999999999S%.0s' {1..20}; ${KEYS}`);
  const window = await open(id, "ready");
  await window.press("Enter");
  await window.waitText("keys");
  await window.type("alive");
  await window.waitText("alive");
  await troupe.waitText(id, "alive");
});

test("narrowing the window and widening it again cuts nothing", async () => {
  const id = await troupe.script("printf '%0100dEND' 0; read");
  const line = `${"0".repeat(100)}END`;
  const window = await open(id, "END");
  for (const [width, fits] of [
    [420, false],
    [1280, true],
  ] as const) {
    await window.page.setViewportSize({ width, height: 720 });
    await expect.poll(async () => (await window.size()).cols > line.length).toBe(fits);
    const rows = async () => [
      await window.screen({ history: true }),
      await troupe.screen(id, { history: {} }),
    ];
    await expect.poll(async () => (await rows()).map((lines) => lines.join(""))).toEqual([line, line]);
  }
  expect(await window.screen({ history: true })).toEqual([line]);
});

test("a reload does not repeat a program's copy, and a program cannot read the clipboard", async () => {
  const script = String.raw`echo ready; read; printf '\e]52;c;%s\a' $(printf theirs | base64); read; stty raw -echo; printf '\e]52;c;?\a'; ${KEYS}`;
  const id = await troupe.script(script);
  const window = await open(id, "ready");
  await window.press("Enter");
  await expect.poll(() => clipboard(window)).toBe("theirs");
  await copy(window, "mine");
  await reload(window, "ready");
  await window.press("Enter");
  await window.waitText("keys");
  await window.type("!");
  await window.waitText("!");
  expect(await clipboard(window)).toBe("mine");
  expect((await troupe.screen(id)).slice(-2)).toEqual(["keys", "    !"]);
});

test("a page that lags skips ahead, and then has its whole scrollback", async () => {
  const id = await troupe.script("stty -echo; echo ready; read; seq 1000000; read");
  const window = await open(id, "ready");
  // The debugger holds the page still for the whole flood.
  const debug = await window.page.context().newCDPSession(window.page);
  await debug.send("Debugger.enable");
  await debug.send("Debugger.pause");
  await troupe.send(id, "\r");
  await troupe.waitText(id, "^1000000$");
  await debug.send("Debugger.disable");

  await window.waitText(/^1000000$/);
  const { rows } = await window.size();
  const kept = numbers(1_000_000 - 10_000 - rows + 2, 1_000_000);
  await expect
    .poll(async () => (await window.screen({ history: true })).join(" ") === kept.join(" "))
    .toBe(true);
  expect(await troupe.screen(id, { history: {} })).toEqual(kept);
});

test("a second window shows what the first does, also after the daemon restarts", async () => {
  const id = await troupe.shell();
  const first = await open(id, /^\$$/);
  await first.type("seq 200; printf '\\e[3S\\e[1;35m%s\\e[m\\n' $((6*7))\n");
  await first.waitText(/^42\n\$$/);
  const second = await open(id, /^42$/);
  const expectSame = async () => {
    const lines = await troupe.screen(id, { history: {} });
    expect(lines.slice(1, 201)).toEqual(numbers(1, 200));
    for (const window of windows) await expect.poll(() => window.screen({ history: true })).toEqual(lines);
  };
  await expectSame();

  await second.type("exit\n");
  await troupe.waitExit(id);
  await troupe.restart();
  await second.reload();
  await expectSame();
});
