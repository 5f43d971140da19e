// The quick proof, for floods of lines. While the cursor never moves up, a row takes its look from
// the bytes that come while the cursor is on it, and from the column and style that they start with.
// So the bytes before a CR cannot matter, beyond their settings, once enough line feeds follow
// to bring the cursor to the bottom and then push every older row out of the scrollback.

import {
  BEL,
  C1_LEAD,
  ESC,
  type Finding,
  type Goal,
  LINK_END,
  LINK_START,
  Scanner,
  SETTING,
  SPECIAL_BYTES,
} from "./skim-scanner.js";
import { lastReset, onlyStyles } from "./skim-styles.js";

const LF: number = 0x0a;
const CR: number = 0x0d;
/** A look at this much spares the search for a cut when barriers are close together. */
const PROBE_BYTES: number = 8192;
/** Bytes between two yields: under a millisecond's work. */
const STEP_BYTES: number = 64 * 1024;

function byteSet(members: Iterable<number>): Uint8Array {
  const set = new Uint8Array(256);
  for (const member of members) set[member] = 1;
  return set;
}

const SPECIAL: Uint8Array = byteSet(SPECIAL_BYTES);
/** The final bytes of the sequences that erase or move within the row. */
const IN_ROW: Uint8Array = byteSet([..."KXCDG"].map((final) => final.charCodeAt(0)));

/** Finds nothing if the lines are long or few. */
export function* skimLines(
  bytes: Uint8Array,
  rows: number,
  { depth, minScrolls, maxScrolls }: Goal,
): Generator<void, Finding | undefined> {
  // One more for a link that the first rows may have had no room for. It ends with its line.
  const feeds = rows + depth + 1;
  let end = bytes.length;
  const probe = Math.min(end, PROBE_BYTES);
  if (scan(new Scanner(bytes), bytes, 0, probe) < probe / 2) return undefined;
  // If a barrier comes early, the bytes before it get a try of their own.
  for (let tries = 0; tries < 2; tries++) {
    const cut = findCut(bytes, end, feeds);
    if (cut === undefined) return undefined;
    // The line feeds after the cut bring the cursor to the bottom, and more.
    const scrolls = countFeeds(bytes, 0, cut, maxScrolls) + depth;
    if (scrolls < minScrolls) return undefined;
    const scanner = new Scanner(bytes);
    let stop = yield* scanInSteps(scanner, bytes, 0, cut, lastReset(bytes, cut, PROBE_BYTES));
    const settings = scanner.settings();
    if (stop === cut) stop = yield* scanInSteps(scanner, bytes, cut, end);
    if (stop === end || (stop > cut && countFeeds(bytes, cut, stop, feeds) === feeds)) {
      return { skipped: cut, replay: scanner.replay(settings), stop, scrolls };
    }
    end = stop;
  }
  return undefined;
}

/** A CR LF in the second half of the bytes before `end`, with enough line feeds from there on. */
function findCut(bytes: Uint8Array, end: number, feeds: number): number | undefined {
  // The last line may stop inside a sequence or a link, and does not count.
  let at = end;
  for (let found = 0; found <= feeds || bytes[at - 1] !== CR; found++) {
    at = at > 0 ? bytes.lastIndexOf(LF, at - 1) : -1;
    if (at < end / 2 || found > 2 * feeds) return undefined;
  }
  return at - 1;
}

function countFeeds(bytes: Uint8Array, start: number, end: number, max: number): number {
  let found = 0;
  for (let at = start; found < max; found++) {
    at = bytes.indexOf(LF, at) + 1;
    if (at === 0 || at > end) break;
  }
  return found;
}

/** No style counts before `reset`. */
function* scanInSteps(
  scanner: Scanner,
  bytes: Uint8Array,
  start: number,
  end: number,
  reset: number = 0,
): Generator<void, number> {
  let forgetting = true;
  for (let at = start; ; ) {
    // Nothing that the proof covers has a line feed inside it.
    const pause = Math.min(end, bytes.indexOf(LF, at + STEP_BYTES) + 1 || end);
    forgetting &&= pause <= reset && onlyStyles(bytes, at, pause);
    at = forgetting ? pause : scan(scanner, bytes, at, pause);
    if (at < pause || at === end) return at;
    yield;
  }
}

/** Returns `end`, or where the first thing starts that the proof does not cover. */
function scan(scanner: Scanner, bytes: Uint8Array, start: number, end: number): number {
  let link = -1;
  let at = start;
  while (true) {
    at = nextSpecial(bytes, at, end);
    if (at === end) break;
    const byte = bytes[at];
    if (byte === C1_LEAD && (bytes[at + 1] as number) >= 0xa0) {
      at++;
      continue;
    }
    if (byte !== ESC && byte !== BEL) break;
    const kind = scanner.read(at);
    if (scanner.end > end) break;
    if (kind === LINK_START) {
      if (link < 0) link = at;
    } else if (kind === LINK_END) {
      for (let i = link; link >= 0 && i < at; i++) if (bytes[i] === LF) return link;
      link = -1;
    } else if (kind !== SETTING && !IN_ROW[kind]) break;
    at = scanner.end;
  }
  return link < 0 ? at : link;
}

function nextSpecial(bytes: Uint8Array, start: number, end: number): number {
  let at = start;
  while (
    at + 4 <= end &&
    ((SPECIAL[bytes[at] as number] as number) |
      (SPECIAL[bytes[at + 1] as number] as number) |
      (SPECIAL[bytes[at + 2] as number] as number) |
      (SPECIAL[bytes[at + 3] as number] as number)) ===
      0
  ) {
    at += 4;
  }
  while (at < end && SPECIAL[bytes[at] as number] === 0) at++;
  return at;
}
