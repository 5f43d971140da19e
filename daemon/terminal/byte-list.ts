/** Up to this many bytes, a loop copies faster than a view can be made for `set`. */
const SHORT_RUN_BYTES: number = 48;

/** A growing list of bytes, for gathering the many short runs that a splitter reports. */
export class ByteList {
  length: number = 0;
  /** Its first `length` bytes are the list. Adding may replace it. */
  bytes: Uint8Array = new Uint8Array(0);

  add(byte: number): void {
    if (this.length === this.bytes.length) this.grow(1);
    this.bytes[this.length++] = byte;
  }

  addRun(source: Uint8Array, start: number, end: number): void {
    if (this.length + end - start > this.bytes.length) this.grow(end - start);
    const bytes = this.bytes;
    let at = this.length;
    this.length += end - start;
    if (end - start > SHORT_RUN_BYTES) bytes.set(source.subarray(start, end), at);
    else for (let i = start; i < end; i++) bytes[at++] = source[i] as number;
  }

  /** Moves all of another list to the end of this one. */
  drain(other: ByteList): void {
    this.addRun(other.bytes, 0, other.length);
    other.length = 0;
  }

  /** Empties the list. The view that it returns is good until something is added. */
  take(): Uint8Array {
    const view = this.bytes.subarray(0, this.length);
    this.length = 0;
    return view;
  }

  private grow(extra: number): void {
    const larger = new Uint8Array(2 * (this.length + extra));
    larger.set(this.bytes.subarray(0, this.length));
    this.bytes = larger;
  }
}
