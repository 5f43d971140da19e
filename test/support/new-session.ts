import { expect } from "vitest";
import type { TroupeWindow } from "./browser.js";

/** Starts a session as a person does, and returns the id that the active tab then shows. */
export async function startFromDialog(
  window: TroupeWindow,
  profile: string,
  { provider, worktree, text }: { provider?: string; worktree?: string; text?: string } = {},
) {
  const before = (await window.tab())?.id;
  await window.button("New agent").click();
  const dialog = window.page.getByRole("dialog", { name: "New session" });
  await dialog.getByRole("radio", { name: profile, exact: true }).check();
  if (provider) await dialog.getByRole("combobox", { name: "Provider" }).selectOption(provider);
  if (worktree) await dialog.getByRole("combobox", { name: "Worktree" }).fill(worktree);
  if (text) await dialog.getByRole("textbox").fill(text);
  await window.button("Start").click();
  await expect.poll(async () => (await window.tab())?.id).not.toBe(before);
  await window.attached();
  return window.sessionId();
}
