// Lines of text under a cursor, with no right margin. Nearly all output only adds to the end, and is
// kept as bytes. Lines become cells when something goes back over them, until output is calm again.
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { KIB } from "../../proto/limits.js";
import { ByteList } from "./byte-list.js";

/** A cursor cannot go back further than this in bytes, or in one line's cells. */
const MAX_HELD_BYTES: number = 64 * KIB;
const TAB_STOP: number = 8;
const LF: number = 0x0a;

const decoder: InstanceType<typeof TextDecoder> = new TextDecoder("utf-8", { ignoreBOM: true });
const encoder: InstanceType<typeof TextEncoder> = new TextEncoder();

/** A tab or a wide character is followed by an empty string for each further column that it covers. */
interface Line {
  readonly cells: string[];
  /** Whether it was written over, so that blanks at its end are there only to erase. */
  redrawn: boolean;
}

export class TextLines {
  /** The cursor's line, counted from the first. */
  row: number = 0;
  /** The cursor's column. It is known only after `edit`. */
  column: number = 0;
  /** The text before `lines`, from where it has not been taken. */
  private readonly text: ByteList = new ByteList();
  private taken: number = 0;
  /** The last lines while they are edited. Otherwise none, and the cursor is at the end of `text`. */
  private lines: Line[] = [];
  /** The cursor's place in `lines`. */
  private index: number = 0;
  /** Lines added since the last edit. */
  private calm: number = 0;
  /** The most lines that the cursor has gone back over lately. */
  private reach: number = 0;

  /** `rows` is how far up a cursor can go. */
  constructor(public rows: number) {}

  /** How many bytes of text there are so far, unless the last lines are being edited. */
  get size(): number | undefined {
    return this.lines.length === 0 ? this.taken + this.text.length : undefined;
  }

  /** How many columns the cursor's line takes. */
  get width(): number {
    return this.edit().cells.length;
  }

  /** Writes whole printable characters, or a tab. */
  write(source: Uint8Array, start: number, end: number): void {
    const line = this.lines[this.index];
    if (!line) {
      this.text.addRun(source, start, end);
      return;
    }
    this.column = put(line, this.column, decoder.decode(source.subarray(start, end)));
    if (line.cells.length > MAX_HELD_BYTES) this.settle();
  }

  /** Goes to the next line, in the same column. */
  lineFeed(): void {
    this.row++;
    if (this.lines.length === 0) {
      this.text.add(LF);
    } else if (++this.index === this.lines.length) {
      this.lines.push({ cells: [], redrawn: false });
      if (this.lines.length > this.rows) this.store(1);
      if (++this.calm > this.rows && this.column === 0) this.settle();
    }
  }

  /** Goes to the line above, if that is still held. */
  up(): boolean {
    this.edit();
    if (this.index > 0) this.index--;
    else if (this.text.length === 0 || this.lines.length >= this.rows) return false;
    else this.lines.unshift(this.recall(this.text.length - 1));
    this.row--;
    this.reach = Math.max(this.reach, this.lines.length - 1 - this.index);
    return true;
  }

  /** Blanks the cursor's line from one column to before another. */
  erase(from: number, to: number): void {
    const line = this.edit();
    if (to >= line.cells.length) line.cells.length = Math.min(line.cells.length, from);
    else line.cells.fill(" ", from, to);
    line.redrawn = true;
  }

  /** Removes cells at the cursor, or with a negative count inserts blank ones. */
  shift(count: number): void {
    const { cells } = this.edit();
    if (count > 0) cells.splice(this.column, count);
    else if (this.column < cells.length && cells.length < MAX_HELD_BYTES)
      cells.splice(this.column, 0, ...Array<string>(-count).fill(" "));
  }

  /** Removes the lines below the cursor, but for the first `kept`. */
  eraseBelow(kept: number = 0): void {
    this.lines.length = Math.min(this.lines.length, this.index + 1 + kept);
  }

  /** Makes the cursor's line editable. */
  edit(): Line {
    this.calm = 0;
    if (this.lines.length === 0) {
      const line = this.recall(this.text.length);
      this.lines.push(line);
      this.column = line.cells.length;
    }
    return this.lines[this.index] as Line;
  }

