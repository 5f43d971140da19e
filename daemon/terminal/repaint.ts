// The screen as ANSI sequences, for a real terminal.

import { colorCommand } from "./colors.js";
import { widthBeforeCursor } from "./corrections.js";
import type { AnyEmulator } from "./emulator.js";
import { ANSI_MODES, cursorShape, DEC_MODES, modesSet } from "./modes.js";
import { rowsOf, usedLength } from "./rows.js";
import { ASCII, type Charsets, charsetsOf, DESIGNATORS, type SavedCursor } from "./saved-cursor.js";
import { cellStyle, changeStyle, linkSequence, PLAIN, PROTECTED, penStyle, type Style } from "./style.js";
import type { Buffer, Core, Line } from "./xterm-internals.js";

const CSI: string = "\x1b[";
/** The controls that put G0 to G3 in use. */
const SHIFTS: readonly string[] = ["\x0f", "\x0e", "\x1bn", "\x1bo"];
/** Modes that are set in a place or a way of their own. */
const ORIGIN: number = 6;
const KEYPAD: number = 66;
const SYNCHRONIZED: number = 2026;
/** Text that was put together cell by cell is slow to encode: this much takes a tenth of a millisecond. */
const PIECE_CHARS: number = 4096;

/**
 * Takes a terminal of the emulator's size, in any state, to the emulator's: all but its scrollback.
 * The program's further output can follow at once. Nothing in it is a query.
 * It comes in pieces of a few rows. Leave the emulator untouched while this yields.
 */
export function* repaint({ parts, title }: AnyEmulator): Generator<void, Uint8Array[]> {
  const { core, saved } = parts;
  const { normal, alt, active } = core.buffers;
  const { cols, rows } = core.screen;
  const painter = new Painter(core);

  // CAN ends whatever sequence the terminal was in. Leaving the alternate buffer restores a cursor, so it is first.
  painter.add(`\x18${CSI}?2026h${CSI}?25l${CSI}?1049l${CSI}?6l${CSI}?7h${CSI}4l${CSI}r`);
  painter.add(`${CSI}0m${CSI}0"q${linkSequence("")}${selectCharsets(ASCII)}${CSI}3g`);
  for (let col = 0; col < cols; col++) if (active.tabs[col]) painter.add(`${CSI}${col + 1}G\x1bH`);
  yield* painter.paint(normal);
  painter.save(normal, saved.normal, active === alt ? `${CSI}?1049h` : "\x1b7");
  if (active === alt) {
    yield* painter.paint(alt);
    painter.save(alt, saved.alternate, "\x1b7");
  }

  for (const reset of [104, 110, 111, 112]) painter.add(`\x1b]${reset}\x1b\\`);
  for (const [slot, rgb] of parts.colors.changed) painter.add(`\x1b]${colorCommand(slot, rgb)}\x1b\\`);
  painter.add(`\x1b]2;${title}\x1b\\${CSI}${cursorShape(core)} q`);
  if (active.scrollBottom - active.scrollTop + 1 < rows) {
    painter.add(`${CSI}${active.scrollTop + 1};${active.scrollBottom + 1}r`);
  }
  const set = modesSet(core, DEC_MODES);
  const ansi = modesSet(core, ANSI_MODES);
  const plain = [...DEC_MODES.keys()].filter((mode) => ![ORIGIN, KEYPAD, SYNCHRONIZED].includes(mode));
  // Resetting any mouse mode turns off the others, so the resets come first.
  for (const mode of plain) if (!set.includes(mode)) painter.add(`${CSI}?${mode}l`);
  for (const mode of plain) if (set.includes(mode)) painter.add(`${CSI}?${mode}h`);
  painter.add(set.includes(KEYPAD) ? "\x1b=" : "\x1b>");
  if (set.includes(ORIGIN)) painter.add(`${CSI}?6h`);

  const line = active.lines.get(active.ybase + active.y);
  const row = active.y - (set.includes(ORIGIN) ? active.scrollTop : 0);
  // REP repeats a character only if nothing has come after it, so that one is written last.
  const width = core.parser.precedingJoinState !== 0 && ansi.length === 0 ? widthBeforeCursor(active) : 0;
  const pen = penStyle(core.handler.getAttrData());
  const repeatable = width > 0 && changeStyle(pen, cellStyle(line, active.x - width)) === "" ? width : 0;
  painter.place(line, row, active.x - repeatable);
  painter.use(pen);
  painter.add(selectCharsets(charsetsOf(core)));
  for (const mode of ANSI_MODES.keys()) painter.add(`${CSI}${mode}${ansi.includes(mode) ? "h" : "l"}`);
  if (!set.includes(SYNCHRONIZED)) painter.add(`${CSI}?2026l`);
  if (repeatable) painter.add(line.getString(active.x - repeatable));

  painter.add(parts.strings.pending());
  painter.endPiece();
  return [...painter.pieces, parts.partial];
}

