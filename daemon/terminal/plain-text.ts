import { ByteList } from "./byte-list.js";
import { createSplitter, type Sink } from "./sequences.js";

export interface PlainText {
  /** Returns the text that this chunk adds. Only an unfinished character waits for the next one. */
  push(bytes: Uint8Array): string;
}

const TAB: number = 0x09;
const LF: number = 0x0a;
const CR: number = 0x0d;

const decoder: InstanceType<typeof TextDecoder> = new TextDecoder();

/**
 * The text of an output stream: printable characters, tabs and line breaks. Invalid UTF-8 is left
 * out, as it is on the screen. A CR ends a line that has text, and the LF after it adds no other.
 */
export function createPlainText(): PlainText {
  const sink = new TextSink();
  const splitter = createSplitter(sink);
  return {
    push(bytes: Uint8Array): string {
      splitter.push(bytes);
      return decoder.decode(sink.output.take());
    },
  };
}

class TextSink implements Sink {
  readonly output: ByteList = new ByteList();
  private line: "empty" | "written" | "returned" = "empty";

  text(bytes: Uint8Array, start: number, end: number): void {
    this.output.addRun(bytes, start, end);
    this.line = "written";
  }

  control(code: number): void {
    if (code === LF) {
      if (this.line !== "returned") this.output.add(LF);
      this.line = "empty";
    } else if (code === CR && this.line === "written") {
      this.output.add(LF);
      this.line = "returned";
    } else if (code === TAB) {
      this.output.add(TAB);
      this.line = "written";
    }
  }

  part(): void {}

  end(): void {}
}
