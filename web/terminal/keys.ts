/** The part of a KeyboardEvent that decides what a key means. */
export type Key = Pick<
  KeyboardEvent,
  | "key"
  | "code"
  | "keyCode"
  | "ctrlKey"
  | "shiftKey"
  | "altKey"
  | "metaKey"
  | "isComposing"
  | "getModifierState"
>;

export type KeyMeaning =
  | { readonly kind: "modifier" }
  /** Neither the program nor the selection is affected. */
  | { readonly kind: "browser" }
  /** "native" if the browser fires a copy event for this key, and "command" if it must be told to. */
  | { readonly kind: "copy"; readonly gesture: "native" | "command" | "async" }
  | { readonly kind: "asyncPaste" }
  /** For the program. Without `data`, xterm.js encodes it. */
  | { readonly kind: "terminal"; readonly data?: string };

export interface KeyContext {
  readonly mac: boolean;
  readonly agent: boolean;
  readonly hasSelection: boolean;
}

const MODIFIERS: RegExp = /^(Shift|Control|Alt|AltGraph|Meta|OS|Super|Hyper|Fn|FnLock|\w+Lock)$/;
/** What a browser reports for a key that an input method is handling. */
const IME_KEY_CODE: number = 229;
const BROWSER: KeyMeaning = { kind: "browser" };
const TERMINAL: KeyMeaning = { kind: "terminal" };

/**
 * The Latin letter that a shortcut knows this key by: the one that it types, as on Dvorak, or on a
 * non-Latin layout the one at its place.
 */
export function shortcutLetter({ key, code }: Key): string | undefined {
  if (/^[a-z]$/i.test(key)) return key.toLowerCase();
  return /^\P{ASCII}$/u.test(key) ? /^Key([A-Z])$/.exec(code)?.[1]?.toLowerCase() : undefined;
}

/** Whether an input method or AltGr is at work, so that the key is text whatever is held. */
export function isComposed(event: Key): boolean {
  return event.isComposing || event.keyCode === IME_KEY_CODE || event.getModifierState("AltGraph");
}

/** What a key pressed in the terminal is for. */
export function meaningOf(event: Key, { mac, agent, hasSelection }: KeyContext): KeyMeaning {
  const { key, ctrlKey: ctrl, shiftKey: shift, altKey: alt, metaKey: meta } = event;
  if (key.length === 1 && !ctrl && !meta) return TERMINAL;
  if (MODIFIERS.test(key)) return { kind: "modifier" };
  if (isComposed(event)) return TERMINAL;
  const letter = shortcutLetter(event);

  if (meta) {
    if (letter === "c" && !alt && !shift && hasSelection)
      return { kind: "copy", gesture: mac ? "native" : "command" };
    // xterm.js selects all on Cmd+A, and encodes Cmd with the editing keys.
    return (mac && letter === "a") || /^(Backspace|Delete|Enter)$/.test(key) ? TERMINAL : BROWSER;
  }
  if (alt) return TERMINAL;

  if (key === "Insert" && ctrl !== shift) {
    return ctrl && hasSelection ? { kind: "copy", gesture: mac ? "command" : "native" } : BROWSER;
  }
  // A line feed would approve Gemini's permission dialog; all three agents read ESC CR as a line break.
  if (key === "Enter" && agent && (ctrl || shift)) return { kind: "terminal", data: "\x1b\r" };
  if (!ctrl || !letter) return TERMINAL;

  if (shift) {
    if (letter === "c") return { kind: "copy", gesture: "async" };
    return letter === "v" ? { kind: "asyncPaste" } : BROWSER;
  }
  if (letter === "c" && hasSelection) return { kind: "copy", gesture: mac ? "command" : "native" };
  if (letter === "v" && !mac) return BROWSER;
  // xterm.js goes by keyCode, which some layouts leave empty or give by the key's place.
  return { kind: "terminal", data: controlCharacter(letter) };
}

export function controlCharacter(letter: string): string {
  return String.fromCharCode(letter.toUpperCase().charCodeAt(0) - 64);
}
