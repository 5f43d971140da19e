// Output as a person would read it afterwards: what was drawn over is gone, and long lines are whole.
import { bodyOf, createSplitter, type Ending, type Sequence, type Sink, type Splitter } from "./sequences.js";
import { TextLines } from "./text-lines.js";

const BACKSPACE: number = 0x08;
const TAB: number = 0x09;
const LF: number = 0x0a;
const FF: number = 0x0c;
const CR: number = 0x0d;
const SGR: number = 0x6d;
const ALTERNATE_SCREEN: RegExp = /^\?(?:\d+;)*(?:47|1047|1049)(?:;\d+)*([hl])$/;
const NUMERIC: RegExp = /^(\d*)(?:;(\d*))?(\D)$/;

/**
 * Turns a stream of output into UTF-8 text, in bounded memory. What a full-screen program draws on the
 * alternate screen is left out, and clearing the screen erases nothing that was printed.
 */
export class ReadableText implements Sink {
  /** Take the text from here. */
  readonly lines: TextLines;
  private readonly splitter: Splitter = createSplitter(this);
  /** A CR has come, and is put off because LF nearly always follows. */
  private returned: boolean = false;
  private alternate: boolean = false;
  /** How many rows down its wrapped line the terminal's cursor is at least. */
  private depth: number = 0;
  private saved: { row: number; column: number; jumped: boolean } | undefined;
  /** The screen row to which the cursor was last sent, and the line that stands for it. */
  private jump: { to: number; row: number } | undefined;

  constructor(
    private cols: number,
    rows: number,
  ) {
    this.lines = new TextLines(rows);
  }

  /** Takes the next chunk, which may be cut anywhere. */
  push(bytes: Uint8Array): void {
    this.splitter.push(bytes);
  }

  resize(cols: number, rows: number): void {
    this.cols = cols;
    this.lines.rows = rows;
  }

  text(bytes: Uint8Array, start: number, end: number): void {
    if (this.alternate) return;
    if (this.returned) this.locate();
    this.lines.write(bytes, start, end);
  }

  control(code: number, bytes: Uint8Array, start: number, end: number): void {
    if (this.alternate) return;
    if (code === CR) this.returned = true;
    else if (code >= LF && code <= FF) this.newLine();
    else if (code === TAB) this.text(bytes, start, end);
    else if (code === BACKSPACE) this.toColumn(this.locate() - 1);
  }

  part(): void {}

  end(sequence: Sequence, ending: Ending): void {
    const { type, body, length } = sequence;
    if (ending !== "complete" || (type === "CSI" ? body[length - 1] === SGR : type !== "ESC")) return;
    const text = bodyOf(sequence);
    const switched = type === "CSI" ? ALTERNATE_SCREEN.exec(text) : null;
    if (switched || (type === "ESC" && text === "c")) this.alternate = switched?.[1] === "h";
    if (this.alternate) return;
    if (type === "ESC") this.escape(text);
    const [, first, second, final] = (type === "CSI" && NUMERIC.exec(text)) || [];
    if (final) this.command(final, Number(first), Number(second ?? 0));
  }

  private escape(name: string): void {
    if (name === "7") this.save();
    else if (name === "8") this.restore();
    else if (name === "M") this.up(1);
    else if (name === "D" || name === "E") this.newLine();
  }

  private command(final: string, first: number, second: number): void {
    const { lines, cols } = this;
    const count = Math.min(Math.max(first, 1), Math.max(cols, lines.rows));
    if (final === "E" || final === "F") this.returned = true;
    if (final === "A" || final === "F") this.up(count);
    else if (final === "B" || final === "E") this.down(Math.min(count, lines.rows));
    else if (final === "C") this.toColumn(this.locate() + count);
    else if (final === "D") this.toColumn(this.locate() - count);
    else if (final === "G" || final === "`") this.toColumn(count - 1);
    else if (final === "H" || final === "f") this.jumpTo(count, Math.min(Math.max(second, 1), cols) - 1);
    else if (final === "K") this.eraseInLine(first);
    else if (final === "X") lines.erase(this.locate(), lines.column + count);
    else if (final === "P" || final === "@") this.shift(final === "P" ? count : -count);
    else if (final === "s") this.save();
    else if (final === "u") this.restore();
    else if (final === "J" && first === 0) {
      this.eraseInLine(0);
      lines.eraseBelow();
    }
  }

  /** Makes the cursor's line editable, and returns the cursor's column. */
  private locate(): number {
    const { lines } = this;
    lines.edit();
    if (this.returned) {
      this.depth = Math.max(this.depth, this.rowWithin(lines.column));
      lines.column = 0;
      this.returned = false;
    }
    return lines.column;
  }

  /** The row of a wrapped line on which the cursor stands after so many columns. */
  private rowWithin(columns: number): number {
    return Math.max(0, Math.ceil(columns / this.cols) - 1);
  }

  private toColumn(column: number): void {
    const from = this.locate();
    this.depth = Math.max(this.depth, this.rowWithin(from));
    this.lines.column = Math.max(0, Math.min(column, Math.max(from, this.lines.width, this.cols - 1)));
  }

  /** A line feed alone comes from a program that has switched the terminal's CR off, and still means a new line. */
  private newLine(): void {
    this.returned = false;
    this.depth = this.lines.column = 0;
    this.lines.lineFeed();
  }

  private up(rows: number): void {
    const { lines } = this;
    const column = this.locate() % this.cols;
    let depth = Math.max(this.depth, this.rowWithin(lines.column)) - rows;
    while (depth < 0 && lines.up()) depth += this.rowWithin(lines.width) + 1;
    this.depth = Math.max(0, depth);
    lines.column = this.depth * this.cols + column;
  }

  private down(rows: number): void {
    const { lines } = this;
    const column = this.locate() % this.cols;
    let depth = Math.max(this.depth, this.rowWithin(lines.column)) + rows;
    for (; depth > this.rowWithin(lines.width); lines.lineFeed()) depth -= this.rowWithin(lines.width) + 1;
    this.depth = depth;
    lines.column = depth * this.cols + column;
  }

  private eraseInLine(part: number): void {
    // Coloured output often erases the nothing that follows it.
    if (part === 0 && !this.returned && this.lines.size !== undefined) return;
    const column = this.locate();
    if (part === 1) this.lines.erase(0, column + 1);
    else this.lines.erase(part === 0 ? column : 0, Number.POSITIVE_INFINITY);
  }

  private shift(count: number): void {
    this.locate();
    this.lines.shift(count);
  }

  /** Which line a screen row holds is not known, so each row that is jumped to gets a new one. */
  private jumpTo(to: number, column: number): void {
    const { lines, saved, jump } = this;
    this.locate();
    const same = jump?.to === to && jump.row === lines.row;
    if (saved && !saved.jumped ? true : !same && lines.width > 0) this.newLine();
    if (saved) saved.jumped = true;
    this.jump = { to, row: lines.row };
    this.toColumn(column);
  }

  private save(): void {
    this.saved = { column: this.locate(), row: this.lines.row, jumped: false };
  }

  private restore(): void {
    const { lines, saved } = this;
    if (!saved) return;
    this.locate();
    while (lines.row > saved.row && lines.up());
    while (lines.row < saved.row) lines.lineFeed();
    // It went away to draw a status line.
    if (saved.jumped) lines.eraseBelow();
    saved.jumped = false;
    this.depth = 0;
    lines.column = saved.column;
  }
}
