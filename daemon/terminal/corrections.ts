// Where xterm.js departs from xterm, or does unbounded work. A handler that returns false lets
// xterm.js's own run after it.

import { MAX_CURSOR_SHAPE } from "./modes.js";
import { reuseRows } from "./rows.js";
import type { Buffer, Core, CursorMove, Line, Params } from "./xterm-internals.js";

/** xterm's largest parameter. */
const MAX_REPEATS: number = 65_535;
/** UTF-16 units in one cell: room for any real run of combining marks. */
export const MAX_CELL_TEXT: number = 32;
/** No code point below this has a width of 0. */
const FIRST_COMBINING: number = 0x300;
/** What xterm.js makes of SGR 59: white, where it should be the text's colour. */
const WHITE_UNDERLINE: number = 0x3ff_ffff;

const CURSOR_MOVES: Readonly<Record<string, CursorMove>> = {
  A: "cursorUp",
  B: "cursorDown",
  C: "cursorForward",
  D: "cursorBackward",
  E: "cursorNextLine",
  F: "cursorPrecedingLine",
  G: "cursorCharAbsolute",
  "`": "cursorCharAbsolute",
  a: "cursorForward",
  e: "vPositionRelative",
};

export function installCorrections(core: Core, clearScrollback: () => void): void {
  correctCounts(core);
  correctErasing(core, clearScrollback);
  correctOriginMode(core);
  correctPrinting(core);
  correctBufferSwitch(core);
  correctResets(core);
  patchRows(core.buffers.normal.lines.get(0));
}

function correctCounts(core: Core): void {
  const { parser, screen, buffers } = core;
  const clamp = (finals: string, limit: () => number): void => {
    for (const final of finals) {
      parser.registerCsiHandler({ final }, ({ params }) => {
        params[0] = Math.min(params[0] as number, limit());
        return false;
      });
    }
  };
  clamp("LM", () => screen.rows);
  clamp("IZ", () => screen.cols);
  clamp("b", () => Math.min(screen.cols * screen.rows, MAX_REPEATS));
  parser.registerCsiHandler({ final: "S" }, ({ params }) => {
    const { scrollTop, scrollBottom } = buffers.active;
    const count = Math.min(params[0] || 1, scrollBottom - scrollTop + 1);
    for (let i = 0; i < count; i++) screen.scroll(core.eraseAttributes());
    return true;
  });
  // xterm.js leaves the new rows without the pen's background.
  parser.registerCsiHandler({ final: "T" }, ({ params }) => {
    const buffer = buffers.active;
    const { lines, ybase, scrollTop, scrollBottom } = buffer;
    for (let row = scrollBottom; row >= scrollTop; row--) {
      const from = row - (params[0] || 1);
      lines.set(
        ybase + row,
        from < scrollTop ? buffer.getBlankLine(core.eraseAttributes()) : lines.get(ybase + from),
      );
    }
    core.handler.markRangeDirty(scrollTop, scrollBottom);
    return true;
  });
  parser.registerCsiHandler(
    { intermediates: " ", final: "q" },
    ({ params }) => (params[0] as number) > MAX_CURSOR_SHAPE,
  );
}

function correctErasing(core: Core, clearScrollback: () => void): void {
  const { parser, handler, screen, buffers } = core;
  const erase = (params: Params, selective: boolean): boolean => {
    if (params.params[0] === 3) {
      clearScrollback();
      return true;
    }
    if (params.params[0] !== 1) return false;
    // From the last column, xterm.js unwraps a row of the scrollback, or throws if there is none.
    const { lines, ybase, x, y } = buffers.active;
    handler.eraseInLine(params, selective);
    for (let row = 0; row < y; row++) core.eraseRow(row, selective);
    lines.get(ybase + y).isWrapped = false;
    if (x + 1 >= screen.cols && y + 1 < screen.rows) lines.get(ybase + y + 1).isWrapped = false;
    handler.markRangeDirty(0, y);
    return true;
  };
  parser.registerCsiHandler({ final: "J" }, (params) => erase(params, false));
  parser.registerCsiHandler({ prefix: "?", final: "J" }, (params) => erase(params, true));
}

