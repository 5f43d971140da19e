// Where a shell's prompt is. After a resize, bash, zsh and fish go up as many rows as the command took
// at the old width and draw it again, so the cursor must then be that far below the command's start.

import { PromptKind } from "../../proto/gen/troupe/screen/v1/screen_pb.js";
import { MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";
import { usedLength } from "./rows.js";
import type { Core, Line } from "./xterm-internals.js";

/** As Prompt in troupe/screen/v1/screen.proto. */
export interface Prompt {
  kind: PromptKind;
  row: number;
  textCursor?: { row: number; col: number };
  grown?: boolean;
}

export class PromptFollower {
  /** Present from a shell's prompt until its command starts, or it scrolls off the screen. */
  current: Prompt | undefined;
  private readonly core: Core;

  constructor(core: Core) {
    this.core = core;
    const { screen, parser } = core;
    const scroll = screen.scroll.bind(screen);
    screen.scroll = (fill, wrapped) => {
      if (this.current && this.onNormal() && --this.current.row < 0) this.current = undefined;
      scroll(fill, wrapped);
    };
    for (const final of "JK") parser.registerCsiHandler({ final }, () => this.erased());
  }

  mark(kind: MarkKind): void {
    const row = this.core.buffers.normal.y;
    if (!this.onNormal()) this.current = undefined;
    else if (kind === MarkKind.PROMPT) this.current = { kind: PromptKind.DRAWING, row };
    else if (kind !== MarkKind.COMMAND) this.current = undefined;
    else if (this.current?.kind !== PromptKind.WHOLE) this.current = { kind: PromptKind.LAST_LINE, row };
  }

  /** The row, counted from the top of the scrollback, from which the shell will draw after a resize. */
  redrawStart(): number | undefined {
    const { current } = this;
    const { lines, ybase, x, y } = this.core.buffers.normal;
    if (!current || current.row > y || !this.onNormal()) return undefined;
    const top = ybase + current.row;
    if (current.textCursor) return top;
    // Line editors break their own rows, so a full row counts as one that goes on.
    let row = ybase + y;
    while (row > top && (lines.get(row).isWrapped || isFull(lines.get(row - 1)))) row--;
    // A cursor on a fresh line is a sign that a background job has written since the prompt.
    if (row === ybase + y && x === 0 && usedLength(lines.get(row)) === 0) return undefined;
    if (current.kind === PromptKind.WHOLE) row = top;
    while (row > 0 && lines.get(row).isWrapped) row--;
    return row;
  }

  /** zsh and fish, which redraw every line of a prompt, erase as they draw its first. bash does neither. */
  private erased(): false {
    const { y } = this.core.buffers.normal;
    const { current, core } = this;
    if (!current || !this.onNormal()) return false;
    // fish overwrites only the rows that it knows of, and its new prompt may take fewer than the old one does now.
    if (current.grown && current.kind === PromptKind.WHOLE && y === current.row) {
      for (let row = y + 1; row < core.screen.rows; row++) core.eraseRow(row, false);
      core.handler.markRangeDirty(y, core.screen.rows - 1);
    }
    // An erase above the prompt, as on Ctrl+L, moves it there.
    this.current =
      current.kind === PromptKind.DRAWING
        ? { kind: PromptKind.WHOLE, row: y }
        : { kind: current.kind, row: Math.min(current.row, y) };
    return false;
  }

  private onNormal(): boolean {
    return this.core.buffers.active === this.core.buffers.normal;
  }
}

function isFull(line: Line): boolean {
  return line.getTrimmedLength() >= line.length;
}
