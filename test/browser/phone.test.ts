import { expect, test } from "vitest";
import { USUAL, useDesk, useStage } from "../support/desk.js";

const stage = useStage();
const desk = useDesk(stage, USUAL, {
  viewport: { width: 375, height: 667 },
  hasTouch: true,
  isMobile: true,
});

test("a swipe scrolls the history, or turns the wheel for a program that has the mouse", async () => {
  const puppet = await desk.puppet("row\n".repeat(200));
  await desk.window.waitRows(201);
  const swipeDown = async () => {
    for (const row of [2, 5, 8, 11, 12.5]) {
      const touchPoints = [await desk.window.point(1, row)];
      await desk.cdp.send("Input.dispatchTouchEvent", {
        type: row === 2 ? "touchStart" : "touchMove",
        touchPoints,
      });
    }
    await desk.cdp.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  };
  await swipeDown();
  await expect
    .poll(() => desk.window.terminal(({ buffer: { active } }) => active.baseY - active.viewportY))
    .toBe(10);
  puppet.print("\x1b[?1000h\x1b[?1006h");
  await desk.page.locator(".enable-mouse-events").waitFor();
  await swipeDown();
  await expect.poll(() => puppet.received().match(/\x1b\[<64;/g)?.length).toBe(10);
});

test("a row of keys stands in for the missing ones, and nothing overflows", async () => {
  const puppet = await desk.puppet();
  for (const name of ["Esc", "Tab", "Up", "Ctrl", "Left", "Ctrl"]) await desk.window.button(name).tap();
  await desk.window.type("cc");
  puppet.print("\x1b[?1hset");
  await desk.window.waitText("readyset");
  await desk.window.button("Down").tap();
  await puppet.expectInput("\x1b\t\x1b[A\x1b[1;5D\x03c\x1bOB");
  expect(await desk.page.evaluate("document.documentElement.scrollWidth")).toBe(375);

  await desk.window.button("Sidebar").tap();
  await desk.page.getByRole("navigation").getByText("puppet").tap();
  expect(await desk.page.getByRole("navigation").isVisible()).toBe(false);
});

test("Escape closes the sidebar, and does not reach the program under it", async () => {
  const puppet = await desk.puppet();
  await desk.window.button("Sidebar").tap();
  await desk.window.press("Escape");
  await desk.page.getByRole("navigation").waitFor({ state: "hidden" });
  await desk.window.press("Escape");
  await puppet.expectInput("\x1b");
});
