// The user's terminal is only borrowed, so a program may change nothing in it that cannot be put back.

/** The DEC modes that change what the terminal types: cursor keys, keypad, mouse, focus and paste. */
export const INPUT_MODES: readonly number[] = [1, 9, 66, 1000, 1002, 1003, 1004, 1006, 1016, 2004];
/** The DEC modes that change how it draws: origin, wrap, cursor, reverse wrap and synchronized output. */
export const DRAWING_MODES: readonly number[] = [6, 7, 25, 45, 2026];
const SAVE_CURSOR_MODE: number = 1048;
const BUFFER_MODES: readonly number[] = [47, 1047, 1049];
/** Insert and new line. */
const ANSI_MODES: readonly number[] = [4, 20];
/** Titles, links, notifications, the clipboard and images. Colours, fonts and the like stay the user's. */
const PASSED_COMMANDS: readonly number[] = [0, 1, 2, 8, 9, 52, 99, 777, 1337];

// Bytes are read as Latin-1, so a C1 control appears in its UTF-8 form.
/** A CSI that may last (its parameters and final byte), the start of an OSC (its number), or a full reset. */
const SUSPECT: RegExp =
  /(?:\x1b\[|\xc2\x9b)(?:([0-?]*)([hltJ])|([<-?][0-;]*)([mrsu]))|(?:\x1b\]|\xc2\x9d)(\d*)|\x1bc/g;
/** The start of one of those, cut off by the end of a chunk. No real sequence is longer. */
const UNFINISHED: RegExp = /(?:\x1b|\xc2|(?:\x1b[[\]]|\xc2[\x9b\x9d])[0-?]{0,256})$/;
const MAX_UNFINISHED: number = 258;
const STRING_END: RegExp = /\x07|\x1b\\|\xc2\x9c|(?=[\x18\x1a\x1b])/g;

export interface Guarded {
  /** What the terminal may be given, as Latin-1. */
  readonly text: string;
  /** The part of that which sets input modes. */
  readonly inputModes: string;
  /** The program switched buffers or reset the terminal, which only a repaint can show. */
  readonly stale: boolean;
}

/** Filters one stream of output, cut anywhere, for a terminal that has to stay on its alternate screen. */
export class OutputGuard {
  private held: string = "";
  /** Inside an OSC that is not passed on. */
  private dropping: boolean = false;

  push(bytes: Uint8Array): Guarded {
    const input = this.takeFinished(bytes);
    let [text, inputModes, stale] = ["", "", false];
    let position = this.dropping ? this.skipString(input, 0) : 0;
    for (;;) {
      SUSPECT.lastIndex = position;
      const match = SUSPECT.exec(input);
      text += input.slice(position, match?.index);
      if (!match) return { text, inputModes, stale };
      const [whole, parameters, final, , privateFinal, command] = match;
      position = SUSPECT.lastIndex;

      if (command !== undefined) {
        if (command !== "" && PASSED_COMMANDS.includes(Number(command))) text += whole;
        else position = this.skipString(input, position);
      } else if (parameters !== undefined && (final === "h" || final === "l")) {
        const dec = parameters.startsWith("?");
        const modes = parameters
          .slice(dec ? 1 : 0)
          .split(";")
          .map(Number);
        const only = (kept: readonly number[]): string =>
          modes.map((mode) => (kept.includes(mode) ? `\x1b[${dec ? "?" : ""}${mode}${final}` : "")).join("");
        text += only(dec ? [...INPUT_MODES, ...DRAWING_MODES, SAVE_CURSOR_MODE] : ANSI_MODES);
        if (dec) inputModes += only(INPUT_MODES);
        stale ||= dec && modes.some((mode) => BUFFER_MODES.includes(mode));
      } else if (final === "J") {
        // The scrollback is the user's own.
        if (!/^\??0*3\b/.test(parameters ?? "")) text += whole;
      } else {
        // What remains is a reset, or else moves the window, saves modes or picks a keyboard protocol.
        stale ||= final === undefined && privateFinal === undefined;
      }
    }
  }

  private takeFinished(bytes: Uint8Array): string {
    const input = this.held + Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");
    this.held = UNFINISHED.exec(input.slice(-MAX_UNFINISHED))?.[0] ?? "";
    return input.slice(0, input.length - this.held.length);
  }

  /** Returns where the string ends, or the end of the input if it goes on. */
  private skipString(input: string, position: number): number {
    STRING_END.lastIndex = position;
    this.dropping = !STRING_END.test(input);
    return this.dropping ? input.length : STRING_END.lastIndex;
  }
}
