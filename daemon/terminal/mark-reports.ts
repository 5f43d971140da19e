// Turns a shell's reports into marks. The scripts keep no state and report
// whenever a hook runs or a prompt is redrawn; repeats are dropped here.
//
//   p DIRECTORY   a prompt follows
//   c             the prompt has been drawn
//   o LINE        a command starts
//   h ENTRY       the same, from bash, which knows the line only as `history 1` prints it
//   r ENTRY       the same, but bash's history did not grow: the line repeats ENTRY or is kept out
//   f CODE        the last command's exit code
//   a WORD        an Answer
import { create } from "@bufbuild/protobuf";
import { type Mark, MarkKind, MarkSchema } from "../../proto/gen/troupe/v1/event_pb.js";
import { KIB } from "../../proto/limits.js";

/** The key at which a shell takes a tool's command line from its inbox, and runs it. No keyboard has it. */
export const TAKE_KEY: string = "\x1b[7770~";

/**
 * What a shell says of that key. It is not journaled.
 * - `occupied`: its line editor holds text, which it has left alone.
 * - `taking`: it is about to read the inbox.
 * - `nothing`: the inbox turned out to be empty.
 * - `keyless`: at this prompt it has no line editor that could take the key.
 * - `unfinished`: it waits for more of a line, and until its next prompt would stumble over the key.
 */
export type Answer = (typeof ANSWERS)[number];
const ANSWERS = ["occupied", "taking", "nothing", "keyless", "unfinished"] as const;

export interface MarkReports {
  /** What a report stands for, if anything. */
  read(letter: string, payload: Uint8Array): Mark | Answer | undefined;
  /** Takes note of the output between reports. */
  output(bytes: Uint8Array): void;
}

/** How much of a line's echo is kept: a long command with its redraws. */
const MAX_ECHO_BYTES: number = 16 * KIB;
const decoder: InstanceType<typeof TextDecoder> = new TextDecoder();

export function createMarkReports(): MarkReports {
  let step: MarkKind = MarkKind.UNSPECIFIED;
  /** What the line editor has drawn since the prompt. */
  const echo = new Uint8Array(MAX_ECHO_BYTES);
  let echoed = 0;

  /** Whether the line editor showed this very line, without the leading space that hides one. */
  function wasEchoed(line: string): boolean {
    const shown = decoder
      .decode(echo.subarray(0, echoed))
      .replace(/\x1b\[[0-?]*[@-~]| \r(?!\n)|[\0-\x1f]/g, "");
    const wanted = line.replace(/[\0-\x1f]/g, "");
    // A pasted line is drawn twice, first highlighted.
    return shown === wanted || shown === wanted + wanted;
  }

  function toMark(letter: string, text: string): Partial<Omit<Mark, "$typeName">> | undefined {
    const entry = (): string => text.replace(/^ *\d+[ *] /, "").replace(/\n$/, "");
    switch (letter) {
      case "p":
        return { kind: MarkKind.PROMPT, directory: text };
      case "c":
        echoed = 0;
        return step === MarkKind.PROMPT ? { kind: MarkKind.COMMAND } : undefined;
      case "o":
        return { kind: MarkKind.OUTPUT, command: text };
      case "h":
        return { kind: MarkKind.OUTPUT, command: entry() };
      case "r":
        return { kind: MarkKind.OUTPUT, command: wasEchoed(entry()) ? entry() : "" };
      case "f":
        return step === MarkKind.OUTPUT && /^\d{1,9}$/.test(text)
          ? { kind: MarkKind.FINISHED, exitCode: Number(text) }
          : undefined;
      default:
        return undefined;
    }
  }

  return {
    read(letter: string, payload: Uint8Array): Mark | Answer | undefined {
      // The terminal driver has put a CR before each LF.
      const text = decoder.decode(payload).replaceAll("\r\n", "\n");
      if (letter === "a") return ANSWERS.find((answer) => answer === text);
      const fields = toMark(letter, text);
      if (!fields) return undefined;
      const mark = create(MarkSchema, fields);
      step = mark.kind;
      if (step !== MarkKind.COMMAND) echoed = 0;
      return mark;
    },

    output(bytes: Uint8Array): void {
      if (step !== MarkKind.COMMAND || echoed === MAX_ECHO_BYTES) return;
      const kept = bytes.subarray(0, MAX_ECHO_BYTES - echoed);
      echo.set(kept, echoed);
      echoed += kept.length;
    },
  };
}
