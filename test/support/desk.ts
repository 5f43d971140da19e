import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser, CDPSession, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { Profile } from "../../proto/gen/troupe/v1/session_pb.js";
import { launchBrowser, openLink, type TroupeWindow, type WindowOptions } from "./browser.js";
import { Relay } from "./relay.js";
import { startTroupe, type Troupe } from "./troupe.js";

/** Shows what is appended to one file, and writes each byte that it is sent to another. */
const PUPPET =
  'stty raw -echo opost; : >"$PUPPET.in"; tail -f -s 0.05 -n +1 "$PUPPET.out" & exec cat >>"$PUPPET.in"';
/** Not a loopback name, so that a page from it is no secure context. */
const PLAIN_HOST = "troupe.test";

export const CAPTURE_MOUSE = "\x1b[?1003h\x1b[?1006h";
export const BRACKETED_PASTE = "\x1b[?2004h";

/** The lines "1" to `count`, each with its line feed. */
export const numbered = (count: number) =>
  Array.from({ length: count }, (_, index) => `${index + 1}\n`).join("");

export interface Setting {
  name: string;
  /** The asynchronous clipboard API. */
  api: "present" | "denied" | "absent";
  mac?: boolean;
  profile: Profile;
}

export const USUAL: Setting = {
  name: "asynchronous clipboard present",
  api: "present",
  profile: Profile.TERMINAL,
};
export const SETTINGS: Setting[] = [
  USUAL,
  { name: "asynchronous clipboard denied, in an agent", api: "denied", profile: Profile.AGENT },
  { name: "asynchronous clipboard absent, on plain HTTP", api: "absent", profile: Profile.TERMINAL },
  { name: "macOS bindings, in an agent", api: "present", mac: true, profile: Profile.AGENT },
];

/** A daemon, a relay and a browser for one test file. */
export function useStage() {
  const stage = {} as { troupe: Troupe; browser: Browser; relay: Relay; bystander: Page };
  beforeAll(async () => {
    [stage.troupe, stage.browser] = await Promise.all([
      startTroupe({
        config: `[providers.puppet]\ncommand = "bash"\nargs = ["-c", ${JSON.stringify(PUPPET)}]
          prompt_args = ["{}"]\nplan_args = ["plan"]\nskill_folders = ["skills"]\n`,
      }),
      launchBrowser({ args: [`--host-resolver-rules=MAP ${PLAIN_HOST} 127.0.0.1`, "--no-proxy-server"] }),
    ]);
    stage.relay = await new Relay(stage.troupe).start();
    // Another profile's page, which may always use the clipboard that the whole browser shares.
    stage.bystander = (await openLink(stage.browser, stage.troupe.origin)).page;
  });
  afterAll(async () => {
    stage.relay?.close();
    await Promise.all([stage.browser?.close(), stage.troupe?.close()]);
  });
  return stage;
}

export type Stage = ReturnType<typeof useStage>;

/** One window for a group of tests. Each test starts with no tab and no session. */
export function useDesk(stage: Stage, setting: Setting = USUAL, options: WindowOptions = {}) {
  const desk = new Desk(stage, setting);
  beforeAll(() => desk.open(options));
  afterEach(() => desk.tidy());
  afterAll(() => desk.window.close());
  return desk;
}

let puppets = 0;

export class Desk {
  window!: TroupeWindow;
  cdp!: CDPSession;

  constructor(
    readonly stage: Stage,
    readonly setting: Setting,
  ) {}

  get page() {
    return this.window.page;
  }

  async open(options: WindowOptions) {
    const { api, mac } = this.setting;
    const { troupe, browser, relay } = this.stage;
    const { url } = await troupe.client.access.createLink({});
    const prepare = async (page: Page) => {
      this.cdp = await page.context().newCDPSession(page);
      if (mac)
        await page.addInitScript('Object.defineProperty(navigator, "platform", { value: "MacIntel" })');
      await options.prepare?.(page);
    };
    const link = relay.link(url, api === "absent" ? PLAIN_HOST : undefined);
    this.window = await openLink(browser, link, {
      ...(api !== "present" && { permissions: [] }),
      ...options,
      prepare,
    });
    await this.page.getByText("No tab is open").waitFor();
    expect(await this.page.evaluate("'clipboard' in navigator")).toBe(api !== "absent");
  }

  async tidy() {
    const { troupe, relay } = this.stage;
    relay.mend();
    await this.page.evaluate("window.undo?.splice(0).reverse().forEach((undo) => undo())");
    // No shortcut works behind a dialog.
    if (await this.page.getByRole("dialog").count()) await this.window.press("Escape");
    while (await this.page.getByRole("tab").count()) await this.window.press("Control+Shift+X");
    const { sessions } = await troupe.client.sessions.listSessions({});
    await Promise.all(
      sessions.map(({ id }) => troupe.client.sessions.removeSession({ sessionId: id, force: true })),
    );
    await this.page.getByText("No tab is open").waitFor();
    await this.window.expireMessages();
    await this.page.locator(".toast").waitFor({ state: "detached" });
    expect(this.window.errors.splice(0)).toEqual([]);
  }

  /** Opens a session's link in the page as it stands. */
  async show(sessionId: string) {
    await this.page.evaluate(`location.hash = "session=${sessionId}"`);
    await expect.poll(() => this.window.sessionId()).toBe(sessionId);
    await this.window.attached();
  }

  /** Starts `cat` under this name, and shows it. */
  async named(name: string) {
    const id = await this.stage.troupe.create({ command: ["cat"], name });
    await this.show(id);
    await this.page.getByRole("tab", { name, exact: true }).waitFor();
    return id;
  }

