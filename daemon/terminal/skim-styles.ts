// Recognises output that holds only text, styles and erasing within the row, all of which skimming may forget
// once a reset of the style follows. It is a table and not a parser, as branches are most of a parser's time.

import { C1_LEAD, ESC, SPECIAL_BYTES } from "./skim-scanner.js";
import { isKnownSgr } from "./unhandled.js";

const LF: number = 0x0a;
const MAX_CODE: number = 107;

/** The states up to MAX_CODE are inside a style's code, with that value so far. */
const TEXT: number = MAX_CODE + 1;
const FAILED: number = TEXT + 1;
const AFTER_ESC: number = TEXT + 2;
/** After C1_LEAD. */
const AFTER_LEAD: number = TEXT + 3;
/** After 38, 48 or 58, and then after its 5 or its 2. */
const COLOR: number = TEXT + 4;
const INDEXED: number = TEXT + 5;
const DIRECT: number = TEXT + 6;
/** Inside a colour's last number. The next two states are inside the numbers before it. */
const LAST_NUMBER: number = TEXT + 7;
const STATES: number = LAST_NUMBER + 3;

/** By state and byte, the next state. Each state is multiplied by 256. */
let table: Uint16Array | undefined;

function step(state: number, byte: number): number {
  const char = String.fromCharCode(byte);
  const digit = byte >= 0x30 && byte <= 0x39;
  if (state <= MAX_CODE) {
    if (digit) return state * 10 + Number(char) <= MAX_CODE ? state * 10 + Number(char) : FAILED;
    if (char === "K") return TEXT;
    if (state === 38 || state === 48 || state === 58) return char === ";" ? COLOR : FAILED;
    return isKnownSgr(state) ? afterCode(char) : FAILED;
  }
  if (state >= LAST_NUMBER) {
    if (digit) return state;
    return state === LAST_NUMBER ? afterCode(char) : char === ";" ? state - 1 : FAILED;
  }
  if (state === TEXT || (state === AFTER_LEAD && byte >= 0xa0)) {
    if (!SPECIAL_BYTES.includes(byte)) return TEXT;
    return byte === ESC ? AFTER_ESC : byte === C1_LEAD ? AFTER_LEAD : FAILED;
  }
  if (state === AFTER_ESC && char === "[") return 0;
  if (state === COLOR) return char === "5" ? INDEXED : char === "2" ? DIRECT : FAILED;
  if (state === INDEXED && char === ";") return LAST_NUMBER;
  return state === DIRECT && char === ";" ? LAST_NUMBER + 2 : FAILED;
}

function afterCode(char: string): number {
  return char === ";" ? 0 : char === "m" ? TEXT : FAILED;
}

/** Whether the bytes from `start` up to `end`, which lie between sequences, are such output. */
export function onlyStyles(bytes: Uint8Array, start: number, end: number): boolean {
  table ??= Uint16Array.from({ length: STATES << 8 }, (_, at) => step(at >> 8, at & 0xff) << 8);
  const next = table;
  // Each step waits for the one before, so four quarters at once take little longer than one.
  const quarter = (count: number): number =>
    Math.min(end, bytes.indexOf(LF, start + (((end - start) * count) >> 2)) + 1 || end);
  const second = quarter(1);
  const third = quarter(2);
  const fourth = quarter(3);
  const shared = Math.min(second - start, third - second, fourth - third, end - fourth);
  let a = TEXT << 8;
  let b = a;
  let c = a;
  let d = a;
  for (let at = 0; at < shared; at++) {
    a = next[a | (bytes[start + at] as number)] as number;
    b = next[b | (bytes[second + at] as number)] as number;
    c = next[c | (bytes[third + at] as number)] as number;
    d = next[d | (bytes[fourth + at] as number)] as number;
  }
  return (
    endsInText(next, a, bytes, start + shared, second) &&
    endsInText(next, b, bytes, second + shared, third) &&
    endsInText(next, c, bytes, third + shared, fourth) &&
    endsInText(next, d, bytes, fourth + shared, end)
  );
}

function endsInText(next: Uint16Array, from: number, bytes: Uint8Array, start: number, end: number): boolean {
  let state = from;
  for (let at = start; at < end; at++) state = next[state | (bytes[at] as number)] as number;
  return state === TEXT << 8;
}

/** Where the last reset of the style starts, among the `length` bytes before `end`; else 0. */
export function lastReset(bytes: Uint8Array, end: number, length: number): number {
  for (let at = end - 4; at >= Math.max(0, end - length); at--) {
    if (
      bytes[at] === ESC &&
      bytes[at + 1] === 0x5b &&
      bytes[at + (bytes[at + 2] === 0x30 ? 3 : 2)] === 0x6d
    ) {
      return at;
    }
  }
  return 0;
}