function selectCharsets({ designations, active }: Charsets): string {
  return [...DESIGNATORS].map((mark, level) => `\x1b${mark}${designations[level]}`).join("") + SHIFTS[active];
}

function moveTo(row: number, col: number): string {
  return `${CSI}${row + 1};${col + 1}H`;
}

/** Collects the output, and knows which style it has left the terminal in. */
class Painter {
  readonly pieces: Uint8Array[] = [];
  private text: string = "";
  private style: Style = PLAIN;
  private readonly core: Core;

  constructor(core: Core) {
    this.core = core;
  }

  add(text: string): void {
    this.text += text;
  }

  endPiece(): void {
    this.pieces.push(new TextEncoder().encode(this.text));
    this.text = "";
  }

  use(style: Style): void {
    const change = changeStyle(this.style, style);
    this.text += change;
    // Some terminals drop the protection on SGR 0, and others keep it.
    if (change && (style.flags | this.style.flags) & PROTECTED) {
      this.text += `${CSI}${style.flags & PROTECTED ? 1 : 0}"q`;
    }
    this.style = style;
  }

  /** Row by row, since many terminals answer an erase of the whole screen by pushing it into their scrollback. */
  *paint(buffer: Buffer): Generator<void, void> {
    const { cols, rows } = this.core.screen;
    const lines = rowsOf(buffer, buffer.ybase, buffer.ybase + rows);
    for (let row = 0; row < rows; row++) this.add(`${moveTo(row, 0)}${CSI}2K`);
    // A terminal learns that a row continues the last only by wrapping onto it.
    for (const [row, line] of lines.entries()) {
      if (row === 0 || !line.isWrapped) continue;
      this.add(`${moveTo(row - 1, cols - 1)}  `);
      if (!line.hasContent(0)) this.add(`\r${CSI}X`);
      if (usedLength(lines[row - 1] as Line) < cols) this.add(`${moveTo(row - 1, cols - 1)}${CSI}X`);
      yield;
    }
    for (const [row, line] of lines.entries()) {
      const length = usedLength(line);
      if (length > 0) this.add(moveTo(row, 0));
      for (let col = 0; col < length; ) col += this.cells(line, col, length);
      if (this.text.length >= PIECE_CHARS) this.endPiece();
      yield;
    }
    this.use(PLAIN);
  }

  /** Moves the cursor. The way to a pending wrap is to write the last character again. */
  place(line: Line, row: number, col: number): void {
    if (col < line.length) {
      this.add(moveTo(row, col));
      return;
    }
    const last = line.getWidth(col - 2) === 2 ? col - 2 : col - 1;
    this.use(cellStyle(line, last));
    this.add(moveTo(row, last) + (fits(line, last) ? line.getString(last) : " "));
  }

  /** Sets up what a saved cursor holds, saves it with `command`, and undoes the set-up. */
  save(buffer: Buffer, saved: SavedCursor, command: string): void {
    if (saved.origin) this.add(`${CSI}?6h`);
    this.place(buffer.lines.get(buffer.ybase + saved.row), saved.row, saved.col);
    this.use(saved.pen);
    this.add(`${selectCharsets(saved.charsets)}${command}${selectCharsets(ASCII)}${CSI}?6l`);
    this.use(PLAIN);
  }

  /** Writes one character or a run of empty cells, and returns how many columns that took. */
  private cells(line: Line, col: number, length: number): number {
    const style = cellStyle(line, col);
    if (fits(line, col)) {
      this.use(style);
      this.add(line.getString(col));
      return line.getWidth(col);
    }
    let end = col + 1;
    while (end < length && !fits(line, end) && cellStyle(line, end).background === style.background) end++;
    this.use({ ...PLAIN, background: style.background });
    this.add(`${CSI}${end - col}X${CSI}${end - col}C`);
    return end - col;
  }
}

/** Whether a cell holds a character that can be written where it stands. */
function fits(line: Line, col: number): boolean {
  return line.hasContent(col) !== 0 && line.getWidth(col) > 0 && col + line.getWidth(col) <= line.length;
}
