// Splits a program's output into text, controls and escape sequences, exactly where xterm.js's
// parser does. It interprets nothing, and its memory does not grow with the stream.

import { joinBytes } from "./join-bytes.js";
import { wholeCharacters } from "./whole-characters.js";

export type SequenceType = "ESC" | "CSI" | "OSC" | "DCS" | "SOS" | "PM" | "APC";

/**
 * - `complete`: it reached its final byte or its terminator.
 * - `implied`: a string that the next sequence's ESC ended. It takes effect all the same.
 * - `aborted`: CAN, SUB, another sequence or a character that has no place in it cut it short.
 */
export type Ending = "complete" | "implied" | "aborted";

/** The sequence in progress. The splitter reuses the object, so a sink must not keep it. */
export interface Sequence {
  type: SequenceType;
  /** The start of what follows the introducer, without controls and without a string's terminator. */
  readonly body: Uint8Array;
  /** How much of `body` is filled. */
  length: number;
}

/** Receives every byte once and in order, through `text`, `control` or `part`. */
export interface Sink {
  /** Whole printable characters. */
  text(bytes: Uint8Array, start: number, end: number): void;
  /** One C0 or C1 control, DEL or STRAY. It may fall between the parts of a sequence. */
  control(code: number, bytes: Uint8Array, start: number, end: number): void;
  /** More bytes of the sequence in progress. */
  part(sequence: Sequence, bytes: Uint8Array, start: number, end: number): void;
  /** The sequence has had its last part. */
  end(sequence: Sequence, ending: Ending): void;
}

export interface Splitter {
  /** Takes the next chunk, which may be cut anywhere. */
  push(bytes: Uint8Array): void;
  /** The last bytes pushed, if their meaning depends on the next: an ESC, or the start of a character. */
  undecided(): Uint8Array;
}

/** The code of bytes that the emulator's decoder drops: invalid UTF-8, and a byte order mark. */
export const STRAY: number = -1;
/** How much of a body is kept. A query of all 256 colours takes 1.5 KB. */
export const MAX_BODY_BYTES: number = 4096;

const BEL: number = 0x07;
const CAN: number = 0x18;
const SUB: number = 0x1a;
const ESC: number = 0x1b;
const DEL: number = 0x7f;
const ST: number = 0x9c;
const NOTHING: Uint8Array = new Uint8Array(0);

/** Indexed by the byte that follows ESC. The C1 form of each is 0x40 higher. */
const INTRODUCED: (SequenceType | undefined)[] = Array.from(
  { length: 0x80 },
  (_, code) =>
    (({ "[": "CSI", "]": "OSC", P: "DCS", X: "SOS", "^": "PM", _: "APC" }) as Record<string, SequenceType>)[
      String.fromCharCode(code)
    ],
);

/** `head` is a CSI, or a DCS up to its final byte; `string` is all that runs to a terminator. */
type State = "ground" | "escape" | "head" | "string";

const decoder: InstanceType<typeof TextDecoder> = new TextDecoder();

/** The kept body as text, such as "?1049h" for a CSI or "0;title" for an OSC. */
export function bodyOf(sequence: Sequence): string {
  let text = "";
  for (let i = 0; i < sequence.length; i++) {
    const byte = sequence.body[i] as number;
    if (byte > DEL) return decoder.decode(sequence.body.subarray(0, sequence.length));
    text += String.fromCharCode(byte);
  }
  return text;
}

export function createSplitter(sink: Sink): Splitter {
  return new StreamSplitter(sink);
}

// A class, so that all streams share one optimized copy of these loops.
class StreamSplitter implements Splitter {
  private readonly sink: Sink;
  private readonly sequence: Sequence = { type: "ESC", body: new Uint8Array(MAX_BODY_BYTES), length: 0 };
  private state: State = "ground";
  private carried: Uint8Array = NOTHING;
  /** Whether the head has had an intermediate byte, after which no parameter may come. */
  private intermediate: boolean = false;
  /** Whether the head broke the grammar. The parser then skips to the sequence's end. */
  private malformed: boolean = false;

  constructor(sink: Sink) {
    this.sink = sink;
  }

  undecided(): Uint8Array {
    return this.carried;
  }

  push(chunk: Uint8Array): void {
    const bytes = this.carried.length > 0 ? joinBytes([this.carried, chunk]) : chunk;
    const end = decidedLength(bytes);
    this.carried = end === bytes.length ? NOTHING : Uint8Array.from(bytes.subarray(end));
    for (let at = 0; at < end; ) {
      at = this.state === "ground" ? this.ground(bytes, at, end) : this.inside(bytes, at, at, end);
    }
  }

