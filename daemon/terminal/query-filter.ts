import { isAnswered, isAnsweredControl } from "./answered.js";
import { ByteList } from "./byte-list.js";
import { createSplitter, type Ending, MAX_BODY_BYTES, type Sequence, type Sink, STRAY } from "./sequences.js";

export interface QueryFilter {
  /** Returns what may be shown of the stream so far. Only an unfinished sequence or character waits. */
  push(bytes: Uint8Array): Uint8Array;
}

/** Bounds a held sequence that is padded with controls, which its body does not count. */
const MAX_HELD_BYTES: number = 4 * MAX_BODY_BYTES;

// A dropped query may have been what ended the thing before it. One of these then takes its place,
// or that thing would run on into what follows.
const NO_CLOSER: Uint8Array = Uint8Array.of();
const STRING_CLOSER: Uint8Array = Uint8Array.of(0x1b, 0x5c);
const ABORT_CLOSER: Uint8Array = Uint8Array.of(0x18);
const CHARACTER_CLOSER: Uint8Array = Uint8Array.of(0x00);

/**
 * Removes the queries from output that is bound for a real terminal, since the host has answered
 * them. All else passes byte for byte, and a long string, such as an image, passes as it arrives.
 */
export function createQueryFilter(): QueryFilter {
  const sink = new FilterSink();
  const splitter = createSplitter(sink);
  return {
    push(bytes: Uint8Array): Uint8Array {
      splitter.push(bytes);
      return sink.output.take().slice();
    },
  };
}

class FilterSink implements Sink {
  readonly output: ByteList = new ByteList();
  private readonly held: ByteList = new ByteList();
  /** The controls among the held bytes. They take effect even if the sequence is dropped. */
  private readonly heldControls: ByteList = new ByteList();
  private state: "between" | "holding" | "passing" | "dropping" = "between";
  private closer: Uint8Array = NO_CLOSER;

  text(bytes: Uint8Array, start: number, end: number): void {
    this.output.addRun(bytes, start, end);
    this.closer = NO_CLOSER;
  }

  control(code: number, bytes: Uint8Array, start: number, end: number): void {
    if (isAnsweredControl(code)) {
      if (this.state === "between") this.close();
    } else if (this.state === "holding") {
      this.held.addRun(bytes, start, end);
      if (code !== STRAY) this.heldControls.add(code);
      if (this.held.length > MAX_HELD_BYTES) this.settle(true);
    } else if (this.state !== "dropping" || code !== STRAY) {
      this.output.addRun(bytes, start, end);
      this.closer = code === STRAY ? CHARACTER_CLOSER : NO_CLOSER;
    }
  }

  part(sequence: Sequence, bytes: Uint8Array, start: number, end: number): void {
    if (this.state === "dropping") return;
    if (this.state === "passing") {
      this.output.addRun(bytes, start, end);
      return;
    }
    this.state = "holding";
    this.held.addRun(bytes, start, end);
    if (sequence.length === MAX_BODY_BYTES) this.settle(isAnswered(sequence));
    else if (this.held.length > MAX_HELD_BYTES) this.settle(true);
  }

  end(sequence: Sequence, ending: Ending): void {
    if (this.state === "holding") this.settle(isAnswered(sequence));
    if (this.state === "passing") {
      this.closer = ending === "complete" ? NO_CLOSER : ending === "implied" ? STRING_CLOSER : ABORT_CLOSER;
    }
    this.state = "between";
  }

  private settle(drop: boolean): void {
    if (drop) this.close();
    this.output.drain(drop ? this.heldControls : this.held);
    this.held.length = this.heldControls.length = 0;
    this.state = drop ? "dropping" : "passing";
  }

  private close(): void {
    this.output.addRun(this.closer, 0, this.closer.length);
    this.closer = NO_CLOSER;
  }
}
