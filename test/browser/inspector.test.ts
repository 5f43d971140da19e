import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { violationsIn } from "../support/accessibility.js";
import { launchBrowser, openSession, type TroupeWindow, type WindowOptions } from "../support/browser.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
let browser: Browser;
beforeAll(async () => {
  t = await startTroupe({ env: { MARKED_NAME: "MARKED-value" } });
  // No name resolves, so these tests run offline and cannot reach Stately by accident.
  const offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost";
  browser = await launchBrowser({ args: [offline, "--no-proxy-server"] });
});
afterAll(async () => {
  await browser.close();
  await t.close();
});

async function open(options?: WindowOptions) {
  const id = await t.shell();
  const w = await openSession(browser, t, id, options);
  onTestFinished(async () => {
    await w.close();
    await t.client.sessions.removeSession({ sessionId: id, force: true });
  });
  await w.type("echo pick $((6*7))\n");
  await w.waitText("pick 42\n$");
  return w;
}

/** Selects text, and loses the selection to a key. */
async function loseSelection(w: TroupeWindow) {
  await w.select("pick 42");
  await w.waitState({ selection: { live: "uncopied" } });
  await w.type("x");
  await w.waitState({ selection: "none" });
}

async function inspect(w: TroupeWindow) {
  await w.command("Show or hide the inspector");
  await w.page.locator(".chart-state").first().waitFor();
}

const steps = (page: Page) => page.getByRole("listbox", { name: "Steps" }).getByRole("option");
const chosenStep = (page: Page) => steps(page).and(page.locator("[aria-selected=true]")).innerText();
const taken = (page: Page) =>
  page
    .locator(".chart text[data-taken]")
    .evaluateAll((all) => all.map((text) => text.lastChild!.textContent));
const lit = (page: Page, mood = "active") =>
  page
    .locator(`.chart-state[data-mood=${mood}]`)
    .evaluateAll((all) => all.map((box) => box.getAttribute("data-state")));
const status = (page: Page) => page.locator(".inspector-status").innerText();
const camera = (page: Page) =>
  page.locator(".chart svg > g").evaluate((group: any) => {
    const { a: scale, e: x, f: y } = group.transform.baseVal.consolidate().matrix;
    return { scale, x, y };
  });

test("why did my selection vanish? Two clicks find the transition, long after it", async () => {
  const w = await open();
  const { page } = w;
  await loseSelection(w);
  await w.type("yz");
  for (let col = 0; col < 60; col += 6) await w.click(col, 5);

  await w.button("Inspector").click();
  await w.button("selection.none").click();

  const answer = await chosenStep(page);
  expect(answer).toContain("key.pressed");
  expect(answer).toContain("selection: live.uncopied → none");
  expect(answer).toContain("A terminal key that is neither a modifier nor copy drops the selection.");
  await expect.poll(() => taken(page)).toContain("key.pressed");
  expect(await lit(page)).toContain("selection.none");
  expect(await lit(page, "left")).toEqual(["selection.live", "selection.live.uncopied"]);
  const frame = (await page.locator(".chart").boundingBox())!;
  await expect.poll(async () => (await camera(page)).scale).toBeGreaterThanOrEqual(0.75);
  const label = (await page.locator(".chart text[data-taken]").first().boundingBox())!;
  expect([label.x > frame.x, label.x + label.width < frame.x + frame.width]).toEqual([true, true]);
  expect([label.y > frame.y, label.y + label.height < frame.y + frame.height]).toEqual([true, true]);
});

test("the tree, chart and timeline are live, and can be paused, filtered and stepped through", async () => {
  const w = await open();
  const { page } = w;
  await inspect(w);
  await w.select("pick 42");
  await expect.poll(() => lit(page)).toContain("selection.live.uncopied");
  await w.press("Control+c");
  const tree = page.getByRole("treeitem");
  await expect.poll(() => tree.last().innerText()).toMatch(/^clipboardAttempt.*copied$/s);
  const levels = await tree.evaluateAll((all) =>
    all.map((row) => `${row.ariaLevel} ${row.querySelector("b")!.textContent}`),
  );
  expect(levels.slice(-3)).toEqual(["1 session", "2 tab", "3 clipboardAttempt"]);

  await w.button("Pause").click();
  await w.click(0, 0);
  await expect.poll(() => status(page)).toMatch(/^Paused, \d+ new$/);
  expect(await lit(page)).toContain("selection.live.copied");
  await w.button("Resume").click();
  await expect.poll(() => lit(page)).toContain("selection.none");

  await page.getByRole("searchbox", { name: "Filter" }).fill("selection →");
  await w.button("Previous step").click();
  expect(await chosenStep(page)).toContain("pointer.pressed");
  await w.button("Previous step").click();
  expect(await taken(page)).toEqual(["copy.succeeded", " [copiedThisSelection]"]);
  expect(await lit(page)).toContain("selection.live.copied");
  await w.button("Next step").click();
  expect(await page.locator(".actor-facts del").innerText()).toContain("length=7");

  await page.getByRole("searchbox", { name: "Filter" }).fill("clipboardAttempt written");
  await steps(page).click();
  await expect.poll(() => lit(page)).toEqual(["", "copied"]);
});