  /** Starts a program that the test speaks for, shows it, and waits until `text` is on the screen. */
  async puppet(text = "alpha bravo charlie\n", profile = this.setting.profile, request = {}) {
    const { troupe } = this.stage;
    const base = join(troupe.root, `puppet-${++puppets}`);
    writeFileSync(`${base}.out`, `${text}ready`);
    const program =
      profile === Profile.TERMINAL ? { command: ["bash", "-c", PUPPET] } : { provider: "puppet" };
    const id = await troupe.create({
      ...program,
      ...request,
      profile,
      name: `puppet ${puppets}`,
      env: { PUPPET: base },
    });
    await troupe.waitText(id, "ready");
    await this.show(id);
    await this.window.waitText("ready");
    const received = () => readFileSync(`${base}.in`, "utf8");
    return {
      id,
      tab: this.page.getByRole("tab", { name: `puppet ${puppets}`, exact: true }),
      received,
      print: (more: string) => appendFileSync(`${base}.out`, more),
      /** Types a last key, to be sure that nothing else is on its way, and compares all that came before it. */
      expectInput: async (expected: string) => {
        await this.window.type(".");
        await expect.poll(received).toBe(`${expected}.`);
      },
    };
  }

  select(text: string) {
    return this.window.select(text, this.setting.mac ? "Alt" : "Shift");
  }

  /** Selects under a program that captures the mouse, then moves the pointer, which clears the highlight. */
  async retain(text: string) {
    await this.select(text);
    const { x, y } = await this.window.point(40, 6);
    await this.page.mouse.move(x, y);
    await this.window.waitState({ selection: "retained" });
  }

  highlighted(): Promise<string> {
    return this.window.terminal((terminal) => terminal.getSelection());
  }

  clipboard() {
    return this.stage.bystander.evaluate(() => navigator.clipboard.readText());
  }

  async setClipboard(text: string) {
    await this.stage.bystander.evaluate((value) => navigator.clipboard.writeText(value), text);
    // A write resolves before the browser has it. A read queues behind it.
    await this.clipboard();
  }

  /** Expects a gesture to put exactly this text on the clipboard. */
  async expectCopy(gesture: () => Promise<unknown>, text: string) {
    await this.setClipboard("untouched");
    await gesture();
    await expect.poll(() => this.clipboard()).toBe(text);
  }

  /** A key as a layout reports it. `commands` are the editing commands that the system binds to it. */
  async key(event: {
    key: string;
    code: string;
    keyCode: number;
    modifiers?: number;
    text?: string;
    commands?: string[];
  }) {
    const { keyCode: windowsVirtualKeyCode, ...rest } = event;
    await this.cdp.send("Input.dispatchKeyEvent", {
      type: event.text ? "keyDown" : "rawKeyDown",
      windowsVirtualKeyCode,
      ...rest,
    });
    await this.cdp.send("Input.dispatchKeyEvent", {
      type: "keyUp",
      windowsVirtualKeyCode,
      key: event.key,
      code: event.code,
    });
  }

  /** The command that an item of the browser's Edit menu runs. Only a key can carry it, so a bare modifier does. */
  menu(command: "copy" | "paste") {
    return this.key({ key: "Shift", code: "ShiftLeft", keyCode: 16, commands: [command] });
  }

  /** Ctrl+C or Ctrl+V, and on macOS Cmd with the command that macOS binds to it. */
  shortcut(command: "copy" | "paste") {
    const letter = command === "copy" ? "C" : "V";
    if (!this.setting.mac) return this.window.press(`Control+${letter.toLowerCase()}`);
    const key = { key: letter.toLowerCase(), code: `Key${letter}`, keyCode: letter.charCodeAt(0) };
    return this.key({ ...key, modifiers: META, commands: [command] });
  }

  /** Replaces a method in the page until the test ends. `by` is a function's source, and may call `real`. */
  async replace(owner: string, method: string, by: string) {
    await this.page.evaluate(`{
      const owner = ${owner}, original = owner?.${method}, real = original?.bind(owner);
      if (owner) { owner.${method} = ${by}; (window.undo ??= []).push(() => { owner.${method} = original; }); }
    }`);
  }

  /** Makes the copy command and the asynchronous write fail. */
  async blockCopying() {
    await this.replace("document", "execCommand", "() => false");
    await this.replace("navigator.clipboard", "writeText", "() => Promise.reject(new Error())");
  }

  /** Keeps calls of the asynchronous API pending, as a permission prompt does, until the result is called. */
  async delay(method: "readText" | "writeText") {
    const gated =
      "async (...args) => { await new Promise((go) => { window.go = go; }); return (window.answer = real(...args)); }";
    await this.replace("navigator.clipboard", method, gated);
    return () =>
      this.page.evaluate("(async () => { go(); await null; await null; await answer.catch(() => {}); })()");
  }

  get recovery() {
    return this.page.getByRole("textbox", { name: "Text to copy manually" });
  }

  get copyButton() {
    return this.window.button("Copy selection");
  }

  async disconnect() {
    this.stage.relay.cut();
    await this.page.getByText("Disconnected", { exact: true }).first().waitFor();
  }

  async reconnect() {
    this.stage.relay.mend();
    await this.page.evaluate('dispatchEvent(new Event("online"))');
    await this.page.getByText("Disconnected", { exact: true }).first().waitFor({ state: "detached" });
    await this.window.attached();
  }
}

/** Modifier bits of the DevTools protocol. */
export const ALT = 1;
export const CTRL = 2;
export const META = 4;
export const SHIFT = 8;
