// Knows who entered each of a shell's commands, when several clients type ahead of it.
import { type Cause, type Mark, MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";
import { InputTracker } from "./input-tracker.js";

const LF: number = 0x0a;
const CR: number = 0x0d;
/** Older lines are forgotten past this many. */
const MAX_LINES: number = 256;

interface Line {
  /** Absent if it was blank, or edited in a way that cannot be followed. */
  readonly text: string | undefined;
  readonly cause: Cause | undefined;
  /** How many prompts came before it. */
  readonly prompts: number;
}

export function holdsEnter(data: Uint8Array): boolean {
  return data.includes(CR) || data.includes(LF);
}

/** The lines stay in memory, and only until the shell has passed them. */
export class Submitters {
  private readonly tracker: InputTracker = new InputTracker();
  /** Entered, and not yet seen to start. A program may have read them instead. */
  private readonly lines: Line[] = [];
  private prompts: number = 0;

  /** Takes input as it is written. */
  typed(bytes: Uint8Array, cause: Cause | undefined): void {
    const { lines, prompts } = this;
    for (const { command } of this.tracker.process(bytes)) lines.push({ text: command, cause, prompts });
    lines.splice(0, lines.length - MAX_LINES);
  }

  /** Takes the shell's next mark. For the start of a command, returns who entered it, if that is known. */
  mark({ kind, command }: Mark): Cause | undefined {
    if (kind === MarkKind.PROMPT) this.prompts++;
    if (kind !== MarkKind.OUTPUT) return undefined;
    const { lines } = this;
    const wanted = command.trim();
    // What was entered at this prompt comes first: an earlier line with the same text went to a program.
    const atPrompt = lines.findIndex(
      ({ text = wanted, prompts }) => prompts === this.prompts && text === wanted,
    );
    const index = atPrompt >= 0 ? atPrompt : lines.findIndex(({ text }) => text === wanted);
    return lines.splice(0, index + 1).at(-1)?.cause;
  }
}
