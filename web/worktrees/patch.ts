// Reads one file's unified diff into lines to draw.

export interface Line {
  /** A note is a hunk's heading, or one of git's remarks. */
  readonly kind: "note" | "context" | "added" | "deleted";
  readonly text: string;
  readonly oldNumber?: number;
  readonly newNumber?: number;
  /** The part of the text that differs from the line that it replaces, or that replaces it. */
  changed?: readonly [start: number, end: number];
}

/** A line as it was and as it is. A note or an unchanged line is on both sides. */
export type Pair = readonly [Line | undefined, Line | undefined];

/** The parts of a header that the file's name and badge do not tell. */
const TELLING: RegExp = /^(old mode|new mode|Binary files)|^(new|deleted) file mode (?!100644)/;
const WORD: RegExp = /[\p{L}\p{N}_\ud800-\udfff]/u;

export function parsePatch(patch: string): Line[] {
  const lines: Line[] = [];
  let oldNumber = 0;
  let newNumber = 0;
  let inHunk = false;
  for (const raw of patch.split("\n").slice(0, -1)) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(raw);
    const text = raw.slice(1);
    inHunk = hunk !== null || (inHunk && !raw.startsWith("diff "));
    if (hunk) [oldNumber, newNumber] = [Number(hunk[1]), Number(hunk[2])];
    if (hunk || raw[0] === "\\" || TELLING.test(raw))
      lines.push({ kind: "note", text: raw.replace(/^\\ /, "") });
    else if (!inHunk) continue;
    else if (raw[0] === "+") lines.push({ kind: "added", text, newNumber: newNumber++ });
    else if (raw[0] === "-") lines.push({ kind: "deleted", text, oldNumber: oldNumber++ });
    else lines.push({ kind: "context", text, oldNumber: oldNumber++, newNumber: newNumber++ });
  }
  for (const [before, after] of pairUp(lines))
    if (before && after && before !== after) markChange(before, after);
  return lines;
}

/** Sets each run of deleted lines beside the added ones that follow it. */
export function pairUp(lines: readonly Line[]): Pair[] {
  const pairs: [Line | undefined, Line | undefined][] = [];
  let unmatched = 0;
  for (const line of lines) {
    const waiting = pairs[unmatched];
    if (line.kind === "deleted") pairs.push([line, undefined]);
    else if (line.kind === "added" && waiting) {
      waiting[1] = line;
      unmatched++;
    } else unmatched = pairs.push([line.kind === "added" ? undefined : line, line]);
  }
  return pairs;
}

/** Marks the whole words between what two lines have in common at their ends, unless that is too little to help. */
function markChange(before: Line, after: Line): void {
  const [a, b] = [before.text, after.text];
  const shortest = Math.min(a.length, b.length);
  let head = 0;
  let tail = 0;
  while (head < shortest && a[head] === b[head]) head++;
  while (tail < shortest - head && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const splitsWord = (text: string, at: number): boolean =>
    WORD.test(text[at - 1] ?? "") && WORD.test(text[at] ?? "");
  while (splitsWord(a, head) || splitsWord(b, head)) head--;
  while (splitsWord(a, a.length - tail) || splitsWord(b, b.length - tail)) tail--;
  if (a.slice(0, head).trim().length + tail < shortest / 4) return;
  before.changed = [head, a.length - tail];
  after.changed = [head, b.length - tail];
}
