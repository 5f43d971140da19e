// Seeded output. Each generator is endless, and yields pieces that end a line or a frame.
import { COLS, ROWS } from "./contenders/contender.js";

const WORDS = `build error warning linking module request session compiled test passed src/main.rs 0x7ffe3a
  const return the of in 200 404 12.5ms ok => { } --verbose target/debug node_modules index.ts:41:7`.split(
  /\s+/,
);
const FOREIGN =
  `größer naïve привет ошибка δοκιμή 日本語 終端 编译完成 터미널 ✓ → ├── █▓▒ 🚀 🎉 e\u0301te\u0301`.split(
    " ",
  );

/** Whole numbers below a limit, from Park and Miller's generator. */
function seeded(seed: number) {
  let state = seed;
  return (limit: number) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % limit;
  };
}

type Random = ReturnType<typeof seeded>;

const word = (random: Random, words = WORDS) => words[random(words.length)]!;

/** One of the 16, the 256 or the 24-bit colours. */
function colour(random: Random) {
  const kind = random(10);
  if (kind < 6) return `\x1b[${random(2)};${31 + random(7)}m`;
  if (kind < 9) return `\x1b[38;5;${random(256)}m`;
  return `\x1b[38;2;${random(256)};${random(256)};${random(256)}m`;
}

/** Numbered lines of 4 to 15 words, which seldom wrap. */
function* lines(seed: number, next: (random: Random) => string) {
  const random = seeded(seed);
  for (let number = 1; ; number++) {
    let line = String(number);
    for (let left = 4 + random(12); left > 0; left--) line += ` ${next(random)}`;
    yield `${line}\n`;
  }
}

/** A full-screen program's frames: each row is addressed, written and erased to its end, and nothing scrolls. */
function* frames(seed: number) {
  const random = seeded(seed);
  for (let number = 1; ; number++) {
    let frame = "";
    for (let row = 1; row <= ROWS; row++) {
      let text = String(number);
      for (const width = 20 + random(COLS - 40); text.length < width; ) text += ` ${word(random)}`;
      frame += `\x1b[${row};1H${colour(random)}${text}\x1b[0m\x1b[K`;
    }
    yield frame;
  }
}

/** Lines of a megabyte each, as in minified code. */
function* longLines(seed: number) {
  const random = seeded(seed);
  for (;;) {
    let line = "";
    while (line.length < 1e6) line += `${word(random)},`;
    yield `${line}\n`;
  }
}

/** One screen with a 24-bit colour for each cell's letter and another behind it, as a picture has. */
export function colouredCells({ cols, rows }: { cols: number; rows: number }) {
  const random = seeded(6);
  const rgb = () => `2;${random(256)};${random(256)};${random(256)}`;
  const row = () => Array.from({ length: cols }, () => `\x1b[38;${rgb()};48;${rgb()}m#`).join("");
  return Array.from({ length: rows - 1 }, () => `${row()}\x1b[0m\n`).join("");
}

export const GENERATORS = {
  plain: () => lines(1, (random) => word(random)),
  coloured: () =>
    lines(2, (random) => (random(2) ? word(random) : `${colour(random)}${word(random)}\x1b[0m`)),
  "mixed Unicode": () => lines(3, (random) => word(random, random(2) ? WORDS : FOREIGN)),
  "cursor-addressed": () => frames(4),
  "very long lines": () => longLines(5),
} satisfies Record<string, () => Iterable<string>>;

export type Kind = keyof typeof GENERATORS;
