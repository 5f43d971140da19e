// The terminal core on the browser's minified xterm.js, against the same core on the headless one.

import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import fc from "fast-check";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from "vitest";
import { launchBrowser } from "../support/browser.js";
import { captures } from "../support/casts.js";
import { dumpTerminal } from "../support/dump-terminal.js";
import { historyOf, stateOf } from "../support/snapshots.js";
import { batches, play, size, steps } from "../support/terminal-streams.js";
import { hostEmulator } from "../support/terminals.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const PAGE = `
  import { Terminal } from "@xterm/xterm";
  import { createEmulator, terminalOptions } from "./daemon/terminal/emulator.js";
  import { finish } from "./daemon/terminal/finish.js";
  import { restore } from "./daemon/terminal/snapshot.js";
  import { THEMES } from "./daemon/terminal/theme.js";
  import { dumpTerminal } from "./test/support/dump-terminal.js";
  const terminal = new Terminal({ ...terminalOptions(80, 24), theme: THEMES[1] });
  const emulator = createEmulator(terminal);
  terminal.open(document.body);
  terminal.focus();
  const data = [];
  terminal.onData((text) => data.push(text));
  Object.assign(window, { terminal, emulator, finish, restore, THEMES, dumpTerminal, data });
`;

let browser: Browser;
let script: string;
let page: Page;
let errors: Error[];
beforeAll(async () => {
  const stdin = { contents: PAGE, resolveDir: ROOT };
  script = (await build({ stdin, bundle: true, minify: true, target: "es2022", write: false }))
    .outputFiles[0]!.text;
  browser = await launchBrowser();
});
afterAll(() => browser.close());
beforeEach(async () => {
  errors = [];
  page = await browser.newPage();
  page.on("pageerror", (error) => errors.push(error));
  await page.addStyleTag({ path: `${ROOT}/node_modules/@xterm/xterm/css/xterm.css` });
  await page.addScriptTag({ content: script });
});
afterEach(async () => {
  await page.close();
  expect(errors).toEqual([]);
});

/** Gives the page a snapshot of `host` and then the steps, and returns its state in the same task. */
function show(host, rest: ReturnType<typeof batches> = []) {
  return page.evaluate(
    ([state, history, rest]: any) => {
      const { emulator, finish, restore, dumpTerminal } = globalThis as any;
      finish(restore(emulator, state, history));
      for (const step of rest) {
        if (step instanceof Uint8Array) emulator.write(step);
        else if ("clear" in step) emulator.clear(step.clear);
        else if ("mark" in step) emulator.mark(step.mark, 7);
        else emulator.resize(step.cols, step.rows);
      }
      return dumpTerminal(emulator);
    },
    [stateOf(host), historyOf(host), rest.map((s) => (s instanceof Uint8Array ? new Uint8Array(s) : s))],
  );
}

function hostWith(output: string) {
  const host = hostEmulator(30, 5);
  host.send(output);
  return host;
}
const write = (text: string) =>
  page.evaluate(`emulator.write(new TextEncoder().encode(${JSON.stringify(text)}))`);
const drawn = async () => (await page.locator(".xterm-rows > div").allInnerTexts()).map((row) => row.trim());
const numbers = (count: number) => Array.from({ length: count }, (_, n) => `${n + 1}\r\n`).join("");

test("a snapshot and the rest of a stream give the host's state, and emit no data", async () => {
  await fc.assert(
    fc.asyncProperty(size, steps, fc.nat(), async ({ cols, rows }, stream, at) => {
      const cut = at % (stream.length + 1);
      const [first, whole] = [hostEmulator(cols, rows), hostEmulator(cols, rows)];
      play(first, stream.slice(0, cut));
      play(whole, stream);
      expect(await show(first, batches(stream.slice(cut)))).toEqual(dumpTerminal(whole));
    }),
    { seed: 12, numRuns: 150 },
  );
  for (const { cols, rows, bytes } of captures()) {
    const host = hostEmulator(cols, rows);
    host.write(bytes.subarray(0, 9999));
    const shown = await show(host, [bytes.subarray(9999)]);
    host.write(bytes.subarray(9999));
    expect(shown).toEqual(dumpTerminal(host));
  }
  expect(await page.evaluate("data")).toEqual([]);
});

test("a snapshot, an echo, a resize and a clear are drawn", async () => {
  await show(hostWith(`${numbers(100)}$ `));
  await expect.poll(drawn).toEqual(["97", "98", "99", "100", "$"]);
  await write("abc");
  await expect.poll(drawn).toEqual(["97", "98", "99", "100", "$ abc"]);
  await page.evaluate("emulator.resize(4, 3)");
  await expect.poll(drawn).toEqual(["100", "$ ab", "c"]);
  await page.evaluate("emulator.clear(2)");
  await expect.poll(drawn).toEqual(["", "", ""]);
});

test("the scrollbar follows each snapshot", async () => {
  // The second is as long as the first was scrolled, and the third changes the size too.
  const resized = hostWith(numbers(300));
  resized.resize(20, 8);
  for (const host of [hostWith(numbers(100)), hostWith(numbers(97)), resized]) {
    await show(host);
    const bottom = host.terminal.buffer.normal.baseY;
    await expect.poll(async () => (await drawn())[0]).toBe(`${bottom + 1}`);
    await page.evaluate("terminal.scrollLines(-3)");
    await expect.poll(async () => (await drawn())[0]).toBe(`${bottom - 2}`);
  }
});

test("the mouse is reported as the snapshot says", async () => {
  await show(hostWith("\x1b[?1002h\x1b[?1006h"));
  await page.locator(".xterm-screen").click({ position: { x: 2, y: 2 } });
  expect(await page.evaluate("data")).toEqual(["\x1b[<0;1;1M", "\x1b[<0;1;1m"]);
  await show(hostWith("word"));
  await page.locator(".xterm-screen").dblclick({ position: { x: 2, y: 2 } });
  expect(await page.evaluate("[data.length, terminal.getSelection()]")).toEqual([2, "word"]);
});

test("a program's colours come and go with snapshots, and outlast a change of theme", async () => {
  const background = () =>
    page.evaluate("getComputedStyle(document.querySelector('.xterm-scrollable-element')).backgroundColor");
  await show(hostWith("\x1b]11;#102030\x07"));
  expect(await background()).toBe("rgb(16, 32, 48)");
  await page.evaluate("terminal.options.theme = THEMES[2]");
  expect(await background()).toBe("rgb(16, 32, 48)");
  await show(hostWith(""));
  expect(await background()).toBe("rgb(252, 252, 253)");
});

test("a restored link can be followed", async () => {
  await page.evaluate("terminal.options.linkHandler = { activate: (_, uri) => data.push(uri) }; 0");
  await show(hostWith("\x1b]8;id=1;http://a.test/;x\x07link\x1b]8;;\x07"));
  await expect.poll(drawn).toContain("link");
  await page.locator(".xterm-screen").click({ position: { x: 12, y: 5 } });
  await expect.poll(() => page.evaluate("data")).toEqual(["http://a.test/;x"]);
});
