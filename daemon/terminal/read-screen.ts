// The screen and its history as text.

import type { MessageInitShape } from "@bufbuild/protobuf";
import type { ReadScreenRequest, ReadScreenResponseSchema } from "../../proto/gen/troupe/v1/screen_pb.js";
import type { AnyEmulator } from "./emulator.js";
import { rowsOf, textOf, usedLength, wrappedLength } from "./rows.js";
import { cellStyle, changeStyle, PLAIN, type Style, showsOnBlank } from "./style.js";
import { CELL_WORDS, HAS_EXTENDED, type Line, wordsOf } from "./xterm-internals.js";

/** A step for each short row would add a fifth to the time. */
const STEP_CELLS: number = 1000;

/** Reads all of a response but its offset. Leave the emulator untouched while this yields. */
export function* readScreen(
  emulator: AnyEmulator,
  request: Pick<ReadScreenRequest, "history" | "joinWrapped" | "styled" | "historyOnly">,
): Generator<void, MessageInitShape<typeof ReadScreenResponseSchema> & { lines: string[] }> {
  const { buffers, screen, service } = emulator.parts.core;
  const { normal, active } = buffers;
  const { scrollback } = emulator;
  const total = scrollback.length;
  const from = request.history?.start ?? total;
  const start = from < 0 ? Math.max(0, total + from) : Math.min(from, total);
  const end = Math.min(total, start + (request.history?.count ?? total));
  if (start < end) yield* scrollback.unfold(start);
  const folded = total - scrollback.unfolded;
  const history = rowsOf(normal, start - folded, end - folded);
  const viewport = request.historyOnly ? [] : rowsOf(active, active.ybase, active.ybase + screen.rows);
  // A line can run on into the viewport only from the row above it.
  const blocks = active === normal && end === total ? [history.concat(viewport)] : [history, viewport];

  const stepRows = Math.ceil(STEP_CELLS / screen.cols);
  const lines: string[] = [];
  for (const rows of blocks) {
    let text = "";
    let style = PLAIN;
    for (const [index, row] of rows.entries()) {
      const next = request.joinWrapped && rows[index + 1]?.isWrapped ? rows[index + 1] : undefined;
      const length = next ? wrappedLength(row, next) : visibleLength(row, request.styled);
      if (request.styled) [text, style] = appendStyled(text, style, row, length);
      else text += textOf(row, 0, length);
      if (!next) {
        // The rows before an empty last one may end in blanks.
        if (length === 0 && !showsOnBlank(style)) text = trimBlanks(text);
        lines.push(text + changeStyle(style, PLAIN));
        text = "";
        style = PLAIN;
      }
      if (index % stepRows === 0) yield;
    }
  }
  return {
    lines,
    cursor: { row: active.y, col: Math.min(active.x, screen.cols - 1), visible: !service.isCursorHidden },
    title: emulator.title,
    alternate: active !== normal,
    cols: screen.cols,
    rows: screen.rows,
    historyRows: total,
  };
}

function trimBlanks(text: string): string {
  let end = text.length;
  while (text[end - 1] === " ") end--;
  return text.slice(0, end);
}

/** The number of cells before a row's trailing blanks. */
function visibleLength(row: Line, styled: boolean): number {
  let length = usedLength(row);
  for (; length > 0; length--) {
    if (row.hasContent(length - 1) && row.getString(length - 1) !== " ") break;
    if (styled && showsOnBlank(cellStyle(row, length - 1))) break;
  }
  return length;
}

function appendStyled(before: string, from: Style, row: Line, length: number): [string, Style] {
  const words = wordsOf(row);
  // Joined, they make one flat string, where a chain of them would be slow to encode.
  const pieces: string[] = [];
  let style = from;
  let written = 0;
  let fg: number | undefined;
  let bg: number | undefined;
  for (let col = 0; col < length; col += row.getWidth(col) || 1) {
    const at = col * CELL_WORDS;
    if (words[at + 1] !== fg || words[at + 2] !== bg || (bg as number) & HAS_EXTENDED) {
      fg = words[at + 1];
      bg = words[at + 2];
      const next = cellStyle(row, col);
      pieces.push(textOf(row, written, col), changeStyle(style, next));
      written = col;
      style = next;
    }
  }
  return [before + pieces.join("") + textOf(row, written, length), style];
}
