// Rows to bytes and back, in the format that HistoryPart in troupe/screen/v1/screen.proto defines.

import { MAX_CELL_TEXT } from "./corrections.js";
import { damaged } from "./envelope.js";
import { MAX_LINK_LENGTH } from "./links.js";
import { labelOf, MAX_LABEL_LENGTH, setLabel } from "./row-labels.js";
import { type RowSupply, usedLength } from "./rows.js";
import { applyStyle, MAX_COLOR, MAX_FLAGS, PLAIN, type Style, styleOf } from "./style.js";
import {
  type Attributes,
  CELL_WORDS,
  CODE_MASK,
  COMBINED,
  combinedOf,
  EMPTY,
  type Extended,
  extendedOf,
  HAS_EXTENDED,
  type Line,
  WIDTH_SHIFT,
  wordsOf,
} from "./xterm-internals.js";

const END_ROW: number = 0;
const END_WRAPPED_ROW: number = 1;
const BLANKS: number = 2;
const REPEAT: number = 3;
const SWITCH_WIDTH: number = 4;
const CELL: number = 5;
const RESET: number = 6;
const FOREGROUND: number = 7;
const BACKGROUND: number = 8;
const UNDERLINE_COLOR: number = 9;
const FLAGS: number = 10;
const LINK: number = 11;
const LABEL: number = 12;
const FIRST_CODE_POINT: number = 32;
const MAX_CODE_POINT: number = 0x10_ffff;
/** A shorter run takes no more room when it is written out. */
const MIN_RUN: number = 4;
/** The most that one cell can take, apart from a new link: a whole style and the longest text. */
const MAX_CELL_BYTES: number = 32 + MAX_CELL_TEXT * 3;

/** Room for a usual run of rows. */
const SCRATCH_BYTES: number = 128 * 1024;

/** Each writer leaves its buffer to the next, since a buffer for each is a lot of garbage. */
let spare: Uint8Array | undefined;

/** Rows, encoded. */
export interface Run {
  count: number;
  cells: Uint8Array;
}

/** Encodes rows, one in each step, until none is left or they take `maxBytes`. */
export function* writeRows(
  rows: readonly Line[],
  maxBytes: number = Number.POSITIVE_INFINITY,
): Generator<void, Run> {
  const writer = new RowWriter();
  let count = 0;
  while (count < rows.length && writer.size < maxBytes) {
    writer.add(rows[count++] as Line);
    yield;
  }
  return { count, cells: writer.finish() };
}

class RowWriter {
  /** How many bytes have been written. */
  size: number = 0;
  private bytes: Uint8Array = spare ?? new Uint8Array(SCRATCH_BYTES);
  private readonly links: Map<string, number> = new Map();
  private style: Style = PLAIN;
  private width: number = 1;

  constructor() {
    spare = undefined;
  }

  /** Add no row after this. */
  finish(): Uint8Array {
    if (this.bytes.length === SCRATCH_BYTES) spare = this.bytes;
    return this.bytes.slice(0, this.size);
  }

  add(line: Line): void {
    const words = wordsOf(line);
    const end = usedLength(line) * CELL_WORDS;
    const room = line.length * MAX_CELL_BYTES + MAX_LABEL_LENGTH + 2;
    this.reserve(room);
    const label = labelOf(line);
    if (label) {
      this.number(LABEL);
      this.text(label);
    }
    let fg = -1;
    let bg = -1;
    let extended: Extended | undefined;
    for (let at = 0; at < end; ) {
      const content = words[at] as number;
      const cellBg = words[at + 2] as number;
      const cellExtended = cellBg & HAS_EXTENDED ? extendedOf(line)[at / CELL_WORDS] : undefined;
      if (words[at + 1] !== fg || cellBg !== bg || cellExtended !== extended) {
        fg = words[at + 1] as number;
        bg = cellBg;
        extended = cellExtended;
        this.setStyle(styleOf(fg, bg, extended), room);
      }
      // The cells after this one that are in its style can be told by their words alone, unless it is extended.
      let next = at + CELL_WORDS;
      const width = content >> WIDTH_SHIFT;
      const paired =
        width === 2 &&
        words[next] === 0 &&
        words[next + 1] === fg &&
        words[next + 2] === bg &&
        (!extended || extendedOf(line)[next / CELL_WORDS] === extended);
      const code = content & CODE_MASK;
      if (content & COMBINED || (width !== 1 && !(paired && code))) {
        this.number(CELL);
        this.number(width);
        this.text(line.getString(at / CELL_WORDS));
      } else if (paired) {
        this.character(code, 2);
        next += CELL_WORDS;
      } else {
        while (
          !extended &&
          next < end &&
          words[next] === content &&
          words[next + 1] === fg &&
          words[next + 2] === bg
        ) {
          next += CELL_WORDS;
        }
        this.run(code, (next - at) / CELL_WORDS);
      }
      at = next;
    }
    this.number(line.isWrapped ? END_WRAPPED_ROW : END_ROW);
  }

  private run(code: number, count: number): void {
    if (code === 0) {
      this.operation(BLANKS, count);
    } else if (count < MIN_RUN) {
      for (let i = 0; i < count; i++) this.character(code, 1);
    } else {
      this.character(code, 1);
      this.operation(REPEAT, count - 1);
    }
  }

  private character(code: number, width: number): void {
    if (width !== this.width) {
      this.width = width;
      this.number(SWITCH_WIDTH);
    }
    this.number(code);
  }

