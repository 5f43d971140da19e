// DECSC and DECRC as xterm has them. xterm.js lets the saved row drift as the screen scrolls,
// and forgets origin mode, a pending wrap, the kind of underline and the character sets.

import { applyStyle, PLAIN, penStyle, type Style } from "./style.js";
import type { Core } from "./xterm-internals.js";

/** As Charsets in troupe/screen/v1/screen.proto. */
export interface Charsets {
  designations: string;
  active: number;
}

/** As SavedCursor in troupe/screen/v1/screen.proto. */
export interface SavedCursor {
  row: number;
  col: number;
  pen: Style;
  charsets: Charsets;
  origin: boolean;
}

export interface SavedCursors {
  normal: SavedCursor;
  alternate: SavedCursor;
}

/** The final bytes of the character sets that xterm.js has, ending with ASCII's. */
export const CHARSET_NAMES: string = "0A4C5RQKYE6ZH7=B";
/** The intermediate bytes that designate G0 to G3. */
export const DESIGNATORS: string = "()*+";
export const ASCII: Readonly<Charsets> = { designations: "BBBB", active: 0 };
const HOME: Readonly<SavedCursor> = { row: 0, col: 0, pen: PLAIN, charsets: ASCII, origin: false };

/** xterm.js keeps a character set's table and not its name. */
const namesByTable: WeakMap<object, string> = new WeakMap();

export function charsetsOf(core: Core): Charsets {
  let designations = "";
  for (let level = 0; level < DESIGNATORS.length; level++) {
    const table = core.charsetTable(level);
    designations += table ? namesByTable.get(table) : "B";
  }
  return { designations, active: core.charsets.glevel };
}

export function setCharsets(core: Core, { designations, active }: Charsets): void {
  for (let level = 0; level < DESIGNATORS.length; level++) {
    core.handler.selectCharset(`${DESIGNATORS[level]}${designations[level]}`);
  }
  core.charsets.setgLevel(active);
}

export function installSavedCursors(core: Core): SavedCursors {
  const { handler, buffers, parser, service } = core;
  for (const name of CHARSET_NAMES) {
    handler.selectCharset(`(${name}`);
    const table = core.charsetTable(0);
    if (table) namesByTable.set(table, name);
  }

  const saved: SavedCursors = { normal: HOME, alternate: HOME };
  const slot = (): keyof SavedCursors => (buffers.active === buffers.alt ? "alternate" : "normal");
  handler.saveCursor = () => {
    saved[slot()] = {
      row: buffers.active.y,
      col: buffers.active.x,
      pen: { ...penStyle(handler.getAttrData()), link: "" },
      charsets: charsetsOf(core),
      origin: service.decPrivateModes.origin,
    };
    return true;
  };
  handler.restoreCursor = () => {
    const { row, col, pen, charsets, origin } = saved[slot()];
    const buffer = buffers.active;
    buffer.x = col;
    buffer.y = origin ? Math.min(Math.max(row, buffer.scrollTop), buffer.scrollBottom) : row;
    service.decPrivateModes.origin = origin;
    // A link lasts until the program ends it.
    applyStyle({ ...pen, link: handler.getAttrData().extended.urlId || "" }, handler.getAttrData());
    setCharsets(core, charsets);
    handler.markRangeDirty(buffer.y, buffer.y);
    return true;
  };
  parser.registerCsiHandler({ intermediates: "!", final: "p" }, () => {
    saved[slot()] = HOME;
    return false;
  });
  parser.registerEscHandler({ final: "c" }, () => {
    saved.normal = saved.alternate = HOME;
    return false;
  });
  return saved;
}