test("a refused request is in the timeline, and a removed session leaves the tree", async () => {
  const w = await open();
  const other = await t.script("exit 0");
  await t.waitExit(other);
  await inspect(w);
  const row = w.page.getByRole("treeitem", { name: other.slice(0, 8) });
  await row.click();
  await expect(t.send(other, "late")).rejects.toThrow();
  await expect.poll(() => steps(w.page).first().innerText()).toMatch(/session\.input.*refused/s);
  await w.button("Refused").click();
  expect(await steps(w.page).first().innerText()).toContain("pty.exited");
  await t.client.sessions.removeSession({ sessionId: other });
  await row.waitFor({ state: "detached" });
});

test("it works by keyboard alone, and the chart pans and zooms by mouse too", async () => {
  const w = await open();
  const { page } = w;

  const tabTo = async (selector: string, key = "Tab") => {
    for (let presses = 0; !(await page.locator(`${selector}:focus`).count()); presses++) {
      expect(presses).toBeLessThan(60);
      await w.press(key);
    }
  };
  await w.press("Control+Shift+M");
  await tabTo("[aria-label=Inspector]", "Shift+Tab");
  await w.press("Enter");
  await page.locator(".chart-state").first().waitFor();
  await tabTo("[role=tree]");
  await w.press("ArrowUp");
  await expect.poll(() => lit(page)).toEqual(["", "live", "live.running"]);

  await tabTo(".chart");
  await w.press("0");
  const fitted = await camera(page);
  await w.press("ArrowRight");
  expect((await camera(page)).x).toBeLessThan(fitted.x);
  await w.press("+");
  expect((await camera(page)).scale).toBeGreaterThan(fitted.scale);
  await w.press("0");
  expect(await camera(page)).toEqual(fitted);
  const { x, y } = (await page.locator('[data-state="live.running"]').boundingBox())!;
  await page.mouse.move(x + 5, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + 45, y + 5, { steps: 2 });
  await page.mouse.up();
  await expect.poll(async () => (await camera(page)).x).toBeCloseTo(fitted.x + 40);
  expect(await status(page)).toBe("Live");
  await page.mouse.wheel(0, 200);
  await expect.poll(async () => (await camera(page)).scale).toBeLessThan(fitted.scale);

  await tabTo("[role=listbox]");
  await w.press("End");
  expect(await chosenStep(page)).toContain("xstate.init");
  await w.press("Escape");
  await page.locator(".inspector").waitFor({ state: "detached" });
  await w.type("echo back $((1+1))\n");
  await w.waitText("back 2");
});

test("it says when the daemon is gone, keeps what it had, and follows the next daemon", async () => {
  const w = await open();
  await loseSelection(w);
  await inspect(w);
  await t.kill();
  await expect.poll(() => status(w.page)).toMatch(/^Disconnected/);
  expect(await steps(w.page).filter({ hasText: "drops the selection" }).count()).toBe(1);
  await t.start();
  await expect.poll(() => status(w.page)).toBe("Live");
  await w.waitState({ link: "live" });
  await w.select("pick 42");
  await expect.poll(() => lit(w.page)).toContain("selection.live.uncopied");
});

test.each([
  ["dark", 1280],
  ["light", 1280],
  ["light", 375],
] as const)("axe-core finds nothing serious in the %s theme at %i px", async (colorScheme, width) => {
  const w = await open({ colorScheme, viewport: { width, height: 720 } });
  await loseSelection(w);
  await inspect(w);
  await w.button("selection.none").click();
  const serious = () => violationsIn(w.page, ".inspector");
  expect(await serious()).toEqual([]);
  for (const part of [".actor-tree", ".actor-facts", ".chart", ".timeline-steps"]) {
    const box = (await w.page.locator(part).boundingBox())!;
    expect([part, box.height > 50, box.x + box.width <= width]).toEqual([part, true, true]);
  }
  await w.button("Stately…").click();
  expect(await serious()).toEqual([]);
});

