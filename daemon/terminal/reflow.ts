// Resizing without loss. xterm.js either cuts the cursor's line or leaves the cursor behind, and it
// drops the rows below the cursor, so Troupe lays out the rows itself.

import { finish } from "./finish.js";
import type { PromptFollower } from "./prompt.js";
import { labelOf, setLabel } from "./row-labels.js";
import { RowSupply, rowsOf, setRows, usedLength, wrappedLength } from "./rows.js";
import type { SavedCursors } from "./saved-cursor.js";
import {
  type Buffer,
  CELL_WORDS,
  COMBINED,
  type Core,
  combinedOf,
  EMPTY,
  extendedOf,
  HAS_EXTENDED,
  type Line,
  setWords,
  WIDTH_SHIFT,
  wordsOf,
} from "./xterm-internals.js";

const TAB_WIDTH: number = 8;
/** About a millisecond's work. */
const ROWS_PER_STEP: number = 256;

/** A place in a buffer, counted from the top of the scrollback. */
interface Point {
  row: number;
  col: number;
}

/** Lays out the normal buffer for a resize, in steps. That resize must come next. */
export type Reflow = (cols: number, rows: number) => Generator<void, void>;

export function installReflow(core: Core, saved: SavedCursors, prompt: PromptFollower): Reflow {
  const { buffers } = core;
  let oldCols = core.screen.cols;
  let prepared: (() => void) | undefined;
  const resize = buffers.resize.bind(buffers);
  buffers.resize = (cols, rows) => {
    const { normal, alt } = buffers;
    const tabs: Buffer["tabs"] = {};
    for (let col = 0; col < cols; col++) {
      if (col < oldCols ? buffers.active.tabs[col] : col % TAB_WIDTH === 0) tabs[col] = true;
    }
    const install = prepared ?? finish(layOutNormal(core, cols, rows, saved, prompt));
    prepared = undefined;
    const altRows = rowsOf(alt, 0, alt.lines.length);
    // With no rows to work on, xterm.js only notes the size.
    normal.lines.length = alt.lines.length = 0;
    resize(cols, rows);
    normal.scrollTop = alt.scrollTop = 0;
    buffers.active.tabs = tabs;
    install();
    cropAlternate(core, altRows);
    const { row, col } = saved.alternate;
    saved.alternate = { ...saved.alternate, row: Math.min(row, rows - 1), col: Math.min(col, cols - 1) };
    oldCols = cols;
    core.parser.precedingJoinState = 0;
  };
  return function* (cols, rows) {
    prepared = yield* layOutNormal(core, cols, rows, saved, prompt);
  };
}

/** Programs repaint the alternate buffer, so it only has to keep the cursor's row. */
function cropAlternate({ buffers: { alt }, screen: { cols, rows } }: Core, old: Line[]): void {
  const top = Math.max(0, alt.y + 1 - rows);
  const supply = new RowSupply(alt, cols);
  const kept = old.slice(top, top + rows).map((line) => crop(line, supply));
  while (old.length > 0 && kept.length < rows) kept.push(supply.row());
  setRows(alt, kept, rows, 0);
  alt.y -= top;
  alt.x = Math.min(alt.x, cols - 1);
}

/** Returns what puts the new rows and the cursors in their place. */
function* layOutNormal(
  core: Core,
  cols: number,
  rows: number,
  saved: SavedCursors,
  prompt: PromptFollower,
): Generator<void, () => void> {
  const { screen, options } = core;
  const buffer = core.buffers.normal;
  const old = rowsOf(buffer, 0, buffer.lines.length);
  const start = prompt.redrawStart();
  const { row, col } = prompt.current?.textCursor ?? { row: buffer.y, col: buffer.x };
  const cursor: Point = { row: buffer.ybase + row, col };
  const savedAt: Point = { row: buffer.ybase + saved.normal.row, col: saved.normal.col };
  const top: Point = { row: buffer.ybase, col: 0 };
  const shown: Point = { row: buffer.ydisp, col: 0 };
  const scrolledBack = buffer.ydisp < buffer.ybase;
  const promptAt: Point = { row: start ?? buffer.ybase + (prompt.current?.row ?? 0), col: 0 };
  const rowsIntoCommand = buffer.ybase + buffer.y - promptAt.row;

  let used = old.length;
  while (used > cursor.row + 1 && usedLength(old[used - 1] as Line) === 0) used--;
  const supply = new RowSupply(buffer, cols);
  const points = [cursor, savedAt, top, shown, promptAt];
  const lines = yield* rewrap(old.slice(0, used), supply, points, rows + options.scrollback);
  const cursorRow = start === undefined ? cursor.row : promptAt.row + rowsIntoCommand;

  // A full screen stays full, and takes rows back from the scrollback if it must.
  const bottom = Math.max(lines.length, cursorRow + 1);
  const first = Math.max(used === old.length ? 0 : top.row, bottom - rows);
  while (lines.length < first + rows) lines.push(supply.row());
  const inViewport = (at: number): number => Math.min(Math.max(at - first, 0), rows - 1);
  return () => {
    setRows(buffer, lines, rows, options.scrollback);
    buffer.y = inViewport(cursorRow);
    buffer.x = cursor.col;
    if (scrolledBack) buffer.ydisp = Math.max(0, buffer.ybase - Math.max(0, first - shown.row));
    screen.isUserScrolling = buffer.ydisp < buffer.ybase;
    prompt.current &&= {
      kind: prompt.current.kind,
      row: inViewport(promptAt.row),
      grown: cursor.row > cursorRow,
      textCursor: start === undefined ? undefined : { row: inViewport(cursor.row), col: cursor.col },
    };
    saved.normal = { ...saved.normal, row: inViewport(savedAt.row), col: savedAt.col };
  };
}

