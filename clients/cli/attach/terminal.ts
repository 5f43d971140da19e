import { spawnSync } from "node:child_process";
import { DRAWING_MODES, INPUT_MODES } from "./output-guard.js";

const CSI: string = "\x1b[";
const MODES: readonly number[] = [...INPUT_MODES, ...DRAWING_MODES];
/** Wrap and the visible cursor. */
const MODES_USUALLY_SET: readonly number[] = [7, 25];
const TAB_WIDTH: number = 8;

/** Ends any sequence or link, and goes back to plain ASCII text that may be written anywhere. */
export const PLAIN_PEN: string = `\x18\x1b]8;;\x1b\\${CSI}0m${CSI}0"q\x1b(B\x1b)B\x1b*B\x1b+B\x0f${CSI}4l${CSI}?6l`;

export interface Grid {
  readonly cols: number;
  readonly rows: number;
}

export function windowSize(): Grid {
  return { cols: process.stdout.columns, rows: process.stdout.rows };
}

/**
 * Takes the user's terminal: raw input, and the alternate screen. Returns the function that gives it
 * back as it was, which is idempotent and also runs if the process exits first.
 */
export function borrowTerminal(): () => void {
  const { stdin, stdout } = process;
  stdin.setRawMode(true);
  // Node's raw mode still turns a line feed into a new line. Leaving raw mode undoes this too.
  spawnSync("stty", ["-opost"], { stdio: ["inherit", "ignore", "ignore"] });
  // Saves the title and the modes, in terminals that can.
  stdout.write(`${CSI}22;0t${MODES.map((mode) => `${CSI}?${mode}s`).join("")}${CSI}?1049h`);

  let borrowed = true;
  function giveBack(): void {
    if (!borrowed) return;
    borrowed = false;
    process.off("exit", giveBack);
    stdout.write(restoration());
    stdin.setRawMode(false);
  }
  process.on("exit", giveBack);
  return giveBack;
}

function restoration(): string {
  // Each mode gets its usual value, and then its saved one if the terminal kept that.
  const usual = MODES.map((mode) => `${CSI}?${mode}${MODES_USUALLY_SET.includes(mode) ? "h" : "l"}`);
  const saved = MODES.map((mode) => `${CSI}?${mode}r`);
  let tabs = `${CSI}3g`;
  for (let col = TAB_WIDTH; col < windowSize().cols; col += TAB_WIDTH) tabs += `${CSI}${col + 1}G\x1bH`;
  const keypadAndShape = `\x1b>${CSI}20l${CSI}0 q`;
  return `${PLAIN_PEN}${CSI}r${tabs}${keypadAndShape}${usual.join("")}${saved.join("")}${CSI}?1049l${CSI}23;0t`;
}
