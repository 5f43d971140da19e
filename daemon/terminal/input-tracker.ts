import { KIB } from "../../proto/limits.js";

export const CLEAR_COMMANDS: ReadonlySet<string> = new Set(["/clear", "/new", "/reset", "clear", "cls"]);

/** A line that Enter ended. */
export interface EnteredLine {
  /** The index of the Enter byte in its chunk. */
  readonly at: number;
  /** The line, trimmed. Absent if it was blank, or edited in a way that cannot be followed. */
  readonly command: string | undefined;
  readonly isClear: boolean;
}

/** The longest line that is followed, and how much of one chunk is read. Nobody types more at once. */
export const MAX_LINE_BYTES: number = 16 * KIB;
/** Longer than any key or mouse report. */
const MAX_PARAMETER_BYTES: number = 32;
/** How far back bulk input is searched for a paste's marker, so that no input costs more than milliseconds. */
const MAX_SKIPPED_SEQUENCES: number = 1000;

const CTRL_C: number = 0x03;
const BACKSPACE: number = 0x08;
const TAB: number = 0x09;
const LF: number = 0x0a;
const CR: number = 0x0d;
const CTRL_U: number = 0x15;
const CTRL_V: number = 0x16;
const CTRL_W: number = 0x17;
const ESC: number = 0x1b;
const SPACE: number = 0x20;
const DELETE: number = 0x7f;
/** Controls that edit nothing in an empty line: Ctrl+A, D, E, K and L. */
const IDLE_WHEN_EMPTY: ReadonlySet<number> = new Set([0x01, 0x04, 0x05, 0x0b, 0x0c]);
/** The body of a focus report, or of a mouse report in the SGR or urxvt encoding. */
const REPORT: RegExp = /^(?:[IO]|<[\d;]+[Mm]|\d+;\d+;\d+M)$/;
/** Shift+Tab, Page Up and Page Down, with which an agent changes its mode or scrolls. */
const AGENT_VIEW_KEY: RegExp = /^(?:Z|[56]~)$/;
/** Editors disagree on how much of such a cluster one Backspace removes. */
const ENDS_IN_CLUSTER: RegExp = /(?:\p{M}|\p{Emoji_Modifier}|\p{Regional_Indicator}|\u200d.?)$/u;
/** They also disagree on whether punctuation ends a word. */
const PLAIN_LAST_WORD: RegExp = /(?<=^| )[\p{L}\p{N}]+$/u;

const decoder: InstanceType<typeof TextDecoder> = new TextDecoder();
const encoder: InstanceType<typeof TextEncoder> = new TextEncoder();

type State = "text" | "escape" | "csi" | "ss3" | "mouse" | "quoted";

/**
 * Follows keystrokes to know the line that a line editor holds. It never
 * guesses: after a key whose effect depends on the editor, it claims nothing
 * until the next line.
 */
export class InputTracker {
  private readonly agent: boolean;
  private readonly line: Uint8Array = new Uint8Array(MAX_LINE_BYTES);
  private length: number = 0;
  private known: boolean = true;
  private pasting: boolean = false;
  private state: State = "text";
  /** The unfinished sequence, after its introducer. */
  private sequence: string = "";

  /** How many lines Enter has ended that may have held text. */
  entered: number = 0;

  /** An agent's editor takes ESC CR as a line break, and Esc as a key rather than as Meta. */
  constructor(options: { agent?: boolean } = {}) {
    this.agent = options.agent ?? false;
  }

  /** Whether the line is known to hold nothing. */
  get empty(): boolean {
    return this.known && this.length === 0;
  }

  /** Takes the next input, cut anywhere, and returns the lines that it ends. */
  process(data: Uint8Array): EnteredLine[] {
    const lines: EnteredLine[] = [];
    const start = Math.max(0, data.length - MAX_LINE_BYTES);
    if (start > 0) this.skip(data, start);
    // An ESC that ended its chunk and begins no sequence was the Esc key, which interrupts an agent.
    if (this.agent && this.state === "escape" && this.length === 0 && data.length > 0) {
      if (data[0] !== 0x5b && data[0] !== 0x4f && data[0] !== CR) this.state = "text";
    }
    for (let at = start; at < data.length; at++) {
      const byte = data[at] as number;
      if (this.state !== "text" && this.continueSequence(byte)) continue;
      if (byte === ESC) this.state = "escape";
      else if (byte >= SPACE && byte !== DELETE) this.append(byte);
      else if (this.pasting) this.pasteControl(byte);
      else if (byte === CR || byte === LF) lines.push(this.enter(at));
      else this.control(byte);
    }
    return lines;
  }

