import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { launchBrowser, openSession, type TroupeWindow } from "../support/browser.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
let browser: Browser;
beforeAll(async () => {
  [t, browser] = await Promise.all([startTroupe(), launchBrowser()]);
});
afterAll(() => Promise.all([browser.close(), t.close()]));

async function open(id: string) {
  const window = await openSession(browser, t, id);
  onTestFinished(() => window.close());
  return window;
}

const everything = (window: TroupeWindow) => async () => (await window.screen({ history: true })).join("\n");

async function enter(window: TroupeWindow, keys: string, output: string) {
  await window.type(`${keys}\n`);
  await window.waitText(new RegExp(`${output}\n\\$$`));
}

test("a clear typed in one window empties every window, also after a reload and after Restart", async () => {
  const id = await t.shell();
  const [watching, typing] = [await open(id), await open(id)];
  await enter(typing, "seq -f old%g 200", "old200");
  await expect.poll(everything(watching)).toContain("old1\n");
  await typing.type("clx");
  await typing.press("Backspace");
  await enter(typing, "s", "not found");
  await watching.waitText("not found");
  for (const window of [typing, watching]) expect(await everything(window)()).not.toContain("old");
  await watching.reload();
  await watching.waitText("not found");
  expect(await everything(watching)()).not.toContain("old");

  await typing.button("Restart").click();
  await expect.poll(() => typing.screen()).toEqual(["$"]);
  await typing.click(5, 5);
  await enter(typing, "seq -f old%g 200", "old200");
  await enter(typing, "/clear", "No such file or directory");
  expect(await everything(typing)()).not.toContain("old");
});

test("the pill shows the last command as text, also a recalled one, and never a password", async () => {
  const window = await open(await t.shell());
  const pill = () => window.page.locator('[title^="Last command"] .clipped').textContent();
  await enter(window, "echo '<b>one</b>'", "^<b>one</b>");
  await expect.poll(pill).toBe("echo '<b>one</b>'");

  await window.type("read -sp 'Key: '; echo taken\n");
  await window.waitText(/^Key:/);
  await enter(window, "hunter2", "Key: taken");
  await expect.poll(pill).toBe("read -sp 'Key: '; echo taken");
  expect(await window.page.content()).not.toContain("hunter2");

  for (const key of ["ArrowUp", "ArrowUp", "Enter"]) await window.press(key);
  await expect.poll(pill).toBe("echo '<b>one</b>'");
});

test("after a program that captured the mouse is killed, the pointer types nothing and a drag selects", async () => {
  const window = await open(await t.shell());
  await enter(window, `sh -c 'printf "\\033[?1003h\\033[?1006h"; kill -9 $$'`, "Killed.*");
  await window.select("Killed");
  expect(await window.terminal((terminal) => terminal.getSelection())).toBe("Killed");
  await enter(window, "echo clean", "^\\$ echo clean\nclean");
});