  /** Gives up the lines that no cursor can reach, and those before line `before` that none is likely to. */
  take(before: number = 0): Uint8Array {
    const last = this.row + Math.max(0, this.lines.length - 1 - this.index);
    const kept = Math.min(this.rows - 1, Math.max(last - Math.min(before, this.row), this.reach));
    if (this.lines.length - 1 > kept) this.store(Math.min(this.index, this.lines.length - 1 - kept));
    const floor = Math.max(0, this.text.length - MAX_HELD_BYTES);
    let end = this.text.length;
    // While lines are edited, `text` ends in a line feed, and so in an empty line that is not one.
    for (let breaks = kept - Math.max(0, this.lines.length - 1); end > floor; end--) {
      if (this.text.bytes[end - 1] === LF && breaks-- <= 0) break;
    }
    while (end > 0 && end < this.text.length && ((this.text.bytes[end] as number) & 0xc0) === 0x80) end--;
    return this.release(end);
  }

  /** Gives up all the rest. */
  finish(): Uint8Array {
    while (this.lines.length > this.index + 1 && textOf(this.lines.at(-1) as Line) === "") this.lines.pop();
    if (this.index < this.lines.length - 1) this.lines.push({ cells: [], redrawn: false });
    this.settle();
    return this.release(this.text.length);
  }

  private release(end: number): Uint8Array {
    const released = this.text.bytes.slice(0, end);
    this.text.bytes.copyWithin(0, end, this.text.length);
    this.text.length -= end;
    this.taken += end;
    return released;
  }

  /** Takes the line that ends at `end` back out of `text`. */
  private recall(end: number): Line {
    const line: Line = { cells: [], redrawn: false };
    this.text.length = end === 0 ? 0 : this.text.bytes.lastIndexOf(LF, end - 1) + 1;
    put(line, 0, decoder.decode(this.text.bytes.subarray(this.text.length, end)));
    return line;
  }

  /** Turns the first lines back into bytes. */
  private store(count: number): void {
    for (const line of this.lines.splice(0, count)) {
      const text = encoder.encode(`${textOf(line)}\n`);
      this.text.addRun(text, 0, text.length);
    }
    this.index -= count;
  }

  /** Turns all lines back into bytes, with the cursor at their end. */
  private settle(): void {
    if (this.lines.length === 0) return;
    this.row += this.lines.length - 1 - this.index;
    this.store(this.lines.length);
    this.text.length--;
    this.index = this.reach = 0;
  }
}

function textOf({ cells, redrawn }: Line): string {
  return redrawn ? cells.join("").trimEnd() : cells.join("");
}

/** Writes text from a column on, and returns the column after it. */
function put(line: Line, from: number, text: string): number {
  const { cells } = line;
  while (cells.length < from) cells.push(" ");
  line.redrawn ||= from < cells.length;
  if (text !== "\t") split(cells, from);
  let column = from;
  for (const character of text) {
    const width = character === "\t" ? TAB_STOP - (column % TAB_STOP) : widthOf(character);
    if (width === 0 && column > 0) {
      cells[column - 1] += (cells[column - 1] as string).length < 32 ? character : "";
    } else if (character === "\t" && column < cells.length) {
      // A tab erases nothing.
      column += width;
      while (cells.length < column) cells.push(" ");
    } else {
      cells[column++] = character;
      for (let more = 1; more < width; more++) cells[column++] = "";
    }
  }
  for (let at = column; cells[at] === ""; at++) cells[at] = " ";
  return column;
}

/** Blanks what covers `column` from further left. */
function split(cells: string[], column: number): void {
  if (cells[column] !== "") return;
  let start = column;
  while (cells[start] === "") start--;
  cells.fill(" ", Math.max(0, start), column);
}

let unicode: { wcwidth(point: number): number } | undefined;

/** As the screen has it. */
function widthOf(character: string): number {
  const register = (provider: typeof unicode): unknown => (unicode = provider);
  if (!unicode) new Unicode11Addon().activate({ unicode: { register } } as never);
  return unicode?.wcwidth(character.codePointAt(0) as number) ?? 1;
}
