// Exports, played by asciinema's own player.
import { fileURLToPath } from "node:url";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launchBrowser } from "../support/browser.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

const PLAYER = fileURLToPath(
  new URL("../../node_modules/asciinema-player/dist/bundle/asciinema-player", import.meta.url),
);

let t: Troupe;
let browser: Browser;
let id: string;
beforeAll(async () => {
  // With a `clear` that prints nothing, only Troupe's own event erases the screen.
  const files = { ".bashrc": "PS1='$ '\nclear() { :; }\n" };
  [t, browser] = await Promise.all([startTroupe({ files }), launchBrowser()]);
  id = await t.shell({ cols: 80, rows: 12 });
  const enter = async (line: string) => t.waitOutput(id, "\\n\\$ $", await t.send(id, `${line}\r`));
  await enter("seq 5");
  await t.waitOutput(id, "clear", await t.send(id, "clear"));
  await enter("");
  await enter(String.raw`printf 'a\xf0\x9f'; sleep .1; printf '\x8c\xb5b \e[31mred\e[m x\xfey\n'`);
  await t.client.sessions.resizeSession({ sessionId: id, cols: 40, rows: 10 });
  await enter("stty size");
  await t.send(id, "exit 3\r");
  await t.waitExit(id);
});
afterAll(() => Promise.all([t.close(), browser.close()]));

test.each(["v3", "v2"])("the player plays %s to the session's last screen", async (format) => {
  const { stdout } = await t.cli(["export", id, "--format", format]);
  const page = await browser.newPage();
  await page.addStyleTag({ path: `${PLAYER}.css` });
  await page.addScriptTag({ path: `${PLAYER}.min.js` });
  const markers = await page.evaluate((data) => {
    const player = (window as any).AsciinemaPlayer.create({ data }, document.body, {
      autoPlay: true,
      speed: 4,
    });
    const labels: string[] = [];
    player.addEventListener("marker", ({ label }: any) => labels.push(label));
    return new Promise((resolve) => player.addEventListener("ended", () => resolve(labels)));
  }, stdout);
  expect(markers).toEqual(["seq 5", "clear", expect.stringMatching(/^printf /), "stty size", "exit 3"]);
  await expect
    .poll(async () => (await page.locator(".ap-term-text > *").allTextContents()).map((row) => row.trimEnd()))
    .toEqual([
      "",
      String.raw`$ printf 'a\xf0\x9f'; sleep .1; printf '`,
      String.raw`\x8c\xb5b \e[31mred\e[m x\xfey\n'`,
      "a🌵b red xy",
      "$ stty size",
      "10 40",
      "$ exit 3",
      "exit",
      ...["", ""],
    ]);
  await page.close();
});