  /** Reads up to the end of the chunk, or into a sequence that is still open. */
  private ground(bytes: Uint8Array, from: number, end: number): number {
    const sink = this.sink;
    let start = from;
    let at = from;
    while (at < end) {
      let code = bytes[at] as number;
      if (code >= 0x20 && code < DEL) {
        at++;
        continue;
      }
      let next = at + 1;
      if (code > DEL) {
        const width = characterWidth(bytes, at, end);
        if (width > 0 && !isC1(bytes, at)) {
          at += width;
          continue;
        }
        code = width > 0 ? (bytes[next++] as number) : STRAY;
      }
      if (at > start) sink.text(bytes, start, at);
      const type = code === ESC ? "ESC" : code > DEL ? INTRODUCED[code - 0x40] : undefined;
      if (type === undefined) {
        sink.control(code, bytes, at, next);
      } else {
        this.open(type);
        next = this.inside(bytes, at, next, end);
        if (this.state !== "ground") return next;
      }
      start = at = next;
    }
    if (at > start) sink.text(bytes, start, at);
    return at;
  }

  private open(type: SequenceType): void {
    this.state = type === "ESC" ? "escape" : type === "CSI" || type === "DCS" ? "head" : "string";
    this.sequence.type = type;
    this.sequence.length = 0;
    this.intermediate = this.malformed = false;
  }

  /** Reads from `from` to the end of the sequence or the chunk. Bytes from `start` are not yet reported. */
  private inside(bytes: Uint8Array, start: number, from: number, end: number): number {
    const { sequence, sink } = this;
    let at = from;
    while (at < end) {
      const code = bytes[at] as number;
      if (code >= 0x20 && code < DEL) {
        at++;
        if (this.take(code)) return this.close("complete", bytes, start, at);
        continue;
      }
      const inString = this.state === "string";
      if (code === ESC) {
        if (inString && bytes[at + 1] === 0x5c) return this.close("complete", bytes, start, at + 2);
        return this.close(inString ? "implied" : "aborted", bytes, start, at);
      }
      if (code === CAN || code === SUB) return this.close("aborted", bytes, start, at);
      if (code === BEL && sequence.type === "OSC") return this.close("complete", bytes, start, at + 1);

      const width = code > DEL ? characterWidth(bytes, at, end) : 1;
      if (width === 0 || (code < 0x20 && (sequence.type === "ESC" || sequence.type === "CSI"))) {
        if (at > start) sink.part(sequence, bytes, start, at);
        sink.control(width === 0 ? STRAY : code, bytes, at, at + 1);
        return at + 1;
      }
      if (code > DEL) {
        if (isC1(bytes, at)) {
          if (inString && bytes[at + 1] === ST) return this.close("complete", bytes, start, at + 2);
          return this.close("aborted", bytes, start, at);
        }
        const allowed = this.malformed || (inString && (sequence.type === "OSC" || sequence.type === "DCS"));
        if (!allowed) return this.close("aborted", bytes, start, at + width);
        for (let i = at; i < at + width; i++) this.keep(bytes[i] as number);
      }
      at += width;
    }
    if (at > start) sink.part(sequence, bytes, start, at);
    return at;
  }

  /** Takes a printable ASCII byte, and says whether it completes the sequence. */
  private take(code: number): boolean {
    const sequence = this.sequence;
    if (this.state === "head") {
      if (code < 0x30) this.intermediate = true;
      else if (code < 0x40 && (this.intermediate || (code >= 0x3c && sequence.length > 0)))
        this.malformed = true;
      this.keep(code);
      if (code < 0x40) return false;
      if (sequence.type === "CSI") return true;
      this.state = "string";
      return false;
    }
    const type = this.state === "escape" && sequence.length === 0 ? INTRODUCED[code] : undefined;
    if (type !== undefined) {
      this.open(type);
      return false;
    }
    this.keep(code);
    return this.state === "escape" && code >= 0x30;
  }

  private keep(byte: number): void {
    const sequence = this.sequence;
    if (sequence.length < MAX_BODY_BYTES) sequence.body[sequence.length++] = byte;
  }

  private close(ending: Ending, bytes: Uint8Array, start: number, end: number): number {
    if (end > start) this.sink.part(this.sequence, bytes, start, end);
    this.state = "ground";
    this.sink.end(this.sequence, ending);
    return end;
  }
}

/** The length of a chunk without a last ESC, which may start a terminator, or an unfinished character. */
function decidedLength(bytes: Uint8Array): number {
  return bytes.at(-1) === ESC ? bytes.length - 1 : wholeCharacters(bytes);
}

function announcedWidth(lead: number): number {
  return lead < 0xc2 || lead > 0xf4 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
}

/** How many bytes the non-ASCII character at `at` takes, or 0 if that byte is stray. */
function characterWidth(bytes: Uint8Array, at: number, end: number): number {
  const lead = bytes[at] as number;
  const width = announcedWidth(lead);
  if (width === 0 || at + width > end) return 0;
  let point = lead & (0x7f >> width);
  for (let i = at + 1; i < at + width; i++) {
    const byte = bytes[i] as number;
    if ((byte & 0xc0) !== 0x80) return 0;
    point = (point << 6) | (byte & 0x3f);
  }
  if (width === 3 && (point < 0x800 || (point >= 0xd800 && point <= 0xdfff) || point === 0xfeff)) return 0;
  return width === 4 && (point < 0x10000 || point > 0x10ffff) ? 0 : width;
}

/** Whether the valid character at `at` is a C1 control, whose code is then its second byte. */
function isC1(bytes: Uint8Array, at: number): boolean {
  return bytes[at] === 0xc2 && (bytes[at + 1] as number) < 0xa0;
}