  private setStyle(next: Style, room: number): void {
    const last = this.style;
    this.style = next;
    if (!(next.foreground || next.background || next.underlineColor || next.flags || next.link)) {
      if (last.foreground || last.background || last.underlineColor || last.flags || last.link)
        this.number(RESET);
      return;
    }
    if (next.foreground !== last.foreground) this.operation(FOREGROUND, next.foreground);
    if (next.background !== last.background) this.operation(BACKGROUND, next.background);
    if (next.underlineColor !== last.underlineColor) this.operation(UNDERLINE_COLOR, next.underlineColor);
    if (next.flags !== last.flags) this.operation(FLAGS, next.flags);
    if (next.link === last.link) return;
    const known = next.link === "" ? 0 : this.links.get(next.link);
    this.operation(LINK, known ?? this.links.size + 1);
    if (known !== undefined) return;
    this.links.set(next.link, this.links.size + 1);
    this.reserve(room + next.link.length * 3);
    this.text(next.link);
  }

  private operation(operation: number, value: number): void {
    this.number(operation);
    this.number(value);
  }

  private text(text: string): void {
    this.number(text.length);
    for (let i = 0; i < text.length; i++) this.number(text.charCodeAt(i));
  }

  private number(value: number): void {
    let rest = value;
    for (; rest > 0x7f; rest >>= 7) this.bytes[this.size++] = rest | 0x80;
    this.bytes[this.size++] = rest;
  }

  private reserve(room: number): void {
    if (this.size + room <= this.bytes.length) return;
    const larger = new Uint8Array((this.size + room) * 2);
    larger.set(this.bytes.subarray(0, this.size));
    this.bytes = larger;
  }
}

/** Decodes exactly `count` rows, one in each step. `pen` lends its class, and is left as it is. */
export function* readRows(
  bytes: Uint8Array,
  count: number,
  supply: RowSupply,
  pen: Attributes,
): Generator<void, Line[]> {
  let position = 0;
  const number = (max: number): number => {
    let value = 0;
    for (let shift = 0; shift < 28 && position < bytes.length; shift += 7) {
      const byte = bytes[position++] as number;
      value |= (byte & 0x7f) << shift;
      if (value > max) break;
      if (byte < 0x80) return value;
    }
    throw damaged("a number in its rows is out of range");
  };
  const text = (max: number): string =>
    String.fromCharCode(...Array.from({ length: number(max) }, () => number(0xffff)));

  const links = [""];
  const attributes: Attributes = { fg: 0, bg: 0, extended: pen.extended };
  let style: Style = { ...PLAIN };
  let restyled = false;
  let width = 1;
  let code = FIRST_CODE_POINT;
  const readRow = (): Line => {
    const line = supply.row();
    const words = wordsOf(line);
    let col = 0;
    const put = (content: number): void => {
      if (col >= line.length) throw damaged("a row is wider than the screen");
      if (restyled) applyStyle(style, attributes);
      restyled = false;
      if (attributes.bg & HAS_EXTENDED) extendedOf(line)[col] = attributes.extended;
      words[col * CELL_WORDS] = content;
      words[col * CELL_WORDS + 1] = attributes.fg;
      words[col++ * CELL_WORDS + 2] = attributes.bg;
    };
    let operation = number(MAX_CODE_POINT);
    for (; operation > END_WRAPPED_ROW; operation = number(MAX_CODE_POINT)) {
      if (operation >= FIRST_CODE_POINT || operation === REPEAT) {
        if (operation !== REPEAT) code = operation;
        for (let times = operation === REPEAT ? number(line.length) : 1; times > 0; times--) {
          put(code | (width << WIDTH_SHIFT));
          if (width === 2) put(0);
        }
      } else if (operation === BLANKS) {
        for (let times = number(line.length); times > 0; times--) put(EMPTY);
      } else if (operation === SWITCH_WIDTH) {
        width = 3 - width;
      } else if (operation === LABEL) {
        const label = text(MAX_LABEL_LENGTH);
        if (!/^\d+$/.test(label)) throw damaged("a row's label is not an offset");
        setLabel(line, label);
      } else if (operation === CELL) {
        const cellWidth = number(2) << WIDTH_SHIFT;
        const cell = text(MAX_CELL_TEXT);
        const first = cell.codePointAt(0) ?? 0;
        const combined = cell.length > (first > 0xffff ? 2 : 1);
        if (combined) combinedOf(line)[col] = cell;
        put(cellWidth | (combined ? COMBINED : first));
      } else {
        restyled = true;
        if (operation === RESET) style = { ...PLAIN };
        else if (operation === FOREGROUND) style.foreground = number(MAX_COLOR);
        else if (operation === BACKGROUND) style.background = number(MAX_COLOR);
        else if (operation === UNDERLINE_COLOR) style.underlineColor = number(MAX_COLOR);
        else if (operation === FLAGS) style.flags = number(MAX_FLAGS);
        else if (operation === LINK) {
          const index = number(links.length);
          if (index === links.length) links.push(text(MAX_LINK_LENGTH));
          style.link = links[index] as string;
        } else throw damaged("its rows hold an unknown operation");
      }
    }
    line.isWrapped = operation === END_WRAPPED_ROW;
    return line;
  };
  const rows: Line[] = [];
  while (rows.length < count) {
    rows.push(readRow());
    yield;
  }
  if (position < bytes.length) throw damaged("it has more rows than it says");
  return rows;
}
