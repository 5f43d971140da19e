import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import type { Browser, Page } from "playwright-core";
import { COLS, type Contender, ROWS } from "./contenders/contender.js";
import { until } from "./sampling.js";
import type { Scope } from "./scope.js";

/** What probe.js puts into the page. */
declare const probe: any;

export interface ViewOptions {
  /** With Troupe: open this session, which must be at its prompt, instead of a new one. */
  sessionId?: string;
}

interface Outcome {
  shownAt: number;
  pressedAt?: number;
  connectedAt: number;
}

const PATIENCE_MS = 60_000;
/** The window in which each contender's terminal has the common grid, once that has been found. */
const windows = new Map<string, { width: number; height: number }>();
let markers = 0;

/** Text to await, and a command that prints it on a row of its own without holding it. */
export function marker() {
  const id = ++markers;
  return { pattern: `^mark-${id}-shown`, print: `printf '\\033[m\\nmark-%s-shown\\n' ${id}` };
}

/** One contender's page with a shell in it. Every time is taken inside the page, by the probe. */
export class View {
  /** From the start of the first navigation, with an empty cache, to the prompt. */
  firstPromptMs = Number.NaN;

  private constructor(
    readonly contender: Contender,
    readonly page: Page,
  ) {}

  static async open(
    browser: Browser,
    scope: Scope,
    contender: Contender,
    port: number,
    options: ViewOptions,
  ) {
    const viewport = windows.get(contender.name) ?? { width: 1200, height: 750 };
    const context = await scope.own(
      () => browser.newContext({ viewport }),
      (opened) => opened.close(),
    );
    await context.addInitScript({ path: fileURLToPath(new URL("probe.js", import.meta.url)) });
    const view = new View(contender, await context.newPage());
    await view.page.goto(await contender.link(context, `http://127.0.0.1:${port}`, options.sessionId));
    view.firstPromptMs = (await view.outcome()).shownAt;
    await view.fitGrid();
    return view;
  }

  /** Puts a command at the prompt, short of Enter. */
  async type(command: string) {
    const tag = `#${++markers}`;
    await this.page.keyboard.insertText(`${command} ${tag}`);
    await until("the command is typed", async () => (await this.screen()).join("").includes(tag));
  }

  /** Runs a command, and returns the time from Enter until all that it printed is in the terminal. */
  async run(command: string) {
    const { pattern, print } = marker();
    await this.type(`${command} && ${print}`);
    const ms = await this.press("Enter", pattern);
    await this.shows("^\\$ *$");
    return ms;
  }

  /** Erases the screen and the scrollback, so that nothing of an earlier turn passes for this one's. */
  erase() {
    return this.run("printf '\\033[H\\033[2J\\033[3J'");
  }

  /** The time from a real key press until a row at the cursor, or just above it, matches. */
  async press(keys: string, pattern: string) {
    const { keyboard } = this.page;
    const held = keys.split("+");
    const ms = await this.time(pattern, async () => {
      for (const key of held) await keyboard.down(key);
    });
    for (const key of held.reverse()) await keyboard.up(key);
    return ms;
  }

  /** The same, from the first key or pointer press that `act` makes. */
  async time(pattern: string, act: () => Promise<unknown>) {
    await this.expect(pattern);
    const [{ shownAt, pressedAt }] = await Promise.all([this.outcome(), act()]);
    assert(pressedAt !== undefined, `${pattern} was there before the press`);
    return shownAt - pressedAt;
  }

  /** Types each key as soon as the last has been echoed, and leaves the prompt empty. */
  async typeQuickly(keys: number) {
    await this.page.evaluate(async (count) => {
      const terminal = probe.terminal();
      for (let left = count; left > 0; left--) {
        await new Promise((resolve) => {
          const listener = terminal.onWriteParsed(() => resolve(listener.dispose()));
          terminal.input(left % 50 === 1 ? "\x15" : "k");
        });
      }
    }, keys);
    await this.shows("^\\$ *$");
  }

  async shows(pattern: string) {
    await this.expect(pattern);
    await this.outcome();
  }

  /** The times until the pattern is back: from the navigation's start, and from the opening of the page's socket. */
  async reload(pattern: string) {
    await this.page.evaluate((source) => sessionStorage.setItem("probe", source), pattern);
    await this.page.reload();
    const { shownAt, connectedAt } = await this.outcome();
    return { ms: shownAt, attachMs: shownAt - connectedAt };
  }

  screen(): Promise<string[]> {
    return this.page.evaluate(() => probe.screen());
  }

  /** Waits until the page holds this much scrollback, unless the contender keeps that on its server. */
  async holdsHistory(rows: number) {
    if (!this.contender.scrollsInPage) return;
    const held = () => this.page.evaluate(() => probe.terminal().buffer.normal.baseY);
    await until(
      `${this.contender.name}'s page holds ${rows} rows of history`,
      async () => (await held()) >= rows,
    );
  }

  close() {
    return this.page.context().close();
  }

  private expect(pattern: string) {
    return this.page.evaluate(([source, ms]) => probe.expect(source, ms), [pattern, PATIENCE_MS]);
  }

  private async outcome(): Promise<Outcome> {
    const outcome = await this.page.evaluate(() => probe.outcome);
    if (outcome.shownAt !== undefined) return outcome;
    const screen = await this.screen().catch(() => ["(no terminal)"]);
    throw new Error(
      `${this.contender.name} never showed the text. Its screen:\n${screen.join("\n").trimEnd()}`,
    );
  }

  /** Sizes the window until the terminal, and the program in it, have the common grid. */
  private async fitGrid() {
    const grid = () =>
      this.page.evaluate(() => {
        const { cols, rows, element } = probe.terminal();
        const { width, height } = element.querySelector(".xterm-screen").getBoundingClientRect();
        return { cols, rows, cellWidth: width / cols, cellHeight: height / rows };
      });
    await this.page.evaluate(() => probe.terminal().focus());
    await until(`${this.contender.name} has a grid of ${COLS}x${ROWS}`, async () => {
      await this.run("stty size");
      const { cols, rows, cellWidth, cellHeight } = await grid();
      const sizes = (await this.screen()).map((row) => row.trim()).filter((row) => /^\d+ \d+$/.test(row));
      if (sizes.at(-1) !== `${rows} ${cols}`) return false;
      if (cols === COLS && rows === ROWS) return true;
      const { width, height } = this.page.viewportSize()!;
      await this.page.setViewportSize({
        width: Math.round(width + (COLS - cols) * cellWidth),
        height: Math.round(height + (ROWS - rows) * cellHeight),
      });
      await until("the terminal follows the window", async () => {
        const now = await grid();
        return now.cols !== cols || now.rows !== rows;
      });
      return false;
    });
    windows.set(this.contender.name, this.page.viewportSize()!);
    assert(
      await this.page.locator(".xterm-rows").count(),
      `${this.contender.name} does not draw with the DOM`,
    );
  }
}
