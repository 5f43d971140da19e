import { unlinkSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { refusal } from "../../proto/errors.js";
import type { Entry } from "../../proto/events.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { type Cause, type Mark, MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";
import { Changes } from "../changes.js";
import { type Answer, TAKE_KEY } from "../terminal/mark-reports.js";
import { type Obstruction, PROMPT_PATIENCE_MS, PromptWatch, SETTLE_MS } from "../terminal/prompt-watch.js";
import { entryAt } from "./journal/record.js";
import type { Keyboard } from "./keyboard.js";
import { RecentMap } from "./recent-map.js";
import type { Recording } from "./recording.js";

/** After a person's keys, silence for this long means that something else reads them, such as a fuzzy finder. */
const ANSWER_MS: number = 2000;
/** A shell answers before it opens the inbox, so once that is gone, any answer that counts is on its way. */
const LAST_WORD_MS: number = 200;
/** Far more than a line editor takes to draw the longest line. */
const START_MS: number = 60_000;
/** How a terminal driver that echoes shows the key. A line editor does not. */
const ECHOED_KEY: string = TAKE_KEY.replace("\x1b", "^[");
const MAX_ENDINGS: number = 256;
const CTRL_C: Uint8Array = Uint8Array.of(0x03);

const REFUSALS: Record<Obstruction | "occupied" | "silent" | "dropped", [ErrorReason, string]> = {
  "no prompt yet": [
    ErrorReason.NO_SHELL_MARKS,
    "the shell has reported no prompt: its start-up files wait for an answer, or have started another program",
  ],
  keyless: [ErrorReason.NO_SHELL_MARKS, "the shell's line editor is off, or it is a bash older than 4.4"],
  "no prompt": [ErrorReason.SHELL_BUSY, "the shell has not come back to its prompt"],
  program: [ErrorReason.SHELL_BUSY, "a program that someone started is in the foreground"],
  silent: [ErrorReason.SHELL_BUSY, "the shell does not answer at its prompt"],
  dropped: [ErrorReason.SHELL_BUSY, "the shell dropped the line before it ran, as it does at Ctrl+C"],
  occupied: [ErrorReason.PROMPT_OCCUPIED, "someone has a half-written line at the prompt"],
  unfinished: [ErrorReason.PROMPT_OCCUPIED, "someone has an unfinished command at the prompt"],
  "half a key": [ErrorReason.PROMPT_OCCUPIED, "someone has begun a key sequence at the prompt"],
};

/** Where a command's output starts, or why it did not run. */
type Outcome = number | keyof typeof REFUSALS;

interface Offer {
  readonly command: string;
  readonly cause: Cause | undefined;
  taking: boolean;
  outcome?: Outcome;
}

/**
 * Gets one command line at a time into a shell. The text goes through a file, and only one key
 * through the terminal. The shell checks that its prompt is empty, fills it and runs it in one
 * step, so nobody's keys can land inside the line, and no character of it is taken for a key.
 */
export class CommandHandover {
  /** The marks that ended the latest commands, for a reader who is so far behind that the journal has lost them. */
  readonly endings: Map<number, Entry> = new RecentMap(MAX_ENDINGS);
  private readonly changes: Changes = new Changes();
  private readonly prompt: PromptWatch = new PromptWatch(performance.now());
  private offer: Offer | undefined;
  /** The command in the foreground, a person's too, by where its output starts. */
  private running: { readonly offset: number; readonly offered: boolean } | undefined;

  constructor(
    private readonly inbox: string,
    private readonly keyboard: Keyboard,
    private readonly recording: Recording,
    /** Aborted when the session takes no more input. */
    private readonly lifetime: AbortSignal,
  ) {
    keyboard.typed.listen((bytes) => this.prompt.typed(bytes, performance.now()), lifetime);
    lifetime.addEventListener("abort", () => this.emptyInbox());
  }

  /** Takes what the shell reports, and passes its marks on to be recorded. */
  report(report: Mark | Answer): void {
    if (typeof report === "string") this.answer(report);
    else this.mark(report);
    this.changes.notify();
  }

  /** Takes note that the terminal has answered a program's query. */
  replied(): void {
    this.prompt.replied();
  }

  /** Resolves when a command may be offered, which must follow in the same tick, or refuses. */
  async ready(signal: AbortSignal): Promise<void> {
    while (this.running?.offered) await this.changes.next(signal);
    for (const asked = performance.now(); ; ) {
      const verdict = this.prompt.verdict(asked, performance.now());
      if (verdict === "ready") return;
      if (typeof verdict === "string") throw refusal(...REFUSALS[verdict]);
      await this.changes.next(signal, verdict);
    }
  }

  /** Resolves with the offset of the command's output once it has started, or refuses. */
  async start(command: string, cause: Cause | undefined): Promise<number> {
    const since = this.recording.journal.end;
    const ours = (): boolean => this.prompt.littered || this.keyIsHeld(since);
    let outcome = await this.offerOnce(command, cause);
    if ((outcome === "occupied" || outcome === "silent") && ours()) {
      // The shell is still on its way back from the key, where it would miss Ctrl+C.
      await setTimeout(SETTLE_MS);
      if (ours()) this.keyboard.type({ data: CTRL_C });
      await this.ready(this.lifetime);
      outcome = await this.offerOnce(command, cause);
    }
    if (typeof outcome === "string") throw refusal(...REFUSALS[outcome]);
    return outcome;
  }

  /** Presses Ctrl+C if the command whose output starts there still runs. */
  interrupt(offset: number): boolean {
    if (this.running?.offset !== offset || this.lifetime.aborted) return false;
    this.keyboard.type({ data: CTRL_C });
    return true;
  }

  private async offerOnce(command: string, cause: Cause | undefined): Promise<Outcome> {
    const offer: Offer = { command, cause, taking: false };
    const settled = (): boolean => offer.outcome !== undefined;
    const answered = (): boolean => offer.taking || settled();
    this.offer = offer;
    try {
      writeFileSync(this.inbox, command, { mode: 0o600 });
      const since = this.recording.journal.end;
      const untouched = !this.prompt.touched && !this.prompt.littered;
      this.keyboard.answer(TAKE_KEY);
      if (!(await this.within(ANSWER_MS, answered)) && untouched && !this.keyIsHeld(since))
        await this.within(PROMPT_PATIENCE_MS - ANSWER_MS, answered);
      if (!answered()) {
        this.emptyInbox();
        if (!(await this.within(LAST_WORD_MS, answered))) offer.outcome = "silent";
      }
      // A shell that sits on the line, as when a plugin asks about it, is made to drop it.
      while (!(await this.within(START_MS, settled))) this.keyboard.type({ data: CTRL_C });
    } finally {
      this.offer = undefined;
      this.emptyInbox();
    }
    return offer.outcome as Outcome;
  }

  /**
   * Whether the terminal driver holds the key back, and nobody's typing with it. A background job can put the
   * terminal in line mode under the prompt, as Node does when it exits. The next prompt sets that right.
   */
  private keyIsHeld(since: number): boolean {
    if (this.running || !this.prompt.unwritten) return false;
    const entries = this.recording.journal.read(since, 0);
    const pieces = entries.flatMap(({ kind }) => (kind.case === "output" ? [kind.value] : []));
    return Buffer.concat(pieces).includes(ECHOED_KEY);
  }

  private async within(ms: number, holds: () => boolean): Promise<boolean> {
    for (const end = performance.now() + ms; !holds(); ) {
      if (performance.now() >= end) return false;
      await this.changes.next(this.lifetime, end - performance.now());
    }
    return true;
  }

  private answer(answer: Answer): void {
    this.prompt.answered(answer);
    if (!this.offer || (this.offer.taking && answer !== "nothing")) return;
    if (answer === "taking") this.offer.taking = true;
    else this.offer.outcome ??= answer === "nothing" ? "silent" : answer;
  }

  private mark(mark: Mark): void {
    const offer = this.offer?.outcome === undefined ? this.offer : undefined;
    if (this.running) {
      const ending = entryAt(this.recording.journal.end, Date.now(), { case: "mark", value: mark });
      this.endings.set(this.running.offset, ending);
    }
    this.running = undefined;
    if (mark.kind === MarkKind.OUTPUT) {
      this.running = { offset: this.recording.journal.end + 1, offered: offer?.taking ?? false };
      if (offer?.taking) Object.assign(mark, { command: offer.command, cause: offer.cause });
      if (offer) offer.outcome = offer.taking ? this.running.offset : "program";
    } else if (mark.kind === MarkKind.PROMPT && offer?.taking) {
      offer.outcome = "dropped";
    }
    this.prompt.mark(mark.kind, performance.now());
    this.keyboard.mark(mark);
  }

  private emptyInbox(): void {
    try {
      unlinkSync(this.inbox);
    } catch {
      // It is empty already.
    }
  }
}
