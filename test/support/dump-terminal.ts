// All of an emulator's state as plain data, read from xterm.js itself and not through the snapshot's code.
// It runs in Node and in the browser.

import type { AnyEmulator } from "../../daemon/terminal/emulator.js";

function style(cell: any): string {
  const flags = "Bold Dim Italic Inverse Blink Invisible Strikethrough Overline Protected"
    .split(" ")
    .filter((flag) => cell[`is${flag}`]());
  const extended = cell.hasExtendedAttrs()
    ? [cell.extended._ext >> 26, cell.getUnderlineColorMode(), cell.getUnderlineColor(), cell.extended.urlId]
    : [];
  const colors = [cell.getFgColorMode(), cell.getFgColor(), cell.getBgColorMode(), cell.getBgColor()];
  return [...colors, cell.getUnderlineStyle(), ...flags, ...extended].join();
}

/** With `blanks`, an empty cell is the same as a space, and of its style only the background counts. */
function rows(buffer: any, start: number, blanks: boolean): string[] {
  const cell = buffer.getNullCell();
  const result = [];
  for (let row = start; row < buffer.length; row++) {
    const line = buffer.getLine(row);
    let text = line.isWrapped && !(blanks && row === start) ? "↪" : "";
    let last = "";
    for (let col = 0; col < line.length; col++) {
      line.getCell(col, cell);
      const isBlank = blanks && cell.getChars().trim() === "";
      const next = isBlank ? `${cell.getBgColorMode()},${cell.getBgColor()}` : style(cell);
      if (next !== last) text += `<${next}>`;
      last = next;
      text += isBlank ? " " : (cell.getChars() || "·") + ["⁰", "", "²"][cell.getWidth()];
    }
    result.push(text);
  }
  return result;
}

/** What a repaint can carry to another terminal. */
export function dumpScreen({ terminal, title, parts }: AnyEmulator, exact = false) {
  const core = (terminal as any)._core;
  const { normal, active } = terminal.buffer;
  const pen = core._inputHandler._curAttrData;
  const saved = ({ row, col, pen, charsets, origin }: any) => [
    [row, col, origin, charsets.designations, charsets.active],
    [pen.foreground, pen.background, pen.underlineColor, pen.flags],
  ];
  return {
    size: [terminal.cols, terminal.rows],
    normal: rows(normal, exact ? 0 : normal.baseY, !exact),
    alternate: active.type === "alternate" && [rows(active, 0, !exact), saved(parts.saved.alternate)],
    cursor: [active.cursorX, active.cursorY, core.coreService.isCursorHidden, core.options.cursorBlink],
    saved: saved(parts.saved.normal),
    pen: [style(pen), pen.extended._ext >> 26, pen.extended.underlineColor !== 0],
    region: [core.buffers.active.scrollTop, core.buffers.active.scrollBottom],
    tabs: Array.from({ length: terminal.cols }, (_, col) => (core.buffers.active.tabs[col] ? "T" : ".")).join(
      "",
    ),
    modes: JSON.stringify([terminal.modes, core.coreService.decPrivateModes, core.options.convertEol]),
    encoding: core.coreMouseService.activeEncoding,
    charsets: [0, 1, 2, 3].map((level) => JSON.stringify(core._charsetService._charsets[level] ?? null)),
    charset: JSON.stringify([core._charsetService.glevel, core._charsetService.charset]),
    colors: [...parts.colors.changed].sort(([a], [b]) => a - b),
    title,
    parser: [core._inputHandler._parser.currentState, [...parts.partial]],
  };
}

export function dumpTerminal(emulator: AnyEmulator) {
  const { normal } = emulator.terminal.buffer;
  const handler = (emulator.terminal as any)._core._inputHandler;
  const prompt = emulator.parts.prompt.current;
  const { row, col, origin } = emulator.parts.saved.alternate;
  return {
    ...dumpScreen(emulator, true),
    normalCursor: [normal.cursorX, normal.cursorY, normal.baseY, normal.viewportY],
    savedAlternate: [row, col, origin],
    titles: [[...handler._windowTitleStack], handler._iconName, [...handler._iconNameStack]],
    repeat: handler._parser.precedingJoinState >> 1,
    prompt: prompt
      ? [prompt.kind, prompt.row, !!prompt.grown, `${prompt.textCursor?.row},${prompt.textCursor?.col}`]
      : null,
    unhandled: [...emulator.unhandled],
    labels: Array.from(
      { length: normal.length },
      (_, row) => (normal.getLine(row) as any)._line._combined[-1] ?? "",
    ).join(),
  };
}
