// Each real agent, driven through the page.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { AgentState, TurnOutcome } from "../../clients/sdk/index.js";
import { agentStates, waitAgent } from "../support/agents.js";
import { launchBrowser, openLink, type TroupeWindow } from "../support/browser.js";
import { expectRefusal } from "../support/errors.js";
import { startFromDialog } from "../support/new-session.js";
import type { Troupe } from "../support/troupe.js";
import { MockModel } from "./mock-model.js";
import { PROVIDERS, realUser } from "./real-user.js";

const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/** What each shows when its prompt box is whole and empty, and what it tells the model in planning mode. */
const SIGNS = {
  claude: { box: /^─{20,}\n❯\s*\n─{20,}\n.*\S/, planning: /Plan mode is active/ },
  codex: { box: /^›.Ask Codex to do anything\n+.*mock/, planning: /sandbox_mode. is .read-only/ },
  gemini: { box: /> +Type your message.*workspace/s, planning: /Plan Mode/ },
};

let browser: Browser;
let model: MockModel;
beforeAll(async () => {
  [browser, model] = await Promise.all([launchBrowser(), new MockModel().start()]);
});
afterAll(async () => {
  model.close();
  await browser.close();
});

describe.each(PROVIDERS)("%s", (provider) => {
  let t: Troupe;
  let w: TroupeWindow;
  beforeAll(async () => {
    t = await realUser(process.env.AGENT_FOLDER!, model.url);
    w = await openLink(browser, t.ready.url, { viewport: { width: 1280, height: 800 } });
  });
  beforeEach(() => w.attached());
  /** The session that the checks of one conversation share. It is started anew after a failure. */
  let shared: string | undefined;
  afterEach(async ({ task }) => {
    model.release();
    if (task.result?.state === "fail") {
      console.log((await w.screen()).join("\n"));
      shared = undefined;
      await w.press("Escape");
    }
    for (const { id, provider } of (await t.client.sessions.listSessions({})).sessions)
      if (provider && id !== shared) await t.client.sessions.stopSession({ sessionId: id });
  });
  afterAll(async () => {
    await w.close();
    await t.close();
  });

  const start = (profile: string, fields = {}) => startFromDialog(w, profile, { provider, ...fields });
  const shows = (words: string) =>
    expect.poll(() => w.page.locator(".agent-state").allInnerTexts(), { timeout: 60_000 }).toEqual([words]);
  const turn = (sessionId: string, text: string) =>
    t.client.agents.prompt({ sessionId, text, wait: true, timeout: { seconds: 60n } });
  const lastRequest = () => model.requests.at(-1)!;
  const everything = async () => (await w.screen({ history: true })).join("\n");

  async function answered(text: string) {
    await expect.poll(everything, { timeout: 60_000 }).toContain(text);
    await shows("Idle");
  }

  async function conversation() {
    shared ??= await start("Agent");
    await shows("Idle");
    return shared;
  }

  /** Enter goes apart from the text, as a person's does: an agent takes keys that come at once for a paste. */
  async function submit(id: string, text: string) {
    await w.type(text);
    await w.waitText(text);
    await quiet(id);
    await w.press("Enter");
  }

  function quiet(sessionId: string, ms = 300) {
    const condition = { case: "idle", value: { nanos: ms * 1e6 } } as const;
    // Some animate all the time.
    return t.client.sessions.wait({ sessionId, condition, timeout: { seconds: 2n } }).catch(() => {});
  }

  async function clears(id: string) {
    await turn(id, "please count 40");
    await w.waitText("Old line 40");
    await submit(id, "/clear");
    await expect.poll(everything).not.toContain("Old line");
    await w.waitText(SIGNS[provider].box);
    await quiet(id);
    expect((await t.screen(id, { history: {} })).join("\n")).not.toContain("Old line");
    await expect.poll(() => w.screen()).toEqual(await t.screen(id));
  }

  test("`agent` starts, with a first prompt", async () => {
    await start("Agent", { text: "-x $(y)\nplease say first" });
    await answered("Said first");
    expect(lastRequest().prompt).toContain("-x $(y)\nplease say first");
  });

  test("`planning` starts, in that mode", async () => {
    await start("Planning", { text: "please say plan" });
    await answered("Said plan");
    expect(lastRequest().body).toMatch(SIGNS[provider].planning);
  });

  test("`goal` starts, and its tab shows it", async () => {
    await start("Goal", { text: 'Be "good": please say goal' });
    await answered("Said goal");
    expect(lastRequest().body).toContain("Work until this goal is met");
    expect(await w.page.getByRole("tab", { selected: true }).innerText()).toBe('Be "good": please say goal');
  });

  test("`worktree-agent` starts, in its worktree", async () => {
    const id = await start("Worktree agent", { worktree: "side", text: "please say side" });
    await answered("Said side");
    const { cwd, branch } = await t.session(id);
    expect([branch, cwd === t.project]).toEqual(["side", false]);
    expect(lastRequest().body).toContain(cwd);
  });

  test("`skill` starts, and runs the skill", async () => {
    await start("Skill", { text: "please say Ada" });
    await answered("Said Ada");
    expect(lastRequest().body).toContain("The greeting skill's own words");
  });

  test("`terminal` starts beside it", async () => {
    await startFromDialog(w, "Terminal");
    await w.type("echo $((6 * 7))\n");
    await w.waitText(/^42$/);
  });

  test("a turn with a tool and an approval", async () => {
    const id = await conversation();
    await submit(id, "please make one.txt");
    await shows("Needs an answer");
    await expectRefusal(turn(id, "yes"), "FailedPrecondition", "AGENT_BLOCKED");
    expect(existsSync(join(t.project, "one.txt"))).toBe(false);
    // A dialog ignores keys for a moment after it opens.
    await expect
      .poll(
        async () => {
          if ((await t.session(id)).agent?.state === AgentState.BLOCKED) await w.press("Enter");
          return existsSync(join(t.project, "one.txt"));
        },
        { interval: 1000 },
      )
      .toBe(true);
    await answered("Made one.txt");
  });

  test("the states, and a turn that Esc interrupts", async () => {
    const id = await conversation();
    const held = turn(id, "please hold on");
    await shows("Working");
    await w.waitText("Holding on");
    await w.press("Escape");
    expect((await held).turn?.outcome).toBe(TurnOutcome.INTERRUPTED);
    await shows("Idle");
    expect((await turn(id, "please say next")).turn?.outcome).toBe(TurnOutcome.COMPLETED);
    expect(await agentStates(t, id)).toMatch(
      /^STARTING IDLE ((WORKING )?BLOCKED (WORKING )?IDLE )?WORKING IDLE WORKING IDLE$/,
    );
  });

  test("Ctrl+Enter makes a line break, and approves nothing", async () => {
    const id = await conversation();
    await w.type("upper line");
    await w.waitText("upper line");
    await w.press("Control+Enter");
    await quiet(id);
    await expectRefusal(turn(id, "hello"), "FailedPrecondition", "DRAFT_IN_THE_WAY");
    await submit(id, "please make two.txt");
    await shows("Needs an answer");
    expect(lastRequest().prompt).toContain("upper line\nplease make two.txt");
    for (let presses = 0; presses < 4; presses++) {
      await quiet(id, 700);
      await w.press("Control+Enter");
    }
    await quiet(id, 700);
    await shows("Needs an answer");
    await w.press("Escape");
    await shows("Idle");
    expect(existsSync(join(t.project, "two.txt"))).toBe(false);
  });

  test("Ctrl+Z is consumed", async () => {
    const id = await conversation();
    await w.press("Control+z");
    await submit(id, "please say awake");
    await answered("Said awake");
  });

  test("a paste of many lines is one prompt, in the page and by `Prompt`", async () => {
    const id = await conversation();
    const lines = Array.from({ length: 60 }, (_, n) => `Row ${n} of 漢字`).join("\n");
    const before = model.requests.length;
    await w.page.evaluate((text) => navigator.clipboard.writeText(text), `${lines}\nplease say pasted`);
    await w.press("Control+v");
    await w.waitText(/\[Pasted|say pasted/);
    await quiet(id);
    await w.press("Enter");
    await answered("Said pasted");
    expect((await turn(id, `${lines}\nplease say sent`)).screen.join("\n")).toContain("Said sent");
    expect(model.requests.slice(before).map(({ prompt }) => prompt.includes(lines))).toEqual([true, true]);
  });

  test("`Prompt` submits odd texts as they are", async () => {
    const id = await conversation();
    for (const text of ["1", "again", "again", "a path\tC:\\", "see /tmp", "it costs $5"]) {
      const before = model.requests.length;
      expect((await turn(id, text)).turn?.outcome, text).toBe(TurnOutcome.COMPLETED);
      expect(model.requests[before]?.body).toContain(JSON.stringify(text.split("\t").at(-1)).slice(1, -1));
    }
  });

  test("a menu that is open gets no Enter", async () => {
    const id = await conversation();
    await submit(id, "/model");
    await w.waitText(/Select [Mm]odel/);
    await expect(turn(id, "please say nothing")).rejects.toThrow(/Nothing was typed|Enter was not pressed/);
    await w.waitText(/Select [Mm]odel/);
    await w.press("Escape");
    await w.waitText(SIGNS[provider].box);
    await shows("Idle");
    expect((await turn(id, "please say closed")).screen.join("\n")).toContain("Said closed");
  });

  test("a dropped image reaches the model (Gemini: its path only)", async () => {
    const id = await conversation();
    const dataTransfer = await w.page.evaluateHandle(`{
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(atob("${PNG}"), (c) => c.charCodeAt(0))], "a.png"));
      transfer }`);
    await w.page.dispatchEvent(".terminal-room", "drop", { dataTransfer });
    await w.waitText(/\[Image|\.png/);
    await submit(id, " please say seen");
    if (provider === "gemini") {
      // It asks before it reads outside its workspace.
      await shows("Needs an answer");
      await quiet(id);
      await w.press("Enter");
    }
    await answered("Said seen");
    expect(lastRequest().body).toContain(provider === "gemini" ? `/${id}/images/` : "image/png");
  });

  test("copy, with the mouse captured if it does that", async () => {
    const id = await conversation();
    await turn(id, "please say copied");
    const captured = await w.terminal((terminal) => terminal.modes.mouseTrackingMode !== "none");
    expect(captured).toBe(provider !== "gemini");
    await w.select("Said copied", captured ? "Shift" : undefined);
    await w.press("Control+c");
    await expect.poll(() => w.page.evaluate(() => navigator.clipboard.readText())).toBe("Said copied");
    expect((await turn(id, "please say alive")).turn?.outcome).toBe(TurnOutcome.COMPLETED);
  });

  test("a reload in mid-turn gives the same screen", async () => {
    const id = await conversation();
    await submit(id, "please hold still");
    await w.waitText("Holding still");
    // Its spinner would make any two screens differ, so it is paused for the comparison.
    const { pid } = await t.session(id);
    process.kill(-pid, "SIGSTOP");
    try {
      await quiet(id);
      await expect.poll(() => w.screen()).toEqual(await t.screen(id));
      const before = await everything();
      await w.reload();
      await expect.poll(everything).toBe(before);
      await shows("Working");
    } finally {
      process.kill(-pid, "SIGCONT");
    }
    model.release();
    await answered("Released still");
    await expect
      .poll(async () => (await w.screen()).join("\n") === (await t.screen(id)).join("\n"))
      .toBe(true);
  });

  test("Resume goes on with the conversation", async () => {
    const old = await conversation();
    await turn(old, "please say remembered");
    await w.button("Resume").click();
    await expect.poll(() => w.sessionId()).not.toBe(old);
    shared = await w.sessionId();
    await turn(shared, "please say resumed");
    expect(lastRequest().body).toContain("Said remembered");
  });

  test("`/clear` leaves no old line and a whole prompt", async () => {
    await clears(await conversation());
  });

  test("and so it does after a restart", async () => {
    const old = await conversation();
    await w.button("Restart").click();
    await expect.poll(() => w.sessionId()).not.toBe(old);
    shared = await w.sessionId();
    await clears(shared);
  });

  test("a prompt during the trust dialog is refused", async () => {
    shared = undefined;
    const stranger = await realUser(process.env.AGENT_FOLDER!, model.url, false);
    const page = await openLink(browser, stranger.ready.url);
    try {
      await page.attached();
      const sessionId = await startFromDialog(page, "Agent", { provider });
      // The first is sent while it is still starting.
      for (const text of ["1", "yes"]) {
        const refused = stranger.client.agents.prompt({ sessionId, text });
        await expectRefusal(refused, "FailedPrecondition", "AGENT_BLOCKED", "Nothing was typed");
      }
      await page.waitText(/trust/i);
      await expect.poll(() => page.page.title()).toContain("Needs an answer");
      expect(await agentStates(stranger, sessionId)).toBe("STARTING BLOCKED");

      await expect
        .poll(
          async () => {
            if ((await page.screen()).join().includes("❯ No")) await page.press("ArrowDown");
            else await page.press("Enter");
            await stranger.client.sessions.wait({
              sessionId,
              condition: { case: "idle", value: { seconds: 1n } },
            });
            return (await stranger.session(sessionId)).agent?.state;
          },
          { interval: 2000 },
        )
        .not.toBe(AgentState.BLOCKED);
      await waitAgent(stranger, sessionId, "IDLE");
      const { screen } = await stranger.client.agents.prompt({
        sessionId,
        text: "please say trusted",
        wait: true,
      });
      expect(screen.join("\n")).toContain("Said trusted");
    } finally {
      await page.close();
      await stranger.close();
    }
  });
});
