// Reads the escape sequences of a backlog for skim.ts, and remembers the few that still count
// when the text around them is skipped.

import { isKnownSgr } from "./unhandled.js";

/** The sequence does something that skimming cannot follow, or has not ended. */
const BARRIER: number = 0;
/** It leaves cells and cursor alone. The scanner has noted it. */
export const SETTING: number = 1;
/** OSC 8. */
export const LINK_START: number = 2;
export const LINK_END: number = 3;

export const ESC: number = 0x1b;
export const BEL: number = 0x07;
/** The first byte of the C1 controls, and of some letters. */
export const C1_LEAD: number = 0xc2;
/** The bytes in lines of text that need a look. The last two shift the character set. */
export const SPECIAL_BYTES: readonly number[] = [ESC, BEL, C1_LEAD, 0x0e, 0x0f];

/**
 * Of the sequences that set the same thing, only the last counts. Each SGR code has the slot of
 * its number, and these come after them.
 */
const G0_SLOT: number = 108;
const CURSOR_SLOT: number = 109;
const SYNCHRONIZED_SLOT: number = 110;
const SLOTS: number = 111;
/** As many as xterm.js takes. */
const MAX_PARAMS: number = 32;
const MAX_PARAM: number = 99_999;
/** Bounds on the sequences that must all be parsed, such as titles, so that they take about a millisecond. */
const MAX_KEPT: number = 1024;
const MAX_KEPT_BYTES: number = 64 * 1024;

/** The sequences that count, up to some point. */
export interface Settings {
  /** By slot: the start and the end of the last sequence. */
  last: Int32Array;
  kept: number;
}

export class Scanner {
  /** The parameters of the last CSI. The second is 0 if it had only one. */
  readonly params: Int32Array = new Int32Array(MAX_PARAMS);
  /** Where the last sequence ends. */
  end: number = 0;
  private readonly bytes: Uint8Array;
  private readonly codes: Int32Array = new Int32Array(MAX_PARAMS);
  private readonly last: Int32Array = new Int32Array(SLOTS * 2);
  private readonly kept: [start: number, end: number][] = [];
  private keptBytes: number = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  settings(): Settings {
    return { last: this.last.slice(), kept: this.kept.length };
  }

  /** The sequences which, parsed in this order, do all that the settings before that point did. */
  replay({ last, kept }: Settings): Uint8Array[] {
    const spans = new Map(this.kept.slice(0, kept));
    for (let i = 0; i < last.length; i += 2)
      if (last[i + 1]) spans.set(last[i] as number, last[i + 1] as number);
    return [...spans].sort(([a], [b]) => a - b).map(([start, end]) => this.bytes.subarray(start, end));
  }

  /** Reads the sequence that starts with the ESC or BEL at `start`. Returns its kind, or a plain CSI's final byte. */
  read(start: number): number {
    const { bytes } = this;
    if (bytes[start] === BEL) return this.keep(start, start + 1);
    if (start + 2 >= bytes.length) return BARRIER;
    const second = bytes[start + 1];
    if (second === 0x5b) return this.readCsi(start);
    if (second === 0x5d) return this.readOsc(start);
    // ESC ( B and ESC ( 0, which terminfo puts around line drawing and into every reset of the style.
    if (second !== 0x28 || (bytes[start + 2] !== 0x42 && bytes[start + 2] !== 0x30)) return BARRIER;
    this.end = start + 3;
    return this.note(G0_SLOT, start);
  }

  private readCsi(start: number): number {
    const { bytes, params } = this;
    const isPrivate = bytes[start + 2] === 0x3f;
    let count = 0;
    let value = 0;
    let hasParts = false;
    let byte = 0;
    let at = isPrivate ? start + 3 : start + 2;
    params[1] = 0;
    for (; at < bytes.length; at++) {
      byte = bytes[at] as number;
      if (byte >= 0x30 && byte <= 0x39) {
        value = value * 10 + byte - 0x30;
        if (value > MAX_PARAM) return BARRIER;
        continue;
      }
      if (count === MAX_PARAMS) return BARRIER;
      params[count++] = value;
      value = 0;
      if (byte === 0x3a) hasParts = true;
      else if (byte !== 0x3b) break;
    }
    if (at === bytes.length || byte < 0x40 || byte > 0x7e) return BARRIER;
    this.end = at + 1;
    if (isPrivate) {
      if (count > 1 || (byte !== 0x68 && byte !== 0x6c)) return BARRIER;
      if (params[0] === 25) return this.note(CURSOR_SLOT, start);
      return params[0] === 2026 ? this.note(SYNCHRONIZED_SLOT, start) : BARRIER;
    }
    if (byte !== 0x6d) return hasParts ? BARRIER : byte;
    if (!hasParts) return this.readSgr(start, count);
    // A kind of underline, as in 4:3.
    return count === 2 && params[0] === 4 ? this.note(4, start) : this.keep(start, this.end);
  }

  private readSgr(start: number, count: number): number {
    const { params, codes } = this;
    let found = 0;
    for (let i = 0; i < count; i++) {
      const code = params[i] as number;
      if (!isKnownSgr(code)) return this.keep(start, this.end);
      if (code === 38 || code === 48 || code === 58) {
        i += params[i + 1] === 5 ? 2 : params[i + 1] === 2 ? 4 : count;
        if (i >= count) return this.keep(start, this.end);
      }
      codes[found++] = code;
    }
    while (found > 0) this.note(codes[--found] as number, start);
    return SETTING;
  }

  private readOsc(start: number): number {
    const { bytes } = this;
    const limit = Math.min(bytes.length, start + MAX_KEPT_BYTES);
    let at = start + 2;
    // 0xc2 may begin a C1 control.
    while (at < limit && (bytes[at] as number) >= 0x20 && bytes[at] !== 0xc2) at++;
    if (bytes[at] === BEL) this.end = at + 1;
    else if (bytes[at] === ESC && bytes[at + 1] === 0x5c) this.end = at + 2;
    else return BARRIER;
    if (bytes[start + 2] === 0x38 && bytes[start + 3] === 0x3b) {
      if (at === start + 5 && bytes[start + 4] === 0x3b) return LINK_END;
      // A payload that is too long for the parser is counted as unhandled.
      return at - start < 4096 ? LINK_START : BARRIER;
    }
    // Titles. Any other number could be another spelling of 8.
    const isTitle = (bytes[start + 2] === 0x30 || bytes[start + 2] === 0x32) && bytes[start + 3] === 0x3b;
    return isTitle ? this.keep(start, this.end) : BARRIER;
  }

  private note(slot: number, start: number): number {
    this.last[slot * 2] = start;
    this.last[slot * 2 + 1] = this.end;
    return SETTING;
  }

  private keep(start: number, end: number): number {
    this.keptBytes += end - start;
    if (this.kept.length === MAX_KEPT || this.keptBytes > MAX_KEPT_BYTES) return BARRIER;
    this.kept.push([start, end]);
    this.end = end;
    return SETTING;
  }
}

/** When a proof may skip rows because they scroll away. */
export interface Goal {
  /** How many rows at the end must be exact: those of the screen, with or without the scrollback. */
  depth: number;
  /** How many rows must scroll in all. */
  minScrolls: number;
  /** More than this many need not be counted. */
  maxScrolls: number;
}

/** What one of the proofs found. */
export interface Finding {
  /** How many bytes cannot matter. */
  skipped: number;
  /** What to parse in their place. */
  replay: Uint8Array[];
  /** Where the proof stopped reading: at a barrier, or the end. */
  stop: number;
  /** If rows are skipped because they scroll away, at least this many scroll. Otherwise 0. */
  scrolls: number;
}
