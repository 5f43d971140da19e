// Takes the reports of daemon/profiles/shell/ out of a shell's output.
//
// A report is TOKEN, one letter, a payload, TOKEN and BEL, where TOKEN is
// ESC ] 7770 ; US SECRET ;. Nobody without the secret can begin or end one, so
// payloads need no escaping, which a shell could not do without forking.
import type { Mark } from "../../proto/gen/troupe/v1/event_pb.js";
import { MIB } from "../../proto/limits.js";
import { joinBytes } from "./join-bytes.js";
import { type Answer, createMarkReports } from "./mark-reports.js";

export type Piece = Uint8Array | Mark | Answer;

export interface MarkScanner {
  /** The chunk's output and marks, in order. Output may share the chunk's memory; the scanner keeps none of it. */
  push(bytes: Uint8Array): Piece[];
  /** Gives up what was held back, once the output has ended. */
  flush(): Uint8Array;
}

/** A report that grows past this has lost its end, and is output after all. */
export const MAX_REPORT_BYTES: number = MIB;

const ESC: number = 0x1b;
const BEL: number = 0x07;
/** Unlike ESC, this byte is all but absent from real output, so one memchr passes over a whole chunk. */
const ANCHOR: number = 0x1f;
const NOTHING: Uint8Array = new Uint8Array(0);

/** Chunks may be cut anywhere. Node's Buffers are searched fastest, but any Uint8Array will do. */
export function createMarkScanner(secret: string): MarkScanner {
  const token = new TextEncoder().encode(`\x1b]7770;\x1f${secret};`);
  const anchorAt = token.indexOf(ANCHOR);
  const reports = createMarkReports();
  /** The end of the last chunk, if it may be the start of a token. */
  let tail = NOTHING;
  let open: { letter: string; parts: Uint8Array[]; size: number } | undefined;

  /** Whether the bytes from `start` agree with the token for as long as both last. */
  function agrees(bytes: Uint8Array, start: number): boolean {
    const length = Math.min(token.length, bytes.length - start);
    for (let i = 0; i < length; i++) if (bytes[start + i] !== token[i]) return false;
    return true;
  }

  /** Where the next token starts, whole or cut off by the chunk's end; else the chunk's length. */
  function findToken(bytes: Uint8Array, from: number): number {
    for (let at = bytes.indexOf(ANCHOR, from + anchorAt); at >= 0; at = bytes.indexOf(ANCHOR, at + 1)) {
      if (agrees(bytes, at - anchorAt)) return at - anchorAt;
      while (bytes[at + 1] === ANCHOR) at++;
    }
    for (let at = Math.max(from, bytes.length - anchorAt); at < bytes.length; at++) {
      if (bytes[at] === ESC && agrees(bytes, at)) return at;
    }
    return bytes.length;
  }

  /** Ctrl+C discards a terminal's pending output, which can take the end off a report. */
  function abandon(found: Piece[]): void {
    if (open?.size) found.push(joinBytes(open.parts));
    open = undefined;
  }

  function take(bytes: Uint8Array, found: Piece[]): void {
    if (open) {
      open.parts.push(new Uint8Array(bytes));
      open.size += bytes.length;
      if (open.size > MAX_REPORT_BYTES) abandon(found);
    } else {
      reports.output(bytes);
      found.push(bytes);
    }
  }

  return {
    push(chunk: Uint8Array): Piece[] {
      const bytes = tail.length > 0 ? joinBytes([tail, chunk]) : chunk;
      const found: Piece[] = [];
      for (let from = 0; ; ) {
        const start = findToken(bytes, from);
        if (start > from) take(start - from === bytes.length ? bytes : bytes.subarray(from, start), found);
        const letter = bytes[start + token.length];
        if (letter === undefined) {
          tail = start < bytes.length ? new Uint8Array(bytes.subarray(start)) : NOTHING;
          return found;
        }
        if (letter === BEL) {
          const mark = open && reports.read(open.letter, joinBytes(open.parts));
          if (mark) found.push(mark);
          open = undefined;
        } else {
          abandon(found);
          open = { letter: String.fromCharCode(letter), parts: [], size: 0 };
        }
        from = start + token.length + 1;
      }
    },

    flush(): Uint8Array {
      // A tail that reaches past the anchor holds part of the secret, so it is the shell's and not output.
      const held = joinBytes([...(open?.parts ?? []), tail.length > anchorAt + 1 ? NOTHING : tail]);
      open = undefined;
      tail = NOTHING;
      return held;
    },
  };
}
