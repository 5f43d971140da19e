import { expect, test } from "vitest";
import { SessionState } from "../../proto/gen/troupe/v1/session_pb.js";
import { useDesk, useStage } from "../support/desk.js";

const stage = useStage();
const desk = useDesk(stage);
const tabs = () => desk.page.getByRole("tab");
const sidebar = () => desk.page.getByRole("navigation");

test("a session that a tool starts appears in the sidebar, and closing its tab does not stop it", async () => {
  const id = await stage.troupe.script("echo from a tool; exec cat", { name: "tooled" });
  await sidebar().getByText("tooled").click();
  await desk.window.waitText("from a tool");
  await tabs().getByTitle("Close tab (its session keeps running)").click();
  await desk.page.getByText("“tooled” is still running").waitFor();
  expect([await tabs().count(), (await stage.troupe.session(id)).state]).toEqual([0, SessionState.RUNNING]);

  await desk.window.button("End it").click();
  await desk.window.button("Delete tooled and its output").click();
  await desk.window.button("Delete for good").click();
  await expect.poll(async () => (await stage.troupe.client.sessions.listSessions({})).sessions).toEqual([]);
});

test("tabs are renamed, reordered and split, and come back so after a reload", async () => {
  const [one, , three] = [await desk.named("one"), await desk.named("two"), await desk.named("three")];
  await tabs().nth(1).dblclick();
  await desk.window.type("second\n");
  await tabs().nth(2).dragTo(tabs().nth(0));
  await expect.poll(() => tabs().allInnerTexts()).toEqual(["three", "one", "second"]);
  await tabs().nth(1).click();
  await desk.window.button("Split").click();
  await desk.window.reload();
  await expect.poll(() => tabs().allInnerTexts()).toEqual(["three", "one", "second"]);

  await desk.window.type("right");
  await desk.page.locator(".xterm").first().click();
  await desk.window.type("left");
  await expect
    .poll(() => Promise.all([three, one].map((id) => stage.troupe.screen(id))))
    .toEqual([["left"], ["right"]]);
  const widths = await Promise.all([three, one].map(async (id) => (await stage.troupe.session(id)).cols));
  expect(Math.max(...widths)).toBeLessThan(70);
});

test("a tab shows as it is pressed, takes keys after a drag, and its cross closes it unseen", async () => {
  const [first, second] = [await desk.puppet(), await desk.puppet()];
  await first.tab.hover();
  await desk.page.mouse.down();
  expect(await desk.window.sessionId()).toBe(first.id);
  await desk.page.mouse.up();
  await first.expectInput("");
  await second.tab.dragTo(first.tab);
  await expect
    .poll(() => desk.page.evaluate("document.activeElement === troupe.terminal.textarea"))
    .toBe(true);
  await second.expectInput("");

  await first.tab.hover();
  await first.tab.locator(".close").hover();
  await desk.page.mouse.down();
  expect(await desk.window.sessionId()).toBe(second.id);
  await desk.page.mouse.up();
  await first.tab.waitFor({ state: "detached" });
});

test("the active tab stays in view when the window narrows, and the wheel reaches the others", async () => {
  for (const name of ["one", "two", "three", "four", "five"]) await desk.named(name);
  const inView = (index: number) => async () => {
    const strip = (await desk.page.getByRole("tablist").boundingBox())!;
    const { x, width } = (await tabs().nth(index).boundingBox())!;
    return x > strip.x - 1 && x + width < strip.x + strip.width + 1;
  };
  await desk.page.setViewportSize({ width: 400, height: 720 });
  await expect.poll(inView(4)).toBe(true);
  expect(await inView(0)()).toBe(false);
  await tabs().nth(4).hover();
  await desk.page.mouse.wheel(0, -1000);
  await expect.poll(inView(0)).toBe(true);
  await desk.page.setViewportSize({ width: 1280, height: 720 });
});

test("the palette goes by the starts of words, and a session's whole name comes before any command", async () => {
  const rest = await desk.named("rest");
  await desk.named("構築ログ");
  await desk.window.press("Control+Shift+K");
  for (const [typed, ...found] of [
    ["clear"],
    ["search", "Find in scrollback"],
    ["DARK the", "Theme: dark"],
    ["tab ne", "Next tab", "New terminal"],
    ["築", "構築ログ"],
    [rest.slice(0, 8), "rest"],
    ["res", "Restart session", "rest"],
  ]) {
    await desk.page.getByRole("combobox").fill(typed!);
    await expect.poll(() => desk.page.locator("[role=option] > :first-child").allInnerTexts()).toEqual(found);
  }
  await desk.window.type("t\n");
  await expect.poll(() => desk.window.sessionId()).toBe(rest);
  expect((await stage.troupe.client.sessions.listSessions({})).sessions).toHaveLength(2);
});
