import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { expect } from "vitest";
import { program } from "./programs.js";
import type { Troupe } from "./troupe.js";

const FLAGS = ["--disable-quic", "--disable-background-networking", "--disable-component-update"];

/**
 * Notices and toasts go after 2.5 or 8 seconds, which a test on a busy machine could miss.
 * Here they stay until `expireMessages`.
 */
const HOLD_MESSAGES = `{
  const set = setTimeout, clear = clearTimeout, held = (window.heldMessages = new Map());
  window.setTimeout = (run, ms, ...rest) => {
    if (ms !== 2500 && ms !== 8000) return set(run, ms, ...rest);
    const timer = set(() => {});
    held.set(timer, run);
    return timer;
  };
  window.clearTimeout = (timer) => (held.delete(timer), clear(timer));
}`;

/** Starts Chromium. Share one across a file. */
export function launchBrowser(options: Parameters<typeof chromium.launch>[0] = {}) {
  const executablePath = program("chromium");
  return chromium.launch({ executablePath, ...options, args: [...FLAGS, ...(options.args ?? [])] });
}

export interface WindowOptions extends BrowserContextOptions {
  /** Runs before the page opens its link, as for init scripts and routes. */
  prepare?(page: Page): Promise<unknown>;
}

/** Opens a link in a new browser profile. Close the window after the test. */
export async function openLink(browser: Browser, url: string, { prepare, ...options }: WindowOptions = {}) {
  const context = await browser.newContext({
    viewport: { width: 1280, height: 720 },
    colorScheme: "dark",
    permissions: ["clipboard-read", "clipboard-write"],
    ...options,
  });
  await context.addInitScript(HOLD_MESSAGES);
  const window = new TroupeWindow(await context.newPage());
  await prepare?.(window.page);
  await window.page.goto(url);
  return window;
}

/** Opens a session in a new browser profile, and waits until its screen is there. */
export async function openSession(
  browser: Browser,
  troupe: Troupe,
  sessionId: string,
  options?: WindowOptions,
) {
  const { url } = await troupe.client.access.createLink({ sessionId });
  const window = await openLink(browser, url, options);
  await window.attached();
  return window;
}

/** One page of the web client. What it says of "the terminal" and "the tab" is about the active ones. */
export class TroupeWindow {
  /** The page's uncaught errors and policy violations. `close` fails if there are any. */
  readonly errors: string[] = [];

