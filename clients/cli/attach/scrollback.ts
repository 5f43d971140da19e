import { errorMessage } from "../../../proto/errors.js";
import type { Display } from "./display.js";
import type { Typed } from "./keyboard.js";
import { windowSize } from "./terminal.js";

export interface ScrollKey {
  readonly name: string;
  /** What terminals send for it. */
  readonly sequences: readonly string[];
}

/** Some terminals keep Shift+PageUp for themselves, so Alt does as well. */
export const DEFAULT_SCROLL_KEY: ScrollKey = { name: "Shift+PageUp", sequences: ["\x1b[5;2~", "\x1b[5;3~"] };

/** One key or mouse report. The oldest form of report has three raw bytes after its M. */
const KEY: RegExp = /\x1b\[M...|\x1b\[[0-?]*[@-~]|\x1bO.|./gs;
const LEAVES: RegExp = /^[q\x03\x1b]$/;
/** As far as most terminals scroll for one notch. */
const WHEEL_ROWS: number = 3;
/** The keys that move the view, with the rows by which each moves it up. The letters are those of less. */
const MOVES: readonly (readonly [key: RegExp, rows: (page: number) => number])[] = [
  [/^(\x1b[[O]A|k)$/, () => 1],
  [/^(\x1b[[O]B|j)$/, () => -1],
  [/^(\x1b\[5(;\d)?~|b)$/, (page) => page],
  [/^(\x1b\[6(;\d)?~| )$/, (page) => -page],
  [/^(\x1b[[O]H|\x1b\[[17]~|g)$/, () => Infinity],
  [/^(\x1b[[O]F|\x1b\[[48]~|G)$/, () => -Infinity],
  [/^\x1b\[(<64;|M`)/, () => WHEEL_ROWS],
  [/^\x1b\[(<65;|Ma)/, () => -WHEEL_ROWS],
];

interface Reading {
  /** Absent until they have arrived. */
  lines?: readonly string[];
  /** How many of them lie below the view. */
  below: number;
}

/**
 * A still copy of the session's scrollback and screen, shown in place of the live one. While it is open
 * the program gets no key, so that none answers a question that is out of sight.
 */
export class Scrollback {
  private reading: Reading | undefined;

  constructor(
    private readonly key: ScrollKey,
    private readonly display: Display,
    private readonly readLines: () => Promise<readonly string[]>,
  ) {}

  /** Takes the keys that are meant for the view, and returns what is left for the program. */
  filter(typed: Typed): Typed | undefined {
    if (typed.report) return typed;
    if (typed.paste) return this.reading ? undefined : typed;
    let left = "";
    for (const [key] of Buffer.from(typed.data).toString("latin1").matchAll(KEY)) {
      if (this.key.sequences.includes(key)) this.move(this.reading ?? this.open(), pageRows());
      else if (!this.reading) left += key;
      else if (LEAVES.test(key)) this.close();
      else this.move(this.reading, MOVES.find(([keys]) => keys.test(key))?.[1](pageRows()) ?? 0);
    }
    this.draw();
    return left === "" ? undefined : { data: Buffer.from(left, "latin1") };
  }

  /** Does nothing while the view is closed. */
  draw(): void {
    if (!this.reading?.lines) return;
    const { lines } = this.reading;
    this.move(this.reading, 0);
    const end = lines.length - this.reading.below;
    const start = Math.max(0, end - pageRows());
    this.display.showStill(lines.slice(start, end), `rows ${start + 1}-${end} of ${lines.length}; q returns`);
  }

  private open(): Reading {
    const reading: Reading = { below: 0 };
    this.reading = reading;
    this.display.hold();
    this.readLines().then(
      (lines) => {
        reading.lines = lines;
        this.draw();
      },
      (error: unknown) => {
        if (this.reading === reading) this.close();
        this.display.notice(`no scrollback: ${errorMessage(error)}`);
      },
    );
    return reading;
  }

  private close(): void {
    this.reading = undefined;
    this.display.release();
  }

  private move(reading: Reading, rows: number): void {
    const most = (reading.lines?.length ?? Number.MAX_SAFE_INTEGER) - pageRows();
    reading.below = Math.max(0, Math.min(reading.below + rows, most));
  }
}

/** The last row says where the view is. */
function pageRows(): number {
  return Math.max(1, windowSize().rows - 1);
}
