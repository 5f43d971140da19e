import { expect, onTestFinished, test } from "vitest";
import { launchBrowser, openLink } from "../support/browser.js";
import { startTroupe } from "../support/troupe.js";

test("the palette copies a link, at the page's own address, that watches one session and makes no other", async () => {
  const [t, browser] = await Promise.all([startTroupe(), launchBrowser()]);
  onTestFinished(async () => void (await Promise.all([browser.close(), t.close()])));
  const [sessionId] = await Promise.all([t.script("echo on show; exec cat"), t.shell()]);
  const { url } = await t.client.access.createLink({ sessionId });
  const owner = await openLink(browser, url.replace("127.0.0.1", "localhost"));
  await owner.waitText("on show");
  await owner.command("Copy a link for watching this session");
  await owner.page.getByText("Copied", { exact: true }).waitFor();
  const link = await owner.page.evaluate<string>("navigator.clipboard.readText()");
  expect(new URL(link).hostname).toBe("localhost");

  const watcher = await openLink(browser, link);
  await watcher.waitText("on show");
  await watcher.page.getByRole("status").getByText("Watching").waitFor();
  await expect.poll(() => watcher.page.locator(".session").count()).toBe(1);
  await watcher.press("Control+Shift+K");
  await watcher.page.getByRole("option", { name: "Select all" }).waitFor();
  expect(await watcher.page.getByRole("option", { name: "Copy a link" }).count()).toBe(0);
  await Promise.all([owner.close(), watcher.close()]);
});
