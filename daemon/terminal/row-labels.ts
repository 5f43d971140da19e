// Which command is on which row. A label belongs to its row, so it scrolls, wraps and is stored with it.

import type { AnyEmulator } from "./emulator.js";
import type { Prompt } from "./prompt.js";
import { type Core, combinedOf, type Line } from "./xterm-internals.js";

/** The digits of the largest offset. */
export const MAX_LABEL_LENGTH: number = 16;
/** A label lies beside the text of the row's cells, which xterm.js drops when it uses the row again. */
const SLOT: number = -1;

const hookedPrototypes: WeakSet<Line> = new WeakSet();

export interface CommandRow {
  readonly row: number;
  /** The start_offset of its record in the ledger. */
  readonly offset: bigint;
}

/** Where the output of the row's command starts in the journal, in decimal. */
export function labelOf(line: Line): string | undefined {
  return combinedOf(line)[SLOT];
}

export function setLabel(line: Line, label: string | undefined): void {
  if (label !== undefined) combinedOf(line)[SLOT] = label;
}

/** Makes the erasing of a whole row take its label too. */
export function installLabels({ buffers }: Core): void {
  const prototype: Line = Object.getPrototypeOf(buffers.normal.lines.get(0));
  if (hookedPrototypes.has(prototype)) return;
  hookedPrototypes.add(prototype);
  const replace = prototype.replaceCells;
  prototype.replaceCells = function (start, end, fill, selective) {
    if (start === 0 && end >= this.length && labelOf(this)) delete combinedOf(this)[SLOT];
    replace.call(this, start, end, fill, selective);
  };
}

/** Labels the row of a command's prompt as it starts. With no prompt in sight, that is the row above its output. */
export function labelCommand(core: Core, prompt: Prompt | undefined, offset: number): void {
  const { normal, active } = core.buffers;
  if (active !== normal) return;
  const line = normal.lines.get(normal.ybase + (prompt?.row ?? Math.max(0, normal.y - 1)));
  if (prompt || !labelOf(line)) setLabel(line, String(offset));
}

/** The commands on the active buffer's rows from `start` up to `end`, counted from the top of its scrollback. */
export function commandRows({ parts }: AnyEmulator, start: number, end: number): CommandRow[] {
  const { lines } = parts.core.buffers.active;
  const found: CommandRow[] = [];
  for (let row = start; row < Math.min(end, lines.length); row++) {
    const label = labelOf(lines.get(row));
    if (label) found.push({ row, offset: BigInt(label) });
  }
  return found;
}
