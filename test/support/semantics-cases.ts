// What each family of sequences does to a full screen that has scrollback. The same cases are read
// back over RPC and in the page.

import { expect } from "vitest";
import type { Troupe } from "./troupe.js";

export const GRID = { cols: 10, rows: 5 };
/** Leaves "h1" and "h2" in the scrollback, five rows on the screen, and the cursor on the middle "c". */
const START = String.raw`h1\nh2\naaaaa\nbbbbb\nccccc\nddddd\neeeee\e[3;3H`;

export interface Shown {
  history: string[];
  rows: string[];
  /** Row and column, from 0. */
  cursor: [number, number];
}

// The output is a format for printf. Rows are joined by "|".
// biome-ignore format: one case a line
const TABLE: [name: string, output: string, history: string, rows: string, row: number, col: number][] = [
  ["2J erases the viewport only", "\\e[2J", "h1|h2", "||||", 2, 2],
  ["3J erases the scrollback only", "\\e[3J", "", "aaaaa|bbbbb|ccccc|ddddd|eeeee", 2, 2],
  ["1J erases up to the cursor", "\\e[1J", "h1|h2", "||   cc|ddddd|eeeee", 2, 2],
  ["1J erases all from the last cell", "\\e[5;10H\\e[1J", "h1|h2", "||||", 4, 9],
  ["0J erases from the cursor on", "\\e[0J", "h1|h2", "aaaaa|bbbbb|cc||", 2, 2],
  ["0J from the first cell keeps the scrollback", "\\e[H\\e[J", "h1|h2", "||||", 0, 0],
  ["S scrolls rows into the scrollback", "\\e[2S", "h1|h2|aaaaa|bbbbb", "ccccc|ddddd|eeeee||", 2, 2],
  ["S in a region at the top does too", "\\e[1;3r\\e[S", "h1|h2|aaaaa", "bbbbb|ccccc||ddddd|eeeee", 0, 0],
  ["S in a lower region does not", "\\e[2;4r\\e[S", "h1|h2", "aaaaa|ccccc|ddddd||eeeee", 0, 0],
  ["S with a huge count scrolls one screen", "\\e[999999999S", "h1|h2|aaaaa|bbbbb|ccccc|ddddd|eeeee", "||||", 2, 2],
  ["T takes nothing from the scrollback", "\\e[2T", "h1|h2", "||aaaaa|bbbbb|ccccc", 2, 2],
  ["L pushes rows off the viewport", "\\e[2L", "h1|h2", "aaaaa|bbbbb|||ccccc", 2, 0],
  ["M pulls in blank rows", "\\e[H\\e[2M", "h1|h2", "ccccc|ddddd|eeeee||", 0, 0],
  ["L, M and T stay in the region", "\\e[2;4r\\e[3H\\e[LX\\e[2H\\e[M\\e[T", "h1|h2", "aaaaa||X|ccccc|eeeee", 1, 0],
  ["a line feed scrolls the region alone", "\\e[2;4r\\e[4H\\nX\\nY", "h1|h2", "aaaaa|ddddd|X|Y|eeeee", 3, 1],
  ["a bare r ends the region", "\\e[2;4r\\e[r\\e[5H\\nX", "h1|h2|aaaaa", "bbbbb|ccccc|ddddd|eeeee|X", 4, 1],
  ["ESC 8 returns to the saved cell after a scroll", "\\e7\\e[5H\\n\\e8X", "h1|h2|aaaaa", "bbbbb|ccccc|ddXdd|eeeee|", 2, 3],
  ["u returns to the cell that s saved", "\\e[s\\e[5H\\n\\e[uX", "h1|h2|aaaaa", "bbbbb|ccccc|ddXdd|eeeee|", 2, 3],
  ["ESC M moves up, and scrolls at the top", "\\eMX\\eM\\eMY", "h1|h2", "   Y|aaaaa|bbXbb|ccccc|ddddd", 0, 4],
  ["ESC M scrolls the region at its top", "\\e[2;4r\\e[2H\\eMX", "h1|h2", "aaaaa|X|bbbbb|ccccc|eeeee", 1, 1],
  ["A and B stop at the viewport's edges", "\\e[99AX\\e[99BY", "h1|h2", "aaXaa|bbbbb|ccccc|ddddd|eeeYe", 4, 4],
  ["H and f count from the viewport", "\\e[HX\\e[2;2fY\\e[99;4HZ", "h1|h2", "Xaaaa|bYbbb|ccccc|ddddd|eeeZe", 4, 4],
  ["origin mode counts from the region", "\\e[2;4r\\e[?6h\\e[2HX\\e[CY", "h1|h2", "aaaaa|bbbbb|XcYcc|ddddd|eeeee", 2, 3],
  ["wide characters take two columns", "\\r🚀漢ab\\e[5GX", "h1|h2", "aaaaa|bbbbb|🚀漢Xb|ddddd|eeeee", 2, 5],
];

export const CASES = TABLE.map(([name, output, history, rows, row, col]) => {
  const shown: Shown = {
    history: history.split("|").filter(Boolean),
    rows: rows.split("|"),
    cursor: [row, col],
  };
  return { name, output, shown };
});

/** Starts a program that writes a case's output once it is sent Enter, and then exits. */
export async function startCase(troupe: Troupe, output: string) {
  const script = `stty -echo; printf '\\e]2;ready\\a'; read; printf '${START}${output}'`;
  const id = await troupe.script(script, GRID);
  await expect
    .poll(async () => (await troupe.client.sessions.readScreen({ sessionId: id })).title)
    .toBe("ready");
  return id;
}

/** All that a session shows, over RPC. */
export async function readShown(troupe: Troupe, sessionId: string): Promise<Shown> {
  const { lines, rows, cursor } = await troupe.client.sessions.readScreen({ sessionId, history: {} });
  return { history: lines.slice(0, -rows), rows: lines.slice(-rows), cursor: [cursor!.row, cursor!.col] };
}

/** The lines that `seq` prints. */
export const numbers = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, i) => `${from + i}`);
