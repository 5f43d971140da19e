// The general proof, for long lines, progress bars and repaints. It follows the cursor without
// writing a cell. The bytes before a stop on the way cannot matter, beyond their settings and where
// they leave the cursor, if either of these holds:
// - enough rows scroll after it to push every older row out of the scrollback;
// - nothing scrolls at all, and every cell that is written at all is written after it.

import { labelOf } from "./row-labels.js";
import { BEL, ESC, type Finding, type Goal, Scanner, SETTING, type Settings } from "./skim-scanner.js";
import type { Core } from "./xterm-internals.js";

/** Bytes between two stops: little to parse, and few stops to record. */
const STOP_BYTES: number = 4096;
/** Skipping less than this before a scroll is not worth giving up the other proof for. */
const WORTHWHILE_STOPS: number = 4;
const NEVER: number = -1;

/** Widths in the Basic Multilingual Plane, plus one, as they are looked up. */
const widths: Uint8Array = new Uint8Array(0x1_0000);

interface Stop {
  at: number;
  x: number;
  y: number;
  scrolls: number;
  settings: Settings;
}

export function skimTrace(core: Core, bytes: Uint8Array, goal: Goal): Generator<void, Finding> {
  return new Trace(core, bytes).run(goal);
}

class Trace {
  private readonly core: Core;
  private readonly bytes: Uint8Array;
  private readonly scanner: Scanner;
  private readonly cols: number;
  private readonly rows: number;
  private readonly stops: Stop[] = [];
  /** Until the first scroll: the last stop before each cell was written. A row's wrap flag follows its cells. */
  private readonly written: Int32Array;
  /** The same for each row's last erasing from end to end, which takes its label. */
  private readonly wiped: Int32Array;
  /** The rows that have had a wide character. */
  private readonly wide: Uint8Array;
  private x: number;
  private y: number;
  private scrolls: number = 0;
  /** The stop that the second proof had reached at the first scroll. */
  private overwritten: number = 0;

  constructor(core: Core, bytes: Uint8Array) {
    this.core = core;
    this.bytes = bytes;
    this.scanner = new Scanner(bytes);
    this.cols = core.screen.cols;
    this.rows = core.screen.rows;
    this.written = new Int32Array((this.cols + 1) * this.rows).fill(NEVER);
    this.wiped = new Int32Array(this.rows).fill(NEVER);
    this.wide = new Uint8Array(this.rows);
    this.x = core.buffers.active.x;
    this.y = core.buffers.active.y;
  }

  *run({ depth, minScrolls }: Goal): Generator<void, Finding> {
    const { bytes, stops } = this;
    let at = 0;
    while (at < bytes.length && this.overwritten < WORTHWHILE_STOPS) {
      stops.push({ at, x: this.x, y: this.y, scrolls: this.scrolls, settings: this.scanner.settings() });
      const goal = at + STOP_BYTES;
      at = this.follow(at, goal);
      if (at < goal) break;
      yield;
    }
    const scrolledOut = stops.findLast(
      ({ scrolls }) => this.scrolls >= Math.max(minScrolls, scrolls + depth),
    );
    const stop =
      scrolledOut ??
      stops[Math.min(this.scrolls > 0 ? this.overwritten : this.lastOverwritten(), stops.length - 1)];
    if (!stop?.at) return { skipped: 0, replay: [], stop: at, scrolls: 0 };
    const move = new TextEncoder().encode(`\x1b[${stop.y + 1};${stop.x + 1}H`);
    return {
      skipped: stop.at,
      replay: [...this.scanner.replay(stop.settings), move],
      stop: at,
      scrolls: scrolledOut ? this.scrolls : 0,
    };
  }

  /** Goes on to a place at or after `goal` that can be a stop. Returns an earlier one at a barrier. */
  private follow(start: number, goal: number): number {
    const { bytes, scanner, cols } = this;
    let afterCharacter = false;
    let at = start;
    while (at < bytes.length) {
      const byte = bytes[at] as number;
      // No sequence leads to a pending wrap, but a CR makes the column moot.
      const canStop = at >= goal && (this.x < cols || byte === 0x0d);
      if (byte >= 0x80) {
        const size = byte < 0xe0 ? 2 : byte < 0xf0 ? 3 : 4;
        const width = this.widthAt(at, size);
        if (width < 0 || (width === 0 && !afterCharacter && this.scrolls === 0)) return this.halt(at, goal);
        if (width > 0 && canStop) return at;
        if (width > 0) this.print(width);
        if (width === 2) this.wide[this.y] = 1;
        afterCharacter = true;
        at += size;
        continue;
      }
      if (canStop) return at;
      afterCharacter = byte >= 0x20;
      if (byte >= 0x20 && byte < 0x7f) {
        // The run ends with the row, or else with the first character of the next.
        const limit = Math.min(bytes.length, at + Math.max(1, cols - this.x));
        let end = at + 1;
        while (end < limit && ((bytes[end] as number) - 0x20) >>> 0 < 0x5f) end++;
        this.print(end - at);
        at = end;
      } else if (byte === ESC || byte === BEL) {
        const kind = scanner.read(at);
        if (kind !== SETTING && !this.sequence(kind)) return this.halt(at, goal);
        at = scanner.end;
      } else if (this.control(byte)) at++;
      else return this.halt(at, goal);
    }
    return at;
  }

