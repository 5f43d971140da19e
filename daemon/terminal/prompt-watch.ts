// Decides, from a shell's marks and what was typed, when a tool's command may be offered to it.
// Whether the prompt is empty is for the shell to say. What matters here is that the shell gets the key.
import { MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";
import type { Answer } from "./mark-reports.js";

export type Obstruction = "no prompt yet" | "no prompt" | "program" | "keyless" | "unfinished" | "half a key";

/** Offer it now, look again after this many milliseconds or at the next change, or refuse. */
export type Verdict = "ready" | number | Obstruction;

/** How long start-up files, or the hooks before a prompt, may take. */
export const PROMPT_PATIENCE_MS: number = 15_000;
/** A person's command that ends within this time refuses nobody. An Enter has started its command by then. */
const BRIEF_MS: number = 500;
/** A shell has acted on any other key by then. */
export const SETTLE_MS: number = 50;

const CTRL_C: number = 0x03;
const LF: number = 0x0a;
const CR: number = 0x0d;
/** Esc, Ctrl+V and Ctrl+X, after which a line editor would misread the next key. */
const PREFIXES: ReadonlySet<number | undefined> = new Set([0x1b, 0x16, 0x18]);

/** Times are in milliseconds, on any one clock. */
export class PromptWatch {
  private phase: "starting" | "prompt" | "running" | "between" = "starting";
  /** What the shell has said since its last prompt about why it cannot take the key. */
  private unable: "keyless" | "unfinished" | undefined;
  private typedAt: number = Number.NEGATIVE_INFINITY;
  /** Whether there are keys that the shell may not have read. */
  private unread: boolean = false;
  /** How many of those are Enter, counted up to two, since each may start a program. */
  private enters: number = 0;
  private halfKey: boolean = false;
  /** Who has sent input since the shell last took a tool's command. */
  private senders: "nobody" | "terminal" | "client" = "nobody";

  constructor(private since: number) {}

  /** Whether anything was typed since the shell last answered. */
  get touched(): boolean {
    return this.unread;
  }

  /** Whether all that the prompt may hold is answers to queries that a program did not stay to read. */
  get littered(): boolean {
    return this.senders === "terminal";
  }

  /** Whether the prompt can hold nothing that someone typed. */
  get unwritten(): boolean {
    return this.senders !== "client";
  }

  mark(kind: MarkKind, now: number): void {
    if (kind === MarkKind.PROMPT) {
      this.unable = undefined;
      if (this.enters === 1) this.enters = 0;
    }
    this.phase = kind === MarkKind.COMMAND ? "prompt" : kind === MarkKind.OUTPUT ? "running" : "between";
    this.since = now;
    this.halfKey = false;
  }

  replied(): void {
    if (this.senders === "nobody") this.senders = "terminal";
  }

  answered(answer: Answer): void {
    if (answer === "taking") this.senders = "nobody";
    if (answer === "keyless" || answer === "unfinished") this.unable = answer;
    else [this.unread, this.enters] = [false, 0];
  }

  typed(bytes: Uint8Array, now: number): void {
    if (bytes.length === 0) return;
    this.unread = true;
    this.typedAt = now;
    this.senders = "client";
    this.halfKey = PREFIXES.has(bytes.at(-1));
    const first = bytes.includes(CR) ? bytes.indexOf(CR) : bytes.indexOf(LF);
    // One Enter at the prompt is accounted for by the next prompt. What becomes of any other is not known.
    if (first >= 0) this.enters += this.phase === "prompt" && first === bytes.length - 1 ? 1 : 2;
    // A line editor loses a key that comes while it acts on Ctrl+C, so that too waits for the next prompt.
    else if (this.phase === "prompt" && bytes.includes(CTRL_C)) this.enters ||= 1;
  }

  /** `asked` is when the command's turn came. */
  verdict(asked: number, now: number): Verdict {
    const until = (time: number, then: Verdict): Verdict => (now < time ? time - now : then);
    if (this.unable === "keyless") return "keyless";
    if (this.phase === "starting") return until(this.since + PROMPT_PATIENCE_MS, "no prompt yet");
    if (this.phase === "between") return until(this.since + PROMPT_PATIENCE_MS, "no prompt");
    if (this.phase === "running") {
      // A recent key may have been the one that ends it.
      return until(Math.min(Math.max(this.since, this.typedAt), asked) + BRIEF_MS, "program");
    }
    const verdict = this.unable ?? (this.halfKey ? "half a key" : "ready");
    if (!this.unread) return verdict;
    // Someone who types without a pause delays the answer no further.
    const last = Math.max(this.since, Math.min(this.typedAt, asked + BRIEF_MS));
    return until(last + (this.enters > 0 ? BRIEF_MS : SETTLE_MS), verdict);
  }
}
