import { Theme } from "../../proto/gen/troupe/v1/session_pb.js";

const ANSI_NAMES = [
  "black",
  "red",
  "green",
  "yellow",
  "blue",
  "magenta",
  "cyan",
  "white",
  "brightBlack",
  "brightRed",
  "brightGreen",
  "brightYellow",
  "brightBlue",
  "brightMagenta",
  "brightCyan",
  "brightWhite",
] as const;

/** An xterm.js theme, with every colour as #rrggbb. */
export type TerminalTheme = Readonly<
  Record<
    | (typeof ANSI_NAMES)[number]
    | "foreground"
    | "background"
    | "cursor"
    | "cursorAccent"
    | "selectionBackground",
    string
  >
>;

// Black stays dark and white light, in both themes, since programs use them as backgrounds.
const DARK: TerminalTheme = {
  foreground: "#dde1e8",
  background: "#14161b",
  cursor: "#dde1e8",
  cursorAccent: "#14161b",
  selectionBackground: "#35507d",
  black: "#4d5362",
  red: "#f0717a",
  green: "#86c77d",
  yellow: "#e3bd6d",
  blue: "#6ea8f5",
  magenta: "#c992ea",
  cyan: "#5cc4cf",
  white: "#c3c8d2",
  brightBlack: "#828a9a",
  brightRed: "#ff959b",
  brightGreen: "#a6e09c",
  brightYellow: "#f5d58f",
  brightBlue: "#96c2ff",
  brightMagenta: "#dfb2fa",
  brightCyan: "#86dee6",
  brightWhite: "#f7f8fa",
};

const LIGHT: TerminalTheme = {
  foreground: "#22262e",
  background: "#fcfcfd",
  cursor: "#22262e",
  cursorAccent: "#fcfcfd",
  selectionBackground: "#b4d0f7",
  black: "#22262e",
  red: "#bb2431",
  green: "#1d7030",
  yellow: "#855c00",
  blue: "#1659c2",
  magenta: "#8a35b5",
  cyan: "#0a6d7a",
  white: "#838996",
  brightBlack: "#5f6673",
  brightRed: "#d22f3c",
  brightGreen: "#22823a",
  brightYellow: "#976a00",
  brightBlue: "#256cdb",
  brightMagenta: "#a046cc",
  brightCyan: "#0c7e8d",
  brightWhite: "#a3a9b4",
};

export const THEMES: Readonly<Record<Theme, TerminalTheme>> = {
  [Theme.UNSPECIFIED]: DARK,
  [Theme.DARK]: DARK,
  [Theme.LIGHT]: LIGHT,
};

/** The slots after the palette's 256 hold the foreground, the background and the cursor. */
export const PALETTE_SIZE: number = 256;
const SPECIAL_NAMES = ["foreground", "background", "cursor"] as const;
export const COLOR_SLOTS: number = PALETTE_SIZE + SPECIAL_NAMES.length;

/** A slot's colour in a theme, as 0xRRGGBB. Slots 16 to 255 are xterm's colour cube and grey ramp. */
export function themeColor(theme: Theme, slot: number): number {
  const name = ANSI_NAMES[slot] ?? SPECIAL_NAMES[slot - PALETTE_SIZE];
  if (name) return Number.parseInt((THEMES[theme] ?? DARK)[name].slice(1), 16);
  if (slot >= 232) return (8 + (slot - 232) * 10) * 0x01_0101;
  const level = (weight: number): number => {
    const step = Math.floor((slot - 16) / weight) % 6;
    return step && 55 + step * 40;
  };
  return (level(36) << 16) | (level(6) << 8) | level(1);
}
