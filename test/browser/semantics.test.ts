import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launchBrowser, openSession, type TroupeWindow } from "../support/browser.js";
import { CASES, GRID, type Shown, startCase } from "../support/semantics-cases.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let troupe: Troupe;
let browser: Browser;
beforeAll(async () => {
  [troupe, browser] = await Promise.all([startTroupe(), launchBrowser()]);
});
afterAll(async () => {
  await browser.close();
  await troupe.close();
});

async function pageShows(window: TroupeWindow): Promise<Shown> {
  const lines = await window.screen({ history: true });
  const { baseY, cursorY, cursorX } = await window.terminal(({ buffer: { active } }) => ({
    baseY: active.baseY,
    cursorY: active.cursorY,
    cursorX: active.cursorX,
  }));
  const rows = Array.from({ length: GRID.rows }, (_, row) => lines[baseY + row] ?? "");
  return { history: lines.slice(0, baseY), rows, cursor: [cursorY, cursorX] };
}

test.each(CASES)("$name, live and after a reload", async ({ output, shown }) => {
  const sessionId = await startCase(troupe, output);
  const window = await openSession(browser, troupe, sessionId);
  // The page claims the size as it opens. Input over RPC then leaves the case's grid alone.
  await expect.poll(async () => (await window.size()).cols).toBeGreaterThan(GRID.cols);
  await troupe.client.sessions.resizeSession({ sessionId, ...GRID });
  await expect.poll(() => window.size()).toEqual(GRID);
  await troupe.send(sessionId, "\r");
  await troupe.waitExit(sessionId);
  await expect.poll(() => pageShows(window)).toEqual(shown);

  await window.reload();
  await expect.poll(() => pageShows(window)).toEqual(shown);
  await window.close();
});
