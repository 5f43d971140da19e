// Operations on whole rows, which resizing, snapshots and reading share.

import { type Buffer, CELL_WORDS, EMPTY, type Line, setWords, wordsOf } from "./xterm-internals.js";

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

export function emptyWords(cols: number): Uint32Array {
  const words = new Uint32Array(cols * CELL_WORDS);
  for (let i = 0; i < words.length; i += CELL_WORDS) words[i] = EMPTY;
  return words;
}

/** An empty row of any width. */
export function emptyRow(buffer: Buffer, cols: number): Line {
  const line = buffer.getBlankLine();
  setWords(line, emptyWords(cols));
  return line;
}

/** The number of cells up to the last that has text or a style. */
export function usedLength(line: Line): number {
  const words = wordsOf(line);
  let end = words.length - CELL_WORDS;
  while (end >= 0 && words[end] === EMPTY && words[end + 1] === 0 && words[end + 2] === 0) end -= CELL_WORDS;
  return end / CELL_WORDS + 1;
}

/** The number of cells that a row gives to a line that goes on: all but the gap that a wide character left. */
export function wrappedLength(line: Line, next: Line): number {
  const last = line.length - 1;
  return next.getWidth(0) === 2 && line.getWidth(last) === 1 && !line.hasContent(last) ? last : line.length;
}
