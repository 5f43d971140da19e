// Operations on whole rows, which resizing, snapshots and reading share.

import {
  type Buffer,
  CELL_WORDS,
  CODE_MASK,
  COMBINED,
  EMPTY,
  type Line,
  setWords,
  WIDTH_SHIFT,
  wordsOf,
} from "./xterm-internals.js";

/** Rows in one allocation, which lives as long as any of them. */
const BLOCK_ROWS: number = 32;
const SPACE: number = 0x20;
/** Two scrollbacks' worth, so that none is lost when one screen is folded while the next fills. */
const MAX_SPARE_ROWS: number = 20_000;

/**
 * Rows that folding has freed, for any terminal to use again. Left to the collector, they would pile
 * up to a hundred megabytes or so, which the allocator then keeps.
 */
const spareRows: Line[] = [];

/** Takes a row that nothing refers to any more. */
export function retireRow(line: Line): void {
  if (spareRows.length < MAX_SPARE_ROWS) spareRows.push(line);
}

/** Makes `clone`, by which xterm.js gets each new row, use the spare ones first. */
export function reuseRows(prototype: Line): void {
  const { clone } = prototype;
  prototype.clone = function () {
    const spare = this.length > 0 ? spareRows.pop() : undefined;
    spare?.copyFrom(this);
    return spare ?? clone.call(this);
  };
}

export function rowsOf(buffer: Buffer, start: number, end: number): Line[] {
  return Array.from({ length: end - start }, (_, i) => buffer.lines.get(start + i));
}

/** Makes these the buffer's rows: scrollback, then a viewport of the given height. The oldest may not fit. */
export function setRows(buffer: Buffer, rows: readonly Line[], height: number, scrollback: number): void {
  const { lines } = buffer;
  buffer.clearAllMarkers();
  lines.length = 0;
  // A change of size is what makes the list let go of its old rows.
  lines.maxLength = 1;
  lines.maxLength = height + scrollback;
  for (let i = Math.max(0, rows.length - lines.maxLength); i < rows.length; i++) lines.push(rows[i] as Line);
  buffer.ybase = buffer.ydisp = Math.max(0, lines.length - height);
}

/** Hands out empty rows of one width. They share blocks of memory, as allocating is most of a row's cost. */
export class RowSupply {
  readonly cols: number;
  private readonly model: Line;
  private readonly blank: Uint32Array;
  private block: Uint32Array = new Uint32Array(0);
  private empty: Line | undefined;
  private used: number = 0;

  constructor(buffer: Buffer, cols: number) {
    this.cols = cols;
    this.model = buffer.getBlankLine();
    setWords(this.model, this.block);
    this.blank = new Uint32Array(cols * CELL_WORDS * BLOCK_ROWS);
    for (let i = 0; i < this.blank.length; i += CELL_WORDS) this.blank[i] = EMPTY;
  }

  words(): Uint32Array {
    if (this.used === this.block.length) {
      this.block = this.blank.slice();
      this.used = 0;
    }
    this.used += this.cols * CELL_WORDS;
    return this.block.subarray(this.used - this.cols * CELL_WORDS, this.used);
  }

  row(): Line {
    if (spareRows.length === 0) return this.rowOf(this.words());
    this.empty ??= this.rowOf(this.words());
    return this.empty.clone();
  }

  rowOf(words: Uint32Array): Line {
    const line = this.model.clone();
    setWords(line, words);
    return line;
  }
}

/** The number of cells up to the last that has text or a style. */
export function usedLength(line: Line): number {
  const words = wordsOf(line);
  let end = words.length - CELL_WORDS;
  while (end >= 0 && words[end] === EMPTY && words[end + 1] === 0 && words[end + 2] === 0) end -= CELL_WORDS;
  return end / CELL_WORDS + 1;
}

/** The text of a row's cells from `start` up to `end`. xterm.js's own is a chain with a link for each cell. */
export function textOf(line: Line, start: number, end: number): string {
  const words = wordsOf(line);
  const units: number[] = [];
  for (let col = start; col < end; ) {
    const content = words[col * CELL_WORDS] as number;
    const code = content & CODE_MASK;
    if (content & COMBINED || code > 0xffff) {
      const text = line.getString(col);
      for (let at = 0; at < text.length; at++) units.push(text.charCodeAt(at));
    } else {
      units.push(code || SPACE);
    }
    col += content >> WIDTH_SHIFT || 1;
  }
  return String.fromCharCode(...units);
}

/** The number of cells that a row gives to a line that goes on: all but the gap that a wide character left. */
export function wrappedLength(line: Line, next: Line): number {
  const last = line.length - 1;
  return next.getWidth(0) === 2 && line.getWidth(last) === 1 && !line.hasContent(last) ? last : line.length;
}
