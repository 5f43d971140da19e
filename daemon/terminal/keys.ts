// Key names as tmux spells them, encoded as xterm sends them.

/** Keys sent as CSI or SS3 and a letter. The function keys among them always use SS3. */
const LETTER_KEYS: Readonly<Record<string, string>> = {
  up: "A",
  down: "B",
  right: "C",
  left: "D",
  home: "H",
  end: "F",
  f1: "P",
  f2: "Q",
  f3: "R",
  f4: "S",
};

/** Keys sent as CSI, a number and a tilde. */
const TILDE_KEYS: Readonly<Record<string, number>> = {
  insert: 2,
  ic: 2,
  delete: 3,
  dc: 3,
  pageup: 5,
  pgup: 5,
  ppage: 5,
  pagedown: 6,
  pgdn: 6,
  npage: 6,
  f5: 15,
  f6: 17,
  f7: 18,
  f8: 19,
  f9: 20,
  f10: 21,
  f11: 23,
  f12: 24,
};

const CHARACTER_KEYS: Readonly<Record<string, string>> = {
  enter: "\r",
  return: "\r",
  tab: "\t",
  btab: "\x1b[Z",
  escape: "\x1b",
  esc: "\x1b",
  space: " ",
  backspace: "\x7f",
  bspace: "\x7f",
};

/** What Ctrl makes of the characters outside "@" to "_" and the letters. */
const CONTROLLED: Readonly<Record<string, string>> = {
  " ": "\0",
  "/": "\x1f",
  "?": "\x7f",
  "\x7f": "\b",
  "\r": "\r",
  "\t": "\t",
};

export const KEY_NAMES: string =
  "one character, Enter, Tab, Escape, Space, Backspace, Up, Down, Left, Right, Home, End, Insert, Delete, " +
  "PageUp, PageDown or F1 to F12, after any of C- (Ctrl), M- (Alt) and S- (Shift)";

export interface KeyModes {
  readonly applicationCursor: boolean;
  /** In an agent, Ctrl+Enter and Shift+Enter make a line break. */
  readonly agent: boolean;
}

/** What a terminal sends for a key such as "C-c", "M-Up" or "Enter". Undefined if there is no such key. */
export function encodeKey(name: string, modes: KeyModes): string | undefined {
  const [, prefixes = "", key = ""] = /^((?:[CMS]-){0,3})(.+)$/isu.exec(name) ?? [];
  const [shift, alt, ctrl] = ["S", "M", "C"].map((letter) => prefixes.toUpperCase().includes(letter));
  const modifier = 1 + Number(shift) + 2 * Number(alt) + 4 * Number(ctrl);
  const find = <T>(table: Readonly<Record<string, T>>): T | undefined =>
    Object.hasOwn(table, key.toLowerCase()) ? table[key.toLowerCase()] : undefined;

  const letter = find(LETTER_KEYS);
  if (letter && modifier > 1) return `\x1b[1;${modifier}${letter}`;
  if (letter) return `\x1b${modes.applicationCursor || letter >= "P" ? "O" : "["}${letter}`;
  const number = find(TILDE_KEYS);
  if (number) return modifier > 1 ? `\x1b[${number};${modifier}~` : `\x1b[${number}~`;

  let text = find(CHARACTER_KEYS) ?? ([...key].length === 1 ? key : undefined);
  if (text === "\r" && modes.agent && modifier > 1) return "\x1b\r";
  if (text && shift) text = text === "\t" ? "\x1b[Z" : text.toUpperCase();
  if (text && ctrl)
    text = /^[@-_a-z]$/.test(text) ? String.fromCharCode(text.charCodeAt(0) & 0x1f) : CONTROLLED[text];
  return text !== undefined && alt ? `\x1b${text}` : text;
}
