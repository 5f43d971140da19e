import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launchBrowser, openLink, type TroupeWindow } from "../support/browser.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

// One visit, from the printed link on. Each test goes on from the one before.
let troupe: Troupe;
let browser: Browser;
let window: TroupeWindow;
const requested: string[] = [];

beforeAll(async () => {
  [troupe, browser] = await Promise.all([startTroupe(), launchBrowser()]);
  window = await openLink(browser, troupe.ready.url, {
    prepare: async (page) => page.on("request", (request) => requested.push(request.url())),
  });
});

afterAll(async () => {
  await window?.close().finally(() => Promise.all([browser.close(), troupe.close()]));
});

test("the printed link opens a shell in the project, and leaves no code in the address", async () => {
  await window.waitText(/^\$$/);
  await window.type("echo $((6 * 7)) $PWD\n");
  await window.waitText(`42 ${troupe.project}`);
  expect(window.page.url()).toBe(`${troupe.origin}/`);
});

test("the shell starts at the grid that fills the pane, and is never resized to it", async () => {
  const { cols, rows } = await window.size();
  const sizes = (await troupe.events(await window.sessionId())).filter(({ kind }) => kind.case === "resize");
  expect(sizes.map(({ kind }) => kind.value)).toMatchObject([{ cols, rows }]);
  const room = (await window.page.locator(".terminal-room").boundingBox())!;
  const screen = (await window.page.locator(".xterm-screen").boundingBox())!;
  expect(room.width - screen.width).toBeGreaterThanOrEqual(0);
  expect(room.width - screen.width).toBeLessThan(14 + screen.width / cols + 1);
  expect(room.height - screen.height).toBeGreaterThanOrEqual(0);
  expect(room.height - screen.height).toBeLessThan(screen.height / rows);
});

test("vim edits a file, across a reload, and gives the screen back", async () => {
  await window.type("vim -u NONE -N note.txt\n");
  await window.waitText(/^~$/);
  await window.type("ihello from vim");
  await window.waitText("hello from vim");
  await window.reload();
  await window.waitText("hello from vim");
  await window.press("Escape");
  await window.type(":wq\n");
  await window.waitText(`42 ${troupe.project}`);
  expect(readFileSync(join(troupe.project, "note.txt"), "utf8")).toBe("hello from vim\n");
});

test("resizing the window resizes the program", async () => {
  const before = await window.size();
  await window.page.setViewportSize({ width: 1000, height: 500 });
  await expect.poll(async () => (await window.size()).rows).toBeLessThan(before.rows);
  const { cols, rows } = await window.size();
  expect(cols).toBeLessThan(before.cols);
  await window.type("stty size\n");
  await window.waitText(new RegExp(`^${rows} ${cols}$`));
});

test("a reload loses nothing, and starts nothing", async () => {
  await window.type("seq 300\n");
  await window.waitText(/^300\n\$$/);
  const before = await window.screen({ history: true });
  await window.reload();
  await expect.poll(() => window.screen({ history: true })).toEqual(before);
  expect((await troupe.client.sessions.listSessions({})).sessions).toHaveLength(1);
});

test("the page reconnects to a restarted daemon, and keys typed meanwhile arrive once", async () => {
  // Keys that have waited ten seconds are dropped, and a daemon's start is not timed here.
  await window.page.evaluate(`void (Date.now = () => ${Date.now()})`);
  await troupe.kill();
  await window.page.getByText("Disconnected", { exact: true }).waitFor();
  await window.type("echo typed-$((1 + 1))\n");
  await troupe.start();
  await window.waitText(/^typed-2\n\$$/);
  expect((await window.screen()).filter((row) => row === "typed-2")).toHaveLength(1);
});

test("Stop ends the session and keeps its screen, and Restart begins a new one", async () => {
  const old = await window.sessionId();
  await window.button("Stop").click();
  await window.page.getByRole("status").getByText("Stopped").waitFor();
  await window.waitText("typed-2");
  await window.button("Restart").click();
  await expect.poll(() => window.screen({ history: true })).toEqual(["$"]);
  expect((await troupe.session(await window.sessionId())).replaces).toBe(old);
  await window.type("echo again-$((1 + 2))\n");
  await window.waitText("again-3");
});

test("the page asks no other host for anything, and has not fetched the inspector", () => {
  expect(requested.filter((url) => !url.startsWith(`${troupe.origin}/`))).toEqual([]);
  expect(requested.filter((url) => url.includes("/main-"))).not.toEqual([]);
  // Few enough for the six connections of HTTP/1.1 to fetch in two rounds.
  expect(new Set(requested.filter((url) => /\.(js|css)$/.test(url))).size).toBeLessThanOrEqual(10);
  expect(requested.filter((url) => /panel|inspector|stately/.test(url))).toEqual([]);
});