/** Wraps the rows' lines at the supply's width, keeps about the last `room` rows, and moves the points along. */
function* rewrap(old: Line[], supply: RowSupply, points: Point[], room: number): Generator<void, Line[]> {
  const cols = supply.cols;
  const reversed: Line[] = [];
  // Rows are counted from the end until their number is known.
  const moves = points.map((point) => ({
    point,
    fromEnd: point.row >= old.length ? old.length - point.row : Number.POSITIVE_INFINITY,
    col: Math.min(point.col, cols - 1),
  }));
  for (let end = old.length; end > 0 && reversed.length < room; ) {
    let start = end - 1;
    const sameWidth = old[start]?.length === cols;
    while (!sameWidth && start > 0 && old[start]?.isWrapped) start--;
    const first = old[start] as Line;
    if (end - start === 1 && (first.length <= cols || first.getTrimmedLength() <= cols)) {
      for (const move of moves) {
        if (move.point.row !== start) continue;
        move.fromEnd = reversed.length + 1;
        if (move.point.col <= cols && (sameWidth || move.point.col === first.getTrimmedLength())) {
          move.col = move.point.col;
        }
      }
      if (reversed.push(crop(first, supply)) % ROWS_PER_STEP === 0) yield;
    } else {
      const { joined, offsets } = yield* join(old.slice(start, end), supply);
      const breaks = breakPoints(joined, cols);
      for (const move of moves) {
        if (move.point.row < start || move.point.row >= end) continue;
        const offset = (offsets[move.point.row - start] as number) + move.point.col;
        const index = breaks.findLastIndex((at) => at <= offset);
        move.fromEnd = reversed.length + breaks.length - index;
        move.col = Math.min(offset - (breaks[index] as number), offset === joined.length ? cols : cols - 1);
      }
      for (let index = breaks.length - 1; index >= 0 && reversed.length < room; index--) {
        const from = breaks[index] as number;
        const line = supply.row();
        copyCells(joined, from, line, 0, (breaks[index + 1] ?? joined.length) - from);
        line.isWrapped = index > 0 || first.isWrapped;
        if (index === 0) setLabel(line, old.slice(start, end).map(labelOf).findLast(Boolean));
        if (reversed.push(line) % ROWS_PER_STEP === 0) yield;
      }
    }
    end = start;
  }
  for (const { point, fromEnd, col } of moves) {
    Object.assign(point, { row: Math.max(0, reversed.length - fromEnd), col });
  }
  return reversed.reverse();
}

/** One long row with the text of a wrapped line, and where each of its rows starts in it. */
function* join(rows: Line[], supply: RowSupply): Generator<void, { joined: Line; offsets: number[] }> {
  const offsets = [0];
  rows.forEach((row, i) => {
    const next = rows[i + 1];
    const length = next ? wrappedLength(row, next) : Math.min(row.getTrimmedLength(), row.length);
    offsets.push((offsets[i] as number) + length);
  });
  const joined = supply.rowOf(new Uint32Array((offsets[rows.length] as number) * CELL_WORDS));
  for (const [i, row] of rows.entries()) {
    copyCells(row, 0, joined, offsets[i] as number, (offsets[i + 1] as number) - (offsets[i] as number));
    if ((i + 1) % ROWS_PER_STEP === 0) yield;
  }
  return { joined, offsets };
}

function breakPoints(joined: Line, cols: number): number[] {
  const breaks = [0];
  for (let at = cols; at < joined.length; at += cols) {
    if (joined.getWidth(at - 1) === 2) at--;
    breaks.push(at);
  }
  return breaks;
}

function copyCells(source: Line, from: number, target: Line, to: number, count: number): void {
  const input = wordsOf(source);
  const output = wordsOf(target);
  for (let i = 0; i < count; i++) {
    const read = (from + i) * CELL_WORDS;
    const write = (to + i) * CELL_WORDS;
    const content = input[read] as number;
    const bg = input[read + 2] as number;
    output[write] = content;
    output[write + 1] = input[read + 1] as number;
    output[write + 2] = bg;
    if (content & COMBINED) combinedOf(target)[to + i] = source.getString(from + i);
    const extended = bg & HAS_EXTENDED && extendedOf(source)[from + i];
    if (extended) extendedOf(target)[to + i] = extended;
  }
}

/** Cuts or pads a row, in place, to the supply's width. */
function crop(line: Line, supply: RowSupply): Line {
  if (line.length === supply.cols) return line;
  const old = wordsOf(line);
  const words = supply.words();
  words.set(old.length > words.length ? old.subarray(0, words.length) : old);
  const last = words.length - CELL_WORDS;
  if ((words[last] as number) >> WIDTH_SHIFT === 2) words[last] = EMPTY;
  setWords(line, words);
  return line;
}