/** In origin mode, xterm.js adds the region's top to the cursor's row on every relative move. */
function correctOriginMode({ parser, handler, service, buffers }: Core): void {
  for (const [final, move] of Object.entries(CURSOR_MOVES)) {
    parser.registerCsiHandler({ final }, (params) => {
      const modes = service.decPrivateModes;
      if (!modes.origin) return false;
      modes.origin = false;
      handler[move](params);
      modes.origin = true;
      buffers.active.y = Math.min(buffers.active.y, buffers.active.scrollBottom);
      return true;
    });
  }
}

/** Makes text come out the same wherever the stream is cut, and keeps combining marks on their letter. */
function correctPrinting({ parser, handler, service, buffers, unicode, screen }: Core): void {
  const print = handler.print.bind(handler);
  const printRun = (data: Uint32Array, from: number, end: number): void => {
    let start = from;
    while (start < end && (data[start] as number) >= FIRST_COMBINING) {
      if (unicode.wcwidth(data[start] as number) > 0) break;
      const width = widthBeforeCursor(buffers.active);
      if (width > 0) {
        parser.precedingJoinState = width << 1;
        break;
      }
      start++;
    }
    if (start < end) print(data, start, end);
  };
  /** Without wrapping, xterm.js steps back onto the last cell after it has looked for a wide character there. */
  const makeRoom = (code: number): boolean => {
    const width = unicode.wcwidth(code);
    if (service.decPrivateModes.wraparound || buffers.active.x + width <= screen.cols) return true;
    if (width === 1) buffers.active.x = screen.cols - 1;
    return width === 1;
  };
  handler.print = (data, start, end) => {
    // xterm.js mends split wide characters at the ends of a run only, which shows in these two modes.
    if (service.decPrivateModes.wraparound && !service.modes.insertMode) printRun(data, start, end);
    else for (let i = start; i < end; i++) if (makeRoom(data[i] as number)) printRun(data, i, i + 1);
  };

  const charAttributes = handler.charAttributes.bind(handler);
  handler.charAttributes = (params) => {
    charAttributes(params);
    const { extended } = handler.getAttrData();
    if (extended.underlineColor === WHITE_UNDERLINE && params.toArray().includes(59)) {
      extended.underlineColor = 0;
    }
    return true;
  };
}

/** The width of the character that ends at the cursor, or 0 if none does. */
export function widthBeforeCursor({ lines, ybase, x, y }: Buffer): number {
  const line = lines.get(ybase + y);
  if (x >= 1 && line.getWidth(x - 1) === 1) return line.hasContent(x - 1) ? 1 : 0;
  return x >= 2 && line.getWidth(x - 1) === 0 && line.getWidth(x - 2) === 2 ? 2 : 0;
}

/** A terminal has one scroll region and one set of tab stops, where xterm.js has one per buffer. */
function correctBufferSwitch({ buffers }: Core): void {
  const { activateAltBuffer, activateNormalBuffer } = buffers;
  const carry = (activate: () => void): void => {
    const { scrollTop, scrollBottom, tabs } = buffers.active;
    activate();
    Object.assign(buffers.active, { scrollTop, scrollBottom, tabs });
  };
  buffers.activateAltBuffer = (fill) => carry(() => activateAltBuffer.call(buffers, fill));
  buffers.activateNormalBuffer = () => carry(() => activateNormalBuffer.call(buffers));
}

function correctResets({ parser, handler, service, options, buffers, screen }: Core): void {
  parser.registerEscHandler({ final: "c" }, () => {
    service.isCursorHidden = options.convertEol = options.cursorBlink = false;
    return false;
  });
  // DECALN fills the whole screen, in no style.
  parser.registerEscHandler({ intermediates: "#", final: "8" }, () => {
    const pen = handler.getAttrData();
    pen.fg = pen.bg = 0;
    pen.extended = pen.extended.clone();
    pen.extended.underlineStyle = pen.extended.underlineColor = pen.extended.urlId = 0;
    service.decPrivateModes.origin = false;
    buffers.active.scrollTop = 0;
    buffers.active.scrollBottom = screen.rows - 1;
    return false;
  });
}

const patchedPrototypes: WeakSet<Line> = new WeakSet();

function patchRows(sample: Line): void {
  const prototype: Line = Object.getPrototypeOf(sample);
  if (patchedPrototypes.has(prototype)) return;
  patchedPrototypes.add(prototype);
  reuseRows(prototype);
  const add = prototype.addCodepointToCell;
  prototype.addCodepointToCell = function (col, code, width) {
    if (this.getString(col).length + 2 <= MAX_CELL_TEXT) add.call(this, col, code, width);
  };
}
