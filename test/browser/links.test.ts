import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SessionState } from "../../proto/gen/troupe/v1/session_pb.js";
import { openLink, TroupeWindow } from "../support/browser.js";
import { useStage } from "../support/desk.js";

const stage = useStage();

test("a link signs in once, a signed-in page ignores a spent one, and a revoked page says what to do", async () => {
  const { troupe, browser } = stage;
  const sessionId = await troupe.shell();
  const { url } = await troupe.client.access.createLink({ sessionId });
  const window = await openLink(browser, url);
  await window.waitText("$");
  const { tokens } = await troupe.client.access.listTokens({});

  const stranger = await openLink(browser, url);
  await stranger.page.getByText("This page has no valid sign-in").waitFor();
  expect(await stranger.screen()).toEqual([]);
  await stranger.close();

  await window.page.goto("about:blank");
  await window.page.goto(url);
  await window.waitText("$");

  await troupe.client.access.revokeToken({ tokenId: tokens.at(-1)!.id });
  await window.page.getByText("This page has no valid sign-in").waitFor();
  expect((await troupe.session(sessionId)).state).toBe(SessionState.RUNNING);
  await window.page.goto((await troupe.client.access.createLink({ sessionId })).url);
  await window.page.getByRole("status").getByText("Connected", { exact: true }).waitFor();
  expect(await window.page.getByRole("tab").count()).toBe(1);
  await window.close();
});

test("a read-only link watches and copies, and offers nothing that would change the session", async () => {
  const { troupe, browser } = stage;
  const sessionId = await troupe.script("echo on show; exec cat");
  const window = await openLink(
    browser,
    (await troupe.client.access.createLink({ sessionId, readOnly: true })).url,
  );
  await window.page.getByRole("status").getByText("Watching").waitFor();
  await window.type("unsent");
  await window.select("show");
  await window.press("Control+c");
  await expect.poll(() => window.page.evaluate("navigator.clipboard.readText()")).toBe("show");
  for (const name of ["Stop", "Restart", "New terminal", "Inspector"])
    expect(await window.button(name).count()).toBe(0);
  expect(await window.size()).toEqual({ cols: 120, rows: 40 });

  await window.page.goto((await troupe.client.access.createLink({ sessionId })).url);
  await window.page.getByRole("status").getByText("Connected", { exact: true }).waitFor();
  await window.type("sent");
  await expect.poll(() => troupe.screen(sessionId)).toEqual(["on show", "sent"]);
  await window.close();
});

test("troupe returns to the shell that the page started in its directory, while that runs", async () => {
  const { troupe, browser } = stage;
  const [cwd, other] = [join(troupe.project, "returning"), join(troupe.project, "returning/other")];
  mkdirSync(other, { recursive: true });
  async function open(cwd: string) {
    const window = await openLink(browser, (await troupe.cli([], { cwd })).stdout.trim());
    const sessionId = await window.sessionId();
    await window.close();
    return sessionId;
  }
  const first = await open(cwd);
  const tools = await troupe.shell({ cwd });
  expect(await open(other)).not.toBe(first);
  expect(await open(cwd)).toBe(first);
  await troupe.client.sessions.stopSession({ sessionId: first });
  expect([first, tools]).not.toContain(await open(cwd));
});

test("a project's link starts a shell unless the window has one, and a new window takes over abandoned tabs", async () => {
  const { troupe, browser } = stage;
  const projectId = (await troupe.client.projects.listProjects({})).projects[0]!.id;
  const link = async () => (await troupe.client.access.createLink({ projectId })).url;
  const window = await openLink(browser, await link());
  const id = await window.sessionId();
  await window.page.goto("about:blank");
  await window.page.goto(await link());
  await window.waitText("$");
  expect([await window.sessionId(), await window.page.getByRole("tab").count()]).toEqual([id, 1]);

  const next = new TroupeWindow(await window.page.context().newPage());
  const { id: tabId } = (await window.tab())!;
  await window.page.close();
  const states = async () =>
    (await troupe.client.inspect.listActors({})).actors.find(({ name }) => name === tabId)?.states;
  await expect.poll(states).toContain("link.reconnecting");
  await next.page.goto(troupe.origin);
  expect(await next.sessionId()).toBe(id);
  await next.close();
});
