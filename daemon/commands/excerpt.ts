// Keeps the head and the tail of an output of any length, and knows where the rest lies in the journal.

/** A place where the journal and the output can both be cut. */
interface Cut {
  readonly offset: number;
  /** How many bytes of output come before it. */
  readonly size: number;
}

export interface Excerpted {
  readonly head: Buffer;
  /** Empty if the head is everything. */
  readonly tail: Buffer;
  readonly omitted?: { readonly bytes: number; readonly start: number; readonly end: number };
}

export class Excerpt {
  private readonly half: number;
  private readonly first: Uint8Array[] = [];
  /** What follows `first`, less what can no longer be in the tail. */
  private readonly last: Uint8Array[] = [];
  private lastSize: number = 0;
  private size: number = 0;
  private headCut: Cut;
  private readonly tailCuts: Cut[] = [];

  /** The output starts at the journal's offset `start`. Text is cut only between characters. */
  constructor(
    private readonly limit: number,
    start: number,
    private readonly isText: boolean,
  ) {
    this.half = Math.floor(limit / 2);
    this.headCut = { offset: start, size: 0 };
  }

  add(bytes: Uint8Array): void {
    const room = Math.max(0, this.limit - this.size);
    this.size += bytes.length;
    if (room > 0) this.first.push(bytes.subarray(0, room));
    if (bytes.length <= room) return;
    this.last.push(bytes.subarray(room));
    this.lastSize += bytes.length - room;
    while (this.last.length > 1 && this.lastSize - (this.last[0] as Uint8Array).length >= this.half) {
      this.lastSize -= (this.last.shift() as Uint8Array).length;
    }
  }

  /** Notes that the journal before `offset` makes `size` bytes of output, which need not have been added yet. */
  cut(offset: number, size: number): void {
    if (size <= this.half) this.headCut = { offset, size };
    else if (size !== this.tailCuts.at(-1)?.size) this.tailCuts.push({ offset, size });
    while (size - (this.tailCuts[0]?.size ?? size) > this.half) this.tailCuts.shift();
  }

  /** The output ends at the journal's offset `end`. */
  finish(end: number): Excerpted {
    const kept = Buffer.concat([...this.first, ...this.last]);
    if (this.size <= this.limit) return { head: kept, tail: kept.subarray(0, 0) };
    const { half, size, headCut } = this;
    const tailCut = this.tailCuts.find((cut) => size - cut.size <= half) ?? { offset: end, size };
    // A cut that would waste most of the room, as in one long line, only bounds the range.
    let headEnd = headCut.size >= half / 2 ? headCut.size : half;
    let tailStart = kept.length - (size - tailCut.size >= half / 2 ? size - tailCut.size : half);
    while (this.isText && continues(kept[headEnd])) headEnd--;
    while (this.isText && continues(kept[tailStart])) tailStart++;
    const tail = kept.subarray(tailStart);
    const omitted = { bytes: size - headEnd - tail.length, start: headCut.offset, end: tailCut.offset };
    return { head: kept.subarray(0, headEnd), tail, omitted };
  }
}

function continues(byte: number = 0): boolean {
  return (byte & 0xc0) === 0x80;
}
