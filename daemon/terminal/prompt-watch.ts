// Decides, from a shell's marks and what was typed, when a tool's command may be offered to it.
// Whether the prompt is empty is for the shell to say. What matters here is that the shell gets the key.
import { MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";

export type Obstruction = "no prompt yet" | "no prompt" | "program" | "keyless" | "half a key";

/** Offer it now, look again after this many milliseconds or at the next change, or refuse. */
export type Verdict = "ready" | number | Obstruction;

/** How long start-up files, or the hooks before a prompt, may take. */
export const PROMPT_PATIENCE_MS: number = 15_000;
/** A person's command that ends within this time refuses nobody. An Enter has started its command by then. */
export const BRIEF_MS: number = 500;
/** A shell has acted on any other key by then. */
export const SETTLE_MS: number = 50;

const LF: number = 0x0a;
const CR: number = 0x0d;
/** Esc, Ctrl+V and Ctrl+X, after which a line editor would misread the next key. */
const PREFIXES: ReadonlySet<number | undefined> = new Set([0x1b, 0x16, 0x18]);

/** Times are in milliseconds, on any one clock. */
export class PromptWatch {
  private phase: "starting" | "prompt" | "running" | "between" = "starting";
  private keyless: boolean = false;
  private typedAt: number = Number.NEGATIVE_INFINITY;
  /** Whether there are keys that the shell may not have read. */
  private unread: boolean = false;
  /** How many of those are Enter, counted up to two, since each may start a program. */
  private enters: number = 0;
  private halfKey: boolean = false;

  constructor(private since: number) {}

  /** Whether anything was typed since the shell last answered. */
  get touched(): boolean {
    return this.unread;
  }

  mark(kind: MarkKind, now: number): void {
    if (kind === MarkKind.PROMPT) {
      this.keyless = false;
      if (this.enters === 1) this.enters = 0;
    }
    this.phase = kind === MarkKind.COMMAND ? "prompt" : kind === MarkKind.OUTPUT ? "running" : "between";
    this.since = now;
    this.halfKey = false;
  }

  answered(keyless: boolean): void {
    this.keyless = keyless;
    if (keyless) return;
    this.unread = false;
    this.enters = 0;
  }

  typed(bytes: Uint8Array, now: number): void {
    if (bytes.length === 0) return;
    this.unread = true;
    this.typedAt = now;
    this.halfKey = PREFIXES.has(bytes.at(-1));
    const first = bytes.includes(CR) ? bytes.indexOf(CR) : bytes.indexOf(LF);
    // One Enter at the prompt is accounted for by the next prompt. What becomes of any other is not known.
    if (first >= 0) this.enters += this.phase === "prompt" && first === bytes.length - 1 ? 1 : 2;
  }

  /** `asked` is when the command's turn came. */
  verdict(asked: number, now: number): Verdict {
    const until = (time: number, then: Verdict): Verdict => (now < time ? time - now : then);
    if (this.phase === "starting") return until(this.since + PROMPT_PATIENCE_MS, "no prompt yet");
    if (this.phase === "between") return until(this.since + PROMPT_PATIENCE_MS, "no prompt");
    if (this.phase === "running") return until(Math.min(this.since, asked) + BRIEF_MS, "program");
    if (this.keyless) return "keyless";
    if (!this.unread) return "ready";
    // Someone who types without a pause delays the answer no further.
    const last = Math.max(this.since, Math.min(this.typedAt, asked + BRIEF_MS));
    return until(last + (this.enters > 0 ? BRIEF_MS : SETTLE_MS), this.halfKey ? "half a key" : "ready");
  }
}
