// A cell's style, translated between xterm.js's bits, the snapshot's numbers and SGR sequences.

import {
  type Attributes,
  CELL_WORDS,
  type Extended,
  extendedOf,
  HAS_EXTENDED,
  type Line,
  underlineOf,
  wordsOf,
} from "./xterm-internals.js";

/** As Style in troupe/screen/v1/screen.proto. */
export interface Style {
  foreground: number;
  background: number;
  underlineColor: number;
  flags: number;
  link: string;
}

export const PLAIN: Readonly<Style> = { foreground: 0, background: 0, underlineColor: 0, flags: 0, link: "" };

const NAMED: number = 1;
const INDEXED: number = 17;
const RGB: number = 273;
export const MAX_COLOR: number = RGB + 0xff_ffff;

const INVERSE: number = 1 << 3;
export const PROTECTED: number = 1 << 8;
const UNDERLINE_SHIFT: number = 9;
/** Every flag, with the last kind of underline. */
export const MAX_FLAGS: number = (6 << UNDERLINE_SHIFT) - 1;

/** From bit 0 of the flags: the bit in xterm.js's foreground word, that in its background word, the SGR. */
const FLAGS: readonly (readonly [number, number, number])[] = [
  [1 << 27, 0, 1],
  [0, 1 << 27, 2],
  [0, 1 << 26, 3],
  [1 << 26, 0, 7],
  [1 << 29, 0, 5],
  [1 << 30, 0, 8],
  [1 << 31, 0, 9],
  [0, 1 << 30, 53],
  [0, 1 << 29, 0],
];
const UNDERLINED: number = 1 << 28;
const FLAG_SHIFT: number = 26;

function colorOf(word: number): number {
  const mode = (word >> 24) & 3;
  if (mode === 0) return 0;
  return mode === 3 ? RGB + (word & 0xff_ffff) : (mode === 1 ? NAMED : INDEXED) + (word & 0xff);
}

function colorWord(color: number): number {
  if (color >= RGB) return (3 << 24) | (color - RGB);
  if (color >= INDEXED) return (2 << 24) | (color - INDEXED);
  return color && (1 << 24) | (color - NAMED);
}

export function styleOf(fg: number, bg: number, extended: Extended | undefined): Style {
  let flags = extended ? underlineOf(extended) << UNDERLINE_SHIFT : 0;
  if ((fg | bg) >>> FLAG_SHIFT) {
    for (let bit = 0; bit < FLAGS.length; bit++) {
      const flag = FLAGS[bit] as (typeof FLAGS)[number];
      if (fg & flag[0] || bg & flag[1]) flags |= 1 << bit;
    }
  }
  return {
    foreground: colorOf(fg),
    background: colorOf(bg),
    underlineColor: extended ? colorOf(extended.underlineColor) : 0,
    flags,
    link: extended?.urlId || "",
  };
}

export function cellStyle(line: Line, col: number): Style {
  const words = wordsOf(line);
  const bg = words[col * CELL_WORDS + 2] as number;
  const extended = bg & HAS_EXTENDED ? extendedOf(line)[col] : undefined;
  return styleOf(words[col * CELL_WORDS + 1] as number, bg, extended);
}

export function penStyle(pen: Attributes): Style {
  return styleOf(pen.fg, pen.bg, pen.extended);
}

export function applyStyle(style: Style, target: Attributes): void {
  const underline = style.flags >> UNDERLINE_SHIFT;
  target.fg = colorWord(style.foreground) | (underline ? UNDERLINED : 0);
  target.bg = colorWord(style.background) | (underline || style.link ? HAS_EXTENDED : 0);
  for (let bit = 0; bit < FLAGS.length && style.flags >> bit; bit++) {
    if (!(style.flags & (1 << bit))) continue;
    const flag = FLAGS[bit] as (typeof FLAGS)[number];
    target.fg |= flag[0];
    target.bg |= flag[1];
  }
  // Cells share this object with the pen that wrote them.
  target.extended = target.extended.clone();
  target.extended.underlineStyle = underline;
  target.extended.underlineColor = colorWord(style.underlineColor);
  target.extended.urlId = style.link || 0;
}

/** Whether a space in this style can be told from an empty cell. */
export function showsOnBlank(style: Style): boolean {
  return style.background !== 0 || (style.flags & INVERSE) !== 0 || style.flags >> UNDERLINE_SHIFT !== 0;
}

function colorParams(color: number, base: number): string {
  if (color >= RGB) {
    const rgb = color - RGB;
    return `;${base + 8};2;${rgb >> 16};${(rgb >> 8) & 0xff};${rgb & 0xff}`;
  }
  if (color >= INDEXED) return `;${base + 8};5;${color - INDEXED}`;
  if (color === 0) return "";
  return `;${color - NAMED < 8 ? base + color - NAMED : base + 60 + color - NAMED - 8}`;
}

/** The parameters of the SGR sequence that selects a style, whatever came before. */
export function sgrParams(style: Style): string {
  let params = "0";
  FLAGS.forEach(([, , sgr], bit) => {
    if (sgr && style.flags & (1 << bit)) params += `;${sgr}`;
  });
  const underline = style.flags >> UNDERLINE_SHIFT;
  if (underline) params += underline === 1 ? ";4" : `;4:${underline}`;
  params += colorParams(style.foreground, 30) + colorParams(style.background, 40);
  return params + colorParams(style.underlineColor, 50);
}

/** The OSC 8 sequence that starts a link, or ends one if it is empty. */
export function linkSequence(link: string): string {
  return `\x1b]8;${link === "" ? ";" : link.startsWith(";") ? link : `id=${link}`}\x1b\\`;
}

/** The SGR and OSC 8 sequences that lead from one style to another. */
export function changeStyle(from: Style, to: Style): string {
  const same =
    from.foreground === to.foreground &&
    from.background === to.background &&
    from.underlineColor === to.underlineColor &&
    from.flags === to.flags;
  return (same ? "" : `\x1b[${sgrParams(to)}m`) + (from.link === to.link ? "" : linkSequence(to.link));
}
