// The normal buffer's scrollback. Output only ever adds rows to it or erases it whole, so the host can
// fold its oldest rows into packed bytes, a fiftieth of their size, and go on parsing without them.

import { KIB } from "../../proto/limits.js";
import { finish } from "./finish.js";
import { type Run, readRows, writeRows } from "./row-codec.js";
import { RowSupply, retireRow, rowsOf, setRows } from "./rows.js";
import type { Core, Line } from "./xterm-internals.js";

/** A run of rows ends at this size, or after this many cells: under a millisecond's work, packing included. */
const RUN_BYTES: number = 20 * KIB;
const RUN_CELLS: number = 40_000;

export interface Packer {
  pack(bytes: Uint8Array): Uint8Array;
  unpack(bytes: Uint8Array): Uint8Array;
}

export interface Fold {
  readonly count: number;
  readonly packed: Uint8Array;
  readonly packer: Packer;
}

export class Scrollback {
  /** It is full, but holds other rows than it should, until a snapshot is restored or it is erased. */
  owed: boolean = false;
  private readonly core: Core;
  /** Oldest first. Newer rows may have pushed some of theirs out. */
  private folds: Fold[] = [];

  constructor(core: Core) {
    this.core = core;
    core.parser.registerEscHandler({ final: "c" }, () => {
      this.setFolded([]);
      return false;
    });
  }

  /** How many rows it has in all. */
  get length(): number {
    const { scrollback } = this.core.options;
    return this.owed ? scrollback : Math.min(scrollback, this.foldedRows() + this.unfolded);
  }

  /** How many of its rows, the newest, are in xterm.js's buffer. */
  get unfolded(): number {
    return this.core.buffers.normal.ybase;
  }

  clear(): void {
    this.setFolded([]);
    if (this.unfolded === 0) return;
    this.trim(this.unfolded);
    // Otherwise a view that was scrolled back would stay at the top of whatever comes next.
    this.core.screen.isUserScrolling = false;
    this.core.redraw();
  }

  /** Replaces its folded rows, which come before those in xterm.js's buffer. */
  setFolded(folds: Fold[]): void {
    this.folds = folds;
    this.owed = false;
  }

  /** Folds one run of rows. Not for a terminal that is on display. */
  fold(packer: Packer): void {
    this.dropPushedOut();
    const run = finish(this.encode(0));
    this.folds.push(foldOf(run, packer));
    this.retire(run.count);
  }

  /** Gives its oldest unfolded rows up, for any terminal to use again. Not for a terminal that is on display. */
  retire(count: number = this.unfolded): void {
    for (const row of rowsOf(this.core.buffers.normal, 0, count)) retireRow(row);
    this.trim(count);
  }

  /** Brings the rows from `start` on back into the buffer. */
  *unfold(start: number = 0): Generator<void, void> {
    const { buffers, screen, options } = this.core;
    this.dropPushedOut();
    while (this.length - this.unfolded > start) {
      const rows = yield* this.decode(this.folds.at(-1) as Fold);
      this.folds.pop();
      const { normal } = buffers;
      setRows(normal, rows.concat(rowsOf(normal, 0, normal.lines.length)), screen.rows, options.scrollback);
      yield;
    }
    // After a resize there may be room again for rows that were pushed out.
    this.dropPushedOut();
  }

  /** All of its rows as they are now, oldest first. Folded ones are unpacked only as they are read, however late. */
  *runs(): Generator<void, Iterable<Run>> {
    const pushedOut = this.dropPushedOut();
    const runs: (Run | Fold)[] = [...this.folds];
    if (pushedOut > 0) {
      const rows = yield* this.decode(this.folds[0] as Fold);
      runs[0] = yield* writeRows(rows.slice(pushedOut));
      for (const row of rows) retireRow(row);
    }
    for (let start = 0; start < this.unfolded; ) {
      const run = yield* this.encode(start);
      start += run.count;
      runs.push(run);
    }
    return unpacked(runs);
  }

  private foldedRows(): number {
    return this.folds.reduce((sum, fold) => sum + fold.count, 0);
  }

  /** Drops the folds that have no row left, and returns how many rows the first of the others has lost. */
  private dropPushedOut(): number {
    if (this.owed) throw new Error("the scrollback is used while it is owed");
    let rows = this.foldedRows() + this.unfolded - this.length;
    while (this.folds[0] && this.folds[0].count <= rows) rows -= (this.folds.shift() as Fold).count;
    return rows;
  }

  private encode(start: number): Generator<void, Run> {
    const end = Math.min(this.unfolded, start + Math.ceil(RUN_CELLS / this.core.screen.cols));
    return writeRows(rowsOf(this.core.buffers.normal, start, end), RUN_BYTES);
  }

  private decode({ count, packed, packer }: Fold): Generator<void, Line[]> {
    const { buffers, screen, handler } = this.core;
    return readRows(
      packer.unpack(packed),
      count,
      new RowSupply(buffers.normal, screen.cols),
      handler.getAttrData(),
    );
  }

  private trim(count: number): void {
    const { normal } = this.core.buffers;
    // The list would otherwise hold on to them.
    for (let row = 0; row < count; row++) normal.lines.set(row, undefined);
    normal.lines.trimStart(count);
    normal.ydisp = normal.ybase -= count;
  }
}

export function foldOf({ count, cells }: Run, packer: Packer): Fold {
  return { count, packed: packer.pack(cells), packer };
}

function* unpacked(runs: readonly (Run | Fold)[]): Generator<Run, void> {
  for (const run of runs)
    yield "cells" in run ? run : { count: run.count, cells: run.packer.unpack(run.packed) };
}
