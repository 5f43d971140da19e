// A screen in a form that two terminals can be compared in, and that reads well when they differ.

import type { IBufferCell, IBufferLine } from "@xterm/headless";
import { hostEmulator } from "./terminals.js";
import type { Pane, Size } from "./tmux.js";

export interface Picture extends Omit<Pane, "styledRows"> {
  /** Empty on the alternate screen. */
  history: string[];
  /** Each change of style stands before its text, as in "{fg1 Bold}error{}:". */
  rows: string[];
}

const FLAGS = [
  "Bold",
  "Dim",
  "Italic",
  "Underline",
  "Blink",
  "Inverse",
  "Invisible",
  "Strikethrough",
] as const;

/** What Troupe's emulator shows after these bytes. */
export function emulatorPicture(output: Uint8Array | string, size: Size): Picture {
  const emulator = hostEmulator(size.cols, size.rows);
  emulator.write(Buffer.from(output));
  const buffer = emulator.terminal.buffer.active;
  const lines = Array.from({ length: buffer.length }, (_, row) => describeRow(buffer.getLine(row)!));
  const picture = {
    history: lines.slice(0, -size.rows),
    rows: lines.slice(-size.rows),
    cursor: {
      row: buffer.cursorY,
      col: Math.min(buffer.cursorX, size.cols - 1),
      visible: !emulator.parts.core.service.isCursorHidden,
    },
    alternate: buffer.type === "alternate",
  };
  emulator.dispose();
  return picture;
}

/** The picture of styled rows, from tmux or from ReadScreen. */
export function panePicture({ styledRows, cursor, alternate }: Pane, { cols, rows }: Size): Picture {
  // G1 is line drawing, for tmux's SO. The rows are drawn from the top, so that no scroll colours a row.
  const drawn = emulatorPicture(`\x1b)0${styledRows.join("\r\n")}`, {
    cols,
    rows: styledRows.length,
  });
  return {
    history: alternate ? [] : drawn.rows.slice(0, -rows),
    rows: drawn.rows.slice(-rows),
    cursor: { row: cursor.row, col: Math.min(cursor.col, cols - 1), visible: cursor.visible },
    alternate,
  };
}

/** Trailing blanks are left out with their colour, since tmux does not report it. */
function describeRow(line: IBufferLine) {
  let text = "";
  let kept = "";
  let style = "";
  for (let col = 0; col < line.length; col++) {
    const cell = line.getCell(col)!;
    if (cell.getWidth() === 0) continue;
    const chars = cell.getChars() || " ";
    const next = describeStyle(cell);
    text += next === style ? chars : `{${next}}${chars}`;
    style = next;
    if (chars !== " ") kept = text;
  }
  return kept;
}

function describeStyle(cell: IBufferCell) {
  return [
    !cell.isFgDefault() && `fg${cell.isFgRGB() ? "#" : ""}${cell.getFgColor()}`,
    !cell.isBgDefault() && `bg${cell.isBgRGB() ? "#" : ""}${cell.getBgColor()}`,
    ...FLAGS.filter((flag) => cell[`is${flag}`]()),
  ]
    .filter(Boolean)
    .join(" ");
}
