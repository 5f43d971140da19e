import { readFileSync } from "node:fs";
import type { Browser } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { Profile } from "../../clients/sdk/index.js";
import { logged, startWithAgents, waitAgent } from "../support/agents.js";
import { launchBrowser, openSession, type TroupeWindow, type WindowOptions } from "../support/browser.js";
import { startFromDialog } from "../support/new-session.js";
import type { Troupe } from "../support/troupe.js";

const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

let t: Troupe;
let browser: Browser;
let w: TroupeWindow;
beforeAll(async () => {
  [t, browser] = await Promise.all([
    startWithAgents({
      config: '[providers.absent]\ncommand = "/nowhere/absent"\ninstall = "get absent"\n',
      files: { ".claude/skills/review/SKILL.md": "---\ndescription: <b>Reviews</b>\n---\n" },
    }),
    launchBrowser(),
  ]);
});
afterEach(async () => {
  await w.close();
  for (const { id } of (await t.client.sessions.listSessions({})).sessions)
    await t.client.sessions.removeSession({ sessionId: id, force: true });
});
afterAll(() => Promise.all([browser.close(), t.close()]));

async function open(request: object, options?: WindowOptions) {
  const id = await t.create(request);
  w = await openSession(browser, t, id, options);
  return id;
}
const text = (selector: string) => expect.poll(() => w.page.locator(selector).allInnerTexts());

test("the dialog starts each profile, and a goal that runs is shown again", async () => {
  await open({ command: ["cat"] });
  const cases = [
    ["Agent", { text: "one\ntwo" }, { profile: Profile.AGENT, provider: "claude" }],
    ["Planning", { provider: "codex" }, { profile: Profile.PLANNING, provider: "codex" }],
    [
      "Worktree agent",
      { worktree: "fix" },
      { profile: Profile.WORKTREE_AGENT, cwd: expect.stringMatching(/fix$/) },
    ],
    ["Skill", { provider: "claude", text: "it" }, { skill: "review", skillArguments: "it" }],
    ["Terminal", {}, { profile: Profile.TERMINAL, program: "bash" }],
    ["Goal", { text: "<i>Green</i> tests" }, { goal: "<i>Green</i> tests" }],
  ] as const;
  const ids: string[] = [];
  for (const [profile, fields, session] of cases) {
    ids.push(await startFromDialog(w, profile, fields));
    expect(await t.session(ids.at(-1)!)).toMatchObject(session);
  }
  await text("[role=tab][aria-selected=true]").toEqual(["<i>Green</i> tests"]);
  await expect.poll(() => logged(t, ids[0]!, "prompt")).toEqual(["one\ntwo"]);
  await w.page.getByRole("tab").first().click();
  expect(await startFromDialog(w, "Goal", { text: "<i>Green</i> tests" })).toBe(ids.at(-1));
  expect(await w.page.getByRole("tab").count()).toBe(7);
});

test("the dialog says what stands in the way, and keeps the prompt", async () => {
  await open({ command: ["cat"] });
  await w.button("New agent").click();
  const provider = w.page.getByRole("combobox", { name: "Provider" });
  await w.page.getByRole("textbox", { name: "First prompt" }).fill("a long thought");
  await provider.selectOption("absent");
  await text("dialog [role=alert]").toEqual([expect.stringContaining("Install it with: get absent")]);
  await provider.selectOption("mine");
  await w.page.getByRole("radio", { name: "Planning" }).check();
  await text("dialog [role=alert]").toEqual(["mine cannot serve this profile."]);
  await w.page.getByRole("radio", { name: "Agent", exact: true }).check();
  await w.page.getByRole("combobox", { name: "Worktree" }).fill("a..b");
  await w.press("Control+Enter");
  await text("dialog [role=alert]").toEqual([expect.stringContaining("a..b")]);
  expect(await w.page.getByRole("textbox", { name: "First prompt" }).inputValue()).toBe("a long thought");
});

test("a selection that is dragged out of the dialog leaves it open, and a click outside closes it", async () => {
  await open({ command: ["cat"] });
  await w.button("New agent").click();
  const prompt = w.page.getByRole("textbox", { name: "First prompt" });
  await prompt.fill("a long thought");
  await prompt.hover();
  await w.page.mouse.down();
  await w.page.mouse.move(10, 300);
  await w.page.mouse.up();
  expect(await w.page.getByRole("dialog").count()).toBe(1);
  await w.page.mouse.click(10, 300);
  await prompt.waitFor({ state: "detached" });
});