  /** A barrier past the goal must not pass for a stop. */
  private halt(at: number, goal: number): number {
    return Math.min(at, goal - 1);
  }

  /** The width of the character of `size` bytes at `at`, or -1 if it is a control, not valid or not complete. */
  private widthAt(at: number, size: number): number {
    const { bytes } = this;
    const lead = bytes[at] as number;
    if (lead < 0xc2 || lead > 0xf4 || at + size > bytes.length) return -1;
    let code = lead & (0x7f >> size);
    for (let i = 1; i < size; i++) {
      const byte = bytes[at + i] as number;
      if ((byte & 0xc0) !== 0x80) return -1;
      code = (code << 6) | (byte & 0x3f);
    }
    if (size === 4) return code > 0xffff && code <= 0x10_ffff ? this.core.unicode.wcwidth(code) : -1;
    if (code < (size === 2 ? 0xa0 : 0x800) || (code >= 0xd800 && code < 0xe000) || code === 0xfeff) return -1;
    if (widths[code] === 0) widths[code] = this.core.unicode.wcwidth(code) + 1;
    return (widths[code] as number) - 1;
  }

  private print(width: number): void {
    if (this.x + width > this.cols) {
      this.write(this.y, this.x, this.cols);
      this.x = 0;
      this.feed();
    }
    this.write(this.y, this.x, this.x + width);
    this.x += width;
  }

  private feed(): void {
    if (this.y < this.rows - 1) {
      this.write(++this.y, this.cols, this.cols + 1);
    } else {
      if (this.scrolls === 0) this.overwritten = this.lastOverwritten();
      this.scrolls++;
    }
  }

  private control(byte: number): boolean {
    const last = this.cols - 1;
    if (byte === 0x0d) this.x = 0;
    else if (byte === 0x0a) {
      this.feed();
      this.x = Math.min(this.x, last);
    } else if (byte === 0x08) this.x = Math.max(0, Math.min(this.x, last) - 1);
    else if (byte === 0x09) {
      const { tabs } = this.core.buffers.active;
      while (this.x < last && !tabs[++this.x]);
    } else return false;
    return true;
  }

  /** Follows a CSI by its final byte, if it is one that moves the cursor or erases. */
  private sequence(final: number): boolean {
    const { cols, rows, x, y } = this;
    const first = this.scanner.params[0] as number;
    const count = first || 1;
    const col = Math.min(x, cols - 1);
    switch (final) {
      case 0x41: // CUU
        return this.move(y - count, col);
      case 0x42: // CUD
        return this.move(y + count, col);
      case 0x43: // CUF
        return this.move(y, col + count);
      case 0x44: // CUB
        return this.move(y, col - count);
      case 0x47: // CHA
        return this.move(y, count - 1);
      case 0x48: // CUP
        return this.move(count - 1, (this.scanner.params[1] || 1) - 1);
      case 0x64: // VPA
        return this.move(count - 1, col);
      case 0x58: // ECH
        this.erase(y, col, Math.min(cols, col + count));
        return this.move(y, col);
      case 0x4a: // ED
        if (first !== 0 && first !== 2) return false;
        this.eraseInRow(first);
        for (let row = first === 0 ? y + 1 : 0; row < rows; row++) this.erase(row, 0, cols + 1);
        return true;
      case 0x4b: // EL
        this.eraseInRow(first);
        return true;
      default:
        return false;
    }
  }

  private move(row: number, col: number): true {
    this.y = Math.min(Math.max(row, 0), this.rows - 1);
    this.x = Math.min(Math.max(col, 0), this.cols - 1);
    return true;
  }

  /** Erasing a whole row also unwraps it. */
  private eraseInRow(part: number): void {
    const { cols, x, y } = this;
    if (part === 1) this.erase(y, 0, Math.min(cols, x + 1));
    else if (part === 0 && x > 0) this.erase(y, x, cols);
    else if (part <= 2) this.erase(y, 0, cols + 1);
  }

  private erase(row: number, from: number, to: number): void {
    this.write(row, from, to);
    if (this.scrolls === 0 && from === 0 && to >= this.cols) this.wiped[row] = this.stops.length - 1;
  }

  private write(row: number, from: number, to: number): void {
    if (this.scrolls > 0) return;
    const { written } = this;
    const base = row * (this.cols + 1);
    const stop = this.stops.length - 1;
    for (let i = base + from; i < base + to; i++) written[i] = stop;
  }

  /** The last stop after which every written cell is written again. */
  private lastOverwritten(): number {
    const { written, cols } = this;
    const { lines, ybase } = this.core.buffers.active;
    let stop = this.stops.length - 1;
    for (let row = 0; row < this.rows && stop > 0; row++) {
      const line = lines.get(ybase + row);
      if (labelOf(line) && this.wiped[row] !== NEVER) stop = Math.min(stop, this.wiped[row] as number);
      let wide = this.wide[row] === 1;
      let cells = 0;
      for (let col = 0; col <= cols; col++) {
        const last = written[row * (cols + 1) + col] as number;
        if (last !== NEVER) stop = Math.min(stop, last);
        if (last !== NEVER && col < cols) cells++;
        wide ||= col < cols && line.getWidth(col) !== 1;
      }
      // Writing over half of a wide character changes the other half, so such a row must be written whole.
      if (wide && cells > 0 && cells < cols) return 0;
    }
    return stop;
  }
}
