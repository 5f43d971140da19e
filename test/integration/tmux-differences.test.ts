import { afterAll, beforeAll, expect, test } from "vitest";
import { emulatorPicture, type Picture, panePicture } from "../support/picture.js";
import { manualTable } from "../support/terminal-manual.js";
import { startTmux, type Tmux } from "../support/tmux.js";

const SIZE = { cols: 10, rows: 4 };
const FULL = "0123456789";

// A screen is its rows joined by "|", with each row of scrollback in brackets before them.
// biome-ignore format: one case a line
const DIFFERENCES: Record<string, [output: string, troupe: string, tmux: string][]> = {
  "Clearing the whole screen": [
    ["a\x1b[2J", "", "[a]"],
    ["a\x1b[H\x1b[J", "", "[a]"],
    ["a\x1bc", "", "[a]"],
  ],
  "Scrolling a region below the first row": [
    ["a\r\nb\r\nc\x1b[2;3r\x1b[3H\nX", "a|c|X", "[b]a|c|X"],
    ["a\r\nb\r\nc\x1b[2;3r\x1b[S", "a|c", "[b]a|c"],
  ],
  "Moving or editing while a wrap is pending": [
    [`${FULL}\x1b[DX`, "01234567X9", "012345678X"],
    [`${FULL}\nX`, `${FULL}|         X`, `${FULL}||X`],
    [`${FULL}\x1b[PX`, "012345678X", `${FULL}|X`],
    [`${FULL}\x1b[?7lX`, "012345678X", FULL],
  ],
  "Saving the cursor while a wrap is pending": [[`${FULL}\x1b7\x1b8X`, `${FULL}|X`, "012345678X"]],
  "The saved cursor and the alternate screen": [["\x1b[3;3H\x1b7\x1b[?1049h\x1b8X", "X", "||  X"]],
  "The column after `CSI L` and `CSI M`": [["abc\x1b[LX", "X|abc", "   X|abc"]],
  "`CSI L` and `CSI M` outside the region": [["a\r\nb\x1b[3;4r\x1b[M", "a|b", "b"]],
  "`CSI r` in origin mode": [["\x1b[?6h\x1b[3;4rX", "||X", "X"]],
  "`CSI I`, `CSI a` and `CSI e`": [["a\x1b[Ib\r\x1b[ec\x1b[2ad", "a       b|c  d", "cd"]],
  "`CSI @` with a large count": [["abcdef\x1b[2G\x1b[20@", "a", "abcdef"]],
  "`CSI b` at the right edge": [["0123456a\x1b[5b", "0123456aaa|aaa", "0123456aaa"]],
  "Wrapping in insert mode": [[`\nabc\x1b[H\x1b[4h${FULL}X`, `${FULL}|Xabc`, `${FULL}|Xbc`]],
  "Backspace in the first column": [[`${FULL}a\r\bX`, `${FULL}|X`, "012345678X|a"]],
  "Overwriting half of a wide character": [["漢\x1b[2GX", " X", "漢X"]],
  "The background of new rows": [
    ["\x1b[42m\x1b[?1049h\x1b[m\x1b[2GX", "{bg2} {}X", " X"],
    [`\x1b[4H${FULL}\x1b[42ma\x1b[m\x1b[CX`, `[]||${FULL}|{bg2}a {}X`, `[]||${FULL}|{bg2}a{} X`],
  ],
};

const brief = ({ history, rows }: Picture) =>
  history.map((row) => `[${row}]`).join("") + rows.join("|").replace(/\|+$/, "");

let tmux: Tmux;
beforeAll(async () => {
  tmux = await startTmux();
});
afterAll(() => tmux.stop());

test.each(Object.entries(DIFFERENCES))("%s", async (_name, cases) => {
  for (const [output, ours, theirs] of cases) {
    expect(brief(emulatorPicture(output, SIZE))).toBe(ours);
    // Another version may have come round to xterm's way.
    const allowed = tmux.version === "3.3a" ? [theirs] : [theirs, ours];
    expect(allowed).toContain(brief(panePicture(await tmux.show(output, SIZE), SIZE)));
  }
});

// xterm is the one that differs in these.
test.each([
  [`${FULL}\x1b[KX`, `${FULL}|X`],
  ["a\r\nb\x1b[H\x1b[M", "b"],
  ["\x1b[?1049ha\x1b[?1049h", "a"],
  ["abc\x1b[1;1;1;2$z", "abc"],
])("Troupe and tmux agree on %j", async (output, screen) => {
  expect(brief(emulatorPicture(output, SIZE))).toBe(screen);
  expect(brief(panePicture(await tmux.show(output, SIZE), SIZE))).toBe(screen);
});

test("the manual lists exactly these differences", () => {
  const names = manualTable("Differences from tmux").map(([name]) => name);
  expect(names).toEqual(["Case", ...Object.keys(DIFFERENCES)]);
});