test("on a phone, two fingers zoom the chart", async () => {
  const w = await open({ viewport: { width: 375, height: 720 }, hasTouch: true });
  await inspect(w);
  await expect.poll(async () => (await camera(w.page)).scale).toBeLessThan(1);
  const { scale } = await camera(w.page);
  const y = (await w.page.locator(".chart").boundingBox())!.y + 40;
  const devtools = await w.page.context().newCDPSession(w.page);
  const fingers = (type: "touchStart" | "touchMove", ...xs: number[]) =>
    devtools.send("Input.dispatchTouchEvent", { type, touchPoints: xs.map((x) => ({ x, y })) });
  await fingers("touchStart", 150, 200);
  await fingers("touchMove", 125, 225);
  await expect.poll(async () => (await camera(w.page)).scale).toBeCloseTo(2 * scale);
});

test("the button that opened the panel closes it, and gives the keyboard back", async () => {
  const w = await open();
  await inspect(w);
  await w.button("Inspector").click();
  await w.type("back");
  await w.waitText("$ back");
});

test("the panel can fill the window", async () => {
  const w = await open();
  await inspect(w);
  await expect.poll(async () => (await camera(w.page)).scale).toBeLessThan(1);
  const docked = await camera(w.page);
  await w.button("Fill the window").click();
  expect(await w.page.locator(".inspector").boundingBox()).toEqual({ x: 0, y: 0, ...w.page.viewportSize() });
  await expect.poll(async () => (await camera(w.page)).scale).toBeGreaterThan(docked.scale);
});

/** Stands in for Stately's page: it greets its opener as the real one does, and keeps what it is sent. */
const STATELY = `<script>
  received = [];
  addEventListener("message", ({ data }) => received.push(data));
  opener.postMessage({ type: "@statelyai.connected" }, "*");
</script>`;

test("code loads only when needed, Stately gets state only after consent, and no secret is shown or sent", async () => {
  const loaded: Promise<string>[] = [];
  const foreign: string[] = [];
  const w = await open({
    async prepare(page) {
      page.on("response", (response) => loaded.push(response.text().catch(() => "")));
      await page.context().route(
        (url) => url.origin !== t.origin,
        (route) => {
          foreign.push(route.request().url());
          return route.fulfill({ contentType: "text/html", body: STATELY });
        },
      );
    },
  });
  const { page } = w;
  const hasLoaded = async (text: string) => (await Promise.all(loaded)).some((body) => body.includes(text));
  expect(await hasLoaded("Filter the timeline")).toBe(false);
  await inspect(w);
  expect(await hasLoaded("Filter the timeline")).toBe(true);

  await w.button("Stately…").click();
  expect(await page.getByRole("dialog").innerText()).toContain("third party");
  await w.button("Cancel").click();
  expect([await hasLoaded("@statelyai.connected"), foreign]).toEqual([false, []]);

  await w.button("Stately…").click();
  const [popup] = await Promise.all([page.waitForEvent("popup"), w.button("Send to stately.ai").click()]);
  await popup.waitForFunction("window.received?.length > 0");
  expect(foreign[0]).toBe("https://stately.ai/inspect");
  await page.bringToFront();
  await w.click(0, 0);
  await w.type("echo MARKED-typed $MARKED_NAME\n");
  await w.waitText("MARKED-value\n$");
  await w.select("MARKED-value");
  await w.press("Control+c");
  await expect.poll(() => page.evaluate("navigator.clipboard.readText()")).toBe("MARKED-value");
  await w.press("Control+v");
  await w.waitText(/^\$ MARKED-value$/);

  const received = (): Promise<any[]> => popup.evaluate("received");
  await expect
    .poll(async () => (await received()).map(({ snapshot }) => snapshot?.value))
    .toContain("delivered");
  const tabId = `tab/${(await w.tab())!.id}`;
  const tab = (await received()).find(({ sessionId }) => sessionId === tabId);
  expect(tab).toMatchObject({ type: "@xstate.actor", name: "tab", snapshot: { value: { link: "live" } } });
  expect(JSON.parse(tab.definition).states.selection.initial).toBe("none");

  let shown =
    JSON.stringify(await received()) + (await t.cli(["inspect", "actors", "--history", "--json"])).stdout;
  await page.getByRole("searchbox", { name: "Filter" }).fill("clipboard.");
  await steps(page).filter({ hasText: "clipboard.read" }).first().click();
  shown += await page.locator(".inspector").innerHTML();
  expect(shown).toContain("length");
  const pageToken: string = await page.evaluate(
    () => Object.entries(localStorage).find(([key]) => /token/.test(key))![1],
  );
  for (const secret of ["MARKED", t.ready.token, t.root, pageToken]) expect(shown).not.toContain(secret);

  await w.button("Stop sending to Stately").click();
  await expect.poll(async () => (await received()).at(-1)).toEqual({ type: "@statelyai.disconnected" });
});