  constructor(readonly page: Page) {
    page.on("pageerror", (error) => this.errors.push(error.stack ?? error.message));
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) this.errors.push(message.text());
    });
  }

  /** Runs a function in the page on the xterm.js Terminal. */
  terminal<T, A = undefined>(read: (terminal: any, argument: A) => T, argument?: A): Promise<Awaited<T>> {
    return this.page.evaluate(`(${read})(window.troupe.terminal, ${JSON.stringify(argument)})`);
  }

  /** The screen's rows, without the empty ones at the bottom. With `history`, the scrollback comes first. */
  async screen({ history = false } = {}): Promise<string[]> {
    const lines = await this.terminal((terminal, all) => {
      const buffer = terminal?.buffer.active;
      const rows: string[] = [];
      for (let y = all ? 0 : buffer?.baseY; y < buffer?.length; y++) {
        rows.push(buffer.getLine(y).translateToString(true, 0, terminal.cols).replace(/ +$/, ""));
      }
      return rows;
    }, history);
    return lines.slice(0, lines.findLastIndex(Boolean) + 1);
  }

  /** Waits until the screen matches. In a pattern, ^ and $ match at each row. */
  async waitText(text: string | RegExp) {
    const wanted =
      typeof text === "string" ? text : new RegExp(text.source, `${text.flags.replace("m", "")}m`);
    await expect.poll(async () => (await this.screen()).join("\n")).toMatch(wanted);
  }

  /** Waits until the terminal holds this many rows, with its scrollback. */
  async waitRows(count: number) {
    await expect.poll(async () => (await this.screen({ history: true })).length).toBe(count);
  }

  size() {
    return this.terminal(({ cols, rows }) => ({ cols: cols as number, rows: rows as number }));
  }

  /** The tab's actor: its id, its state by region, and its context. */
  tab(): Promise<{ id: string; value: any; context: any } | undefined> {
    return this.page.evaluate(() => {
      const id = document.querySelector("[role=tab][aria-selected=true]")?.id.replace("tab-", "");
      const snapshot = (window as any).troupe?.actors.find((actor: any) => actor.id === id)?.getSnapshot();
      return snapshot && { id, value: snapshot.value, context: snapshot.context };
    });
  }

  async sessionId(): Promise<string> {
    await expect.poll(async () => (await this.tab())?.context.sessionId).toBeTruthy();
    return (await this.tab())!.context.sessionId;
  }

  /** Waits until the tab is in this state, such as `{ selection: "retained" }`. */
  async waitState(value: object) {
    await expect.poll(async () => (await this.tab())?.value).toMatchObject(value);
  }

  /** Waits until the tab is live, or knows that its session has ended. History may be yet to come. */
  async attached() {
    await expect.poll(async () => JSON.stringify((await this.tab())?.value.link)).toMatch(/live|ended/);
  }

  /** Types with real key events. "\n" is Enter. */
  type(text: string) {
    return this.page.keyboard.type(text);
  }

  /** Presses a key by Playwright's name for it, such as "Control+c". */
  press(key: string) {
    return this.page.keyboard.press(key);
  }

  /** The point in the page at a cell of the viewport, a quarter of the way in from its left edge. */
  point(col: number, row: number) {
    return this.terminal(
      (terminal, cell) => {
        const box = terminal.element.querySelector(".xterm-screen").getBoundingClientRect();
        const x = box.left + ((cell.col + 0.25) * box.width) / terminal.cols;
        return { x: x as number, y: (box.top + ((cell.row + 0.5) * box.height) / terminal.rows) as number };
      },
      { col, row },
    );
  }

  async click(col: number, row: number) {
    const { x, y } = await this.point(col, row);
    await this.page.mouse.click(x, y);
  }

  /** Drags the mouse across the last place where the viewport shows this ASCII text. */
  async select(text: string, modifier?: "Shift" | "Alt") {
    const find = () =>
      this.terminal((terminal, wanted) => {
        const buffer = terminal.buffer.active;
        for (let row = terminal.rows - 1; row >= 0; row--) {
          const col = buffer
            .getLine(buffer.viewportY + row)
            .translateToString()
            .indexOf(wanted);
          if (col >= 0) return { col, row };
        }
        return undefined;
      }, text);
    await expect.poll(find).toBeDefined();
    const { col, row } = (await find())!;
    const [from, to] = await Promise.all([this.point(col, row), this.point(col + text.length, row)]);
    const { mouse, keyboard } = this.page;
    await mouse.move(from.x, from.y);
    if (modifier) await keyboard.down(modifier);
    await mouse.down();
    await mouse.move(to.x, to.y, { steps: 2 });
    await mouse.up();
    if (modifier) await keyboard.up(modifier);
  }

  button(name: string) {
    return this.page.getByRole("button", { name, exact: true });
  }

  /** Runs a command of the palette, by its whole title. */
  async command(title: string) {
    await this.press("Control+Shift+K");
    await this.page.getByRole("option", { name: title }).click();
  }

  async expireMessages() {
    await this.page.evaluate(
      "for (const [timer, run] of heldMessages) { heldMessages.delete(timer); run(); }",
    );
  }

  /** Waits until what was put off to the next frame has been done. */
  async nextFrame() {
    await this.page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
  }

  async reload() {
    await this.page.reload();
    await this.attached();
  }

  /** Closes the whole profile. */
  async close() {
    await this.page.context().close();
    expect(this.errors).toEqual([]);
  }
}