  /** Forgets everything, as for a new program. */
  reset(): void {
    this.newLine();
    this.pasting = false;
    this.state = "text";
  }

  private newLine(): void {
    this.length = 0;
    this.known = true;
  }

  private enter(at: number): EnteredLine {
    const command = (this.known && this.length > 0 && this.text(0).trim()) || undefined;
    if (!this.empty) this.entered++;
    this.newLine();
    return { at, command, isClear: command !== undefined && CLEAR_COMMANDS.has(command) };
  }

  /** The line, or only its last bytes. */
  private text(last: number): string {
    return decoder.decode(this.line.subarray(last && Math.max(0, this.length - last), this.length));
  }

  private append(byte: number): void {
    if (this.length === MAX_LINE_BYTES) this.known = false;
    else this.line[this.length++] = byte;
  }

  private pasteControl(byte: number): void {
    if (byte === CR || byte === LF || byte === TAB) this.append(byte === CR ? LF : byte);
    else this.known = false;
  }

  private control(byte: number): void {
    if (byte === CTRL_C) this.newLine();
    else if (byte === CTRL_V && !this.agent) this.state = "quoted";
    else if (!this.known) return;
    else if (byte === BACKSPACE || byte === DELETE) this.eraseCharacter();
    else if (byte === CTRL_W) this.eraseWord();
    // In text of several lines, some editors erase the last line and some all of them.
    else if (byte === CTRL_U && !this.line.subarray(0, this.length).includes(LF)) this.length = 0;
    else if (this.length > 0 || !IDLE_WHEN_EMPTY.has(byte)) this.known = false;
  }

  private eraseCharacter(): void {
    if (ENDS_IN_CLUSTER.test(this.text(8))) this.known = false;
    while (this.length > 0 && ((this.line[--this.length] as number) & 0xc0) === 0x80);
  }

  private eraseWord(): void {
    while (this.line[this.length - 1] === SPACE) this.length--;
    if (this.length === 0) return;
    const word = PLAIN_LAST_WORD.exec(this.text(this.length - this.line.lastIndexOf(SPACE, this.length - 1)));
    if (word) this.length -= encoder.encode(word[0]).length;
    else this.known = false;
  }

  /** Returns false if the byte breaks the sequence off, and so counts by itself. */
  private continueSequence(byte: number): boolean {
    const state = this.state;
    const character = String.fromCharCode(byte);
    this.state = "text";
    if (state === "escape" && (character === "[" || character === "O")) {
      this.state = character === "[" ? "csi" : "ss3";
      this.sequence = "";
    } else if (state === "escape" && byte === CR && this.agent) {
      this.append(LF);
    } else if (state === "mouse") {
      this.sequence += character;
      if (this.sequence.length < 3) this.state = "mouse";
    } else if (state === "csi" && byte >= SPACE && byte < 0x40) {
      if (this.sequence.length < MAX_PARAMETER_BYTES) this.sequence += character;
      this.state = "csi";
    } else if (state === "csi" && byte >= 0x40 && byte < DELETE) {
      this.endCsi(this.sequence + character);
    } else {
      this.known = false;
      return state === "quoted" || byte >= SPACE;
    }
    return true;
  }

  private endCsi(body: string): void {
    if (body === "200~" || body === "201~") this.pasting = body === "200~";
    else if (this.pasting) this.known = false;
    // The oldest mouse encoding, in which three raw bytes follow.
    else if (body === "M") this.state = "mouse";
    else if (this.agent && this.length === 0 && AGENT_VIEW_KEY.test(body)) return;
    else if (!REPORT.test(body)) this.known = false;
  }

  /** Passes over bulk input. All that matters of it is whether it leaves a paste open. */
  private skip(data: Uint8Array, end: number): void {
    // A marker can straddle the start of the chunk.
    for (let at = 0; at < 5 && this.state !== "text"; at++) this.continueSequence(data[at] as number);
    for (let at = end, tries = 0; at > 0 && tries < MAX_SKIPPED_SEQUENCES; tries++) {
      at = data.lastIndexOf(ESC, at - 1);
      const marker = at < 0 ? "" : decoder.decode(data.subarray(at + 1, at + 6));
      if (marker !== "[200~" && marker !== "[201~") continue;
      this.pasting = marker === "[200~";
      break;
    }
    this.state = "text";
    this.known = false;
  }
}
