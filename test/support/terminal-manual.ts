// docs/terminal.md, for the tests that keep it true.

import { readFileSync } from "node:fs";

export const MANUAL = readFileSync(new URL("../../docs/terminal.md", import.meta.url), "utf8");

/** The cells of the first table under a heading: its header, then its rows. */
export function manualTable(heading: string) {
  const table = /^(?:\|.*\n)+/m.exec(MANUAL.split(`# ${heading}\n`)[1]!)![0];
  const rows = table.trimEnd().split("\n").toSpliced(1, 1);
  return rows.map((row) =>
    row
      .split("|")
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
}