test("a turn's states show everywhere, and Ctrl+Enter and Ctrl+Z neither approve nor suspend", async () => {
  const id = await open({ provider: "mine" });
  const shows = async (words: string, title: string) => {
    await text(".agent-state").toEqual([words]);
    await text(".session .detail").toEqual([`${words} · main`]);
    expect(await w.page.getByRole("tab").getAttribute("title")).toBe(`mine: ${words}`);
    await expect.poll(() => w.page.title()).toBe(title);
  };
  await shows("Idle", "Idle · mine · Troupe");
  await w.type("one");
  await w.press("Control+Enter");
  await w.type("ask\n");
  await shows("Needs an answer", "(1 waiting) Needs an answer · mine · Troupe");
  await w.press("Control+Enter");
  await w.press("Control+z");
  await w.press("Escape");
  await w.waitText("approval closed");
  expect([logged(t, id, "prompt"), logged(t, id, "approval")]).toEqual([["one\nask"], [false]]);
  expect(logged(t, id, "input").join("")).not.toContain("\x1a");
  await w.type("hold\n");
  await shows("Working", "Working · mine · Troupe");
  await w.reload();
  await shows("Working", "Working · mine · Troupe");
  await vi.waitFor(async () => expect(await w.screen()).toEqual(await t.screen(id)), 30_000);
});

test("an agent that is out of sight notifies, and one in view does not", async () => {
  // A headless browser shows no notifications, so they are collected.
  const prepare = (page: any) =>
    page.addInitScript(`window.shown = []; window.Notification = class {
      static permission = "default";
      static async requestPermission() { this.permission = "granted"; }
      constructor(title, { body }) { Object.assign(this, { title, body }); shown.push(this); }
      close() { this.closed = true; }
    }`);
  const seen = await open({ provider: "mine", name: "Seen" }, { prepare });
  const hidden = await t.create({ provider: "mine", name: "Hidden" });
  const shown = () => expect.poll(() => w.page.evaluate("shown.map((n) => [n.title, n.body, !!n.closed])"));
  await w.command("Agent notifications: on");
  await t.client.agents.prompt({ sessionId: seen, text: "hello", wait: true });
  await t.client.agents.prompt({ sessionId: hidden, text: "ask" });
  await shown().toEqual([["Hidden needs an answer", "run rm", false]]);
  await expect.poll(() => w.page.title()).toMatch(/^\(1 waiting\) Idle · Seen/);
  await t.send(hidden, "y");
  await shown().toEqual([
    ["Hidden needs an answer", "run rm", true],
    ["Hidden has finished", "main", false],
  ]);
  expect(await w.page.locator(".session [data-unseen]").count()).toBe(1);
  await w.page.evaluate("shown.at(-1).onclick()");
  await expect.poll(() => w.sessionId()).toBe(hidden);
  await expect.poll(() => w.page.locator("[data-unseen]").count()).toBe(0);
});

test("Resume is offered once there is a conversation, and the tab follows it", async () => {
  const id = await open({ provider: "claude" });
  const { conversation } = await waitAgent(t, id, "IDLE");
  expect(await w.button("Resume").count()).toBe(0);
  await w.type("hello\n");
  await w.button("Resume").click();
  await expect.poll(() => w.sessionId()).not.toBe(id);
  const next = await w.sessionId();
  await expect.poll(() => logged(t, next, "args")).toEqual([["--resume", conversation]]);
});

test("an image that is pasted or dropped is saved, and its path is pasted", async () => {
  const id = await open({ provider: "mine" });
  await waitAgent(t, id, "IDLE");
  await w.waitText("footer");
  const pasted = () =>
    [
      ...logged(t, id, "input")
        .join("")
        .matchAll(/\[200~ ?(.*?).\[201~/g),
    ].map(([, path]) => path);
  const bytes = `Uint8Array.from(atob("${PNG}"), (c) => c.charCodeAt(0))`;
  await w.page.evaluate(
    `navigator.clipboard.write([new ClipboardItem({ "image/png": new Blob([${bytes}], { type: "image/png" }) })])`,
  );
  await w.press("Control+v");
  await expect.poll(pasted).toEqual([expect.stringMatching(/\/images\/\w+\.png$/)]);

  const dataTransfer = await w.page.evaluateHandle(`{
    const transfer = new DataTransfer();
    transfer.items.add(new File(["words"], "notes.txt"));
    transfer.items.add(new File([${bytes}], "shot.png", { type: "image/png" }));
    transfer }`);
  await w.page.dispatchEvent(".terminal-room", "drop", { dataTransfer });
  await expect.poll(pasted).toHaveLength(2);
  expect(readFileSync(pasted()[1]!, "base64")).toBe(PNG);
  await w.page.getByText("notes.txt was not pasted").waitFor();
  expect(t.git("status", "--porcelain")).toBe("");
});
