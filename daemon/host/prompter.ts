// Types prompts into an agent, such that none can answer a dialog or land in a person's draft.
import { createHash } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { refusal } from "../../proto/errors.js";
import { AgentState } from "../../proto/gen/troupe/v1/agent_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Cause } from "../../proto/gen/troupe/v1/event_pb.js";
import { CLEAR_COMMANDS } from "../terminal/input-tracker.js";
import { FILLER } from "../terminal/shown-as-typed.js";
import type { AgentWatch } from "./agent-watch.js";
import type { Keyboard, Type } from "./keyboard.js";
import { viewportLines } from "./read-screen.js";
import { RecentMap } from "./recent-map.js";
import type { Recording } from "./recording.js";
import { requestKey } from "./request-key.js";
import { type Submission, TURN_START_MS } from "./turn-log.js";

export interface Prompt {
  readonly text: string;
  readonly cause: Cause | undefined;
  /** The session's first prompt has no caller to refuse, so it waits for whatever stands in its way. */
  readonly first?: boolean;
}

/** More callers than this at once are a runaway loop. */
const MAX_WAITING: number = 64;
/** How many request ids are remembered. */
const KEPT_REQUESTS: number = 1024;
/** A waiting prompt looks again this often, since a draft comes and goes without a signal. */
const RETRY_MS: number = 200;
/** How long an agent may take to draw a paste. Other input waits meanwhile. */
const SHOWN_WITHIN_MS: number = 5000;
/** The end of a paste is what a box with its cursor there is sure to show. */
const TAIL_CHARS: number = 12;
/** How often Enter is pressed for an agent that takes it for a line break, with a longer gap each time. */
const MAX_ENTERS: number = 5;
/** One character could pass for a hotkey, such a last word opens a menu, and a last backslash escapes Enter. */
const NEEDS_SPACE: RegExp = /^.$|(?:^|\s)[@$/]\S{0,200}$|\\$/u;

export class Prompter {
  private readonly waiting: Prompt[] = [];
  private readonly typed: Map<string, { hash: string; result: Promise<Submission> }> = new RecentMap(
    KEPT_REQUESTS,
  );

  constructor(
    private readonly agent: AgentWatch,
    private readonly keyboard: Keyboard,
    private readonly recording: Recording,
  ) {}

  /** Resolves once the prompt has been submitted, by this call or an earlier one with its request id. */
  async submit(prompt: Prompt, signal?: AbortSignal): Promise<Submission> {
    if (this.waiting.length >= MAX_WAITING) {
      throw refusal(ErrorReason.LIMIT_EXCEEDED, `${MAX_WAITING} prompts already wait for this agent`);
    }
    const id = prompt.first ? "" : requestKey(prompt.cause);
    const hash = createHash("sha256").update(prompt.text).digest("base64");
    this.waiting.push(prompt);
    try {
      for (;;) {
        const done = await this.keyboard.alone(prompt.text.length, async (type) => {
          const view = await this.view();
          // From here to the paste is one tick, in which no signal can arrive.
          const earlier = this.typed.get(id);
          if (earlier?.hash === hash) return earlier.result;
          if (earlier)
            throw refusal(ErrorReason.REQUEST_ID_REUSED, "the request id was used for another prompt");
          if (signal?.aborted || !this.mayType(prompt, view)) return undefined;
          const result = this.type(prompt, view.lines, type);
          if (id) this.typed.set(id, { hash, result });
          return result;
        });
        if (done) return done;
        await this.agent.turns.changed.next(signal, RETRY_MS);
      }
    } finally {
      this.waiting.splice(this.waiting.indexOf(prompt), 1);
    }
  }

  /** The screen after all output so far, of which the agent's state has then taken account. */
  private view(): Promise<{ lines: string[]; bracketed: boolean }> {
    return this.recording.screen.read((emulator) => {
      this.agent.look();
      return { lines: viewportLines(emulator), bracketed: emulator.terminal.modes.bracketedPasteMode };
    });
  }

  /** False means wait. A refusal is thrown. */
  private mayType(prompt: Prompt, { lines, bracketed }: { lines: string[]; bracketed: boolean }): boolean {
    const { turns, rules } = this.agent;
    const refuse = (reason: ErrorReason, why: string): false => {
      if (prompt.first) return false;
      throw refusal(reason, `${why}. Nothing was typed`);
    };
    if (turns.state === AgentState.BLOCKED) {
      const words = this.recording.status.agent?.message;
      return refuse(ErrorReason.AGENT_BLOCKED, `the agent waits for an answer${words ? ` (${words})` : ""}`);
    }
    if (turns.state === AgentState.STARTING) return false;
    if (turns.state === AgentState.UNKNOWN && rules.signals) {
      return refuse(
        ErrorReason.AGENT_SILENT,
        "the agent has not said that it is ready, so it may be showing a dialog",
      );
    }
    const draft = this.agent.draft(lines);
    if (draft === "some")
      return refuse(ErrorReason.DRAFT_IN_THE_WAY, "the agent's prompt box may hold an unsent draft");
    const free =
      turns.state === AgentState.UNKNOWN || (turns.state === AgentState.IDLE && turns.expecting === 0);
    if (!free || draft === "unsure" || this.waiting[0] !== prompt) return false;
    if (bracketed || prompt.first || !/[\r\n]/.test(prompt.text)) return true;
    return refuse(
      ErrorReason.INVALID_REQUEST,
      "the agent takes no bracketed paste, so each line would be a prompt",
    );
  }

  private async type({ text, cause }: Prompt, before: readonly string[], type: Type): Promise<Submission> {
    const { turns, rules } = this.agent;
    const { state } = turns;
    const notTaken = (why: string): Error =>
      refusal(ErrorReason.PROMPT_NOT_TAKEN, `the prompt was pasted, but the agent ${why}`);
    const padded = rules.pastePlaceholder && NEEDS_SPACE.test(text) ? `${text} ` : text;
    await type({ data: Buffer.from(padded), paste: true, cause });
    if (rules.pastePlaceholder && !(await this.until(this.shows(text, before))))
      throw notTaken("did not show it, so Enter was not pressed");

    for (let tries = 1; ; tries++) {
      if (rules.enterDelayMs > 0) await setTimeout(rules.enterDelayMs * tries);
      await this.view();
      if (turns.state !== state && turns.state !== AgentState.IDLE)
        throw notTaken("stopped being idle, so Enter was not pressed");
      // The keyboard notes a submission in this tick. This one takes its place, since it knows the text.
      const written = type({ data: Buffer.from("\r"), cause });
      const submission = turns.submit(cause, text);
      if (CLEAR_COMMANDS.has(text)) submission.due = performance.now() - TURN_START_MS;
      await written;
      if (!(await this.brokeLine(submission))) return submission;
      await type({ data: Buffer.from("\x7f"), cause });
      if (tries === MAX_ENTERS || !(await this.until((lines) => !this.endsInBreak(lines))))
        throw notTaken("keeps taking Enter for a line break");
    }
  }

  /** Whether the agent shows that it took Enter for a line break, and so has no dialog open. */
  private async brokeLine(submission: Submission): Promise<boolean> {
    if (!this.agent.rules.brokenLine) return false;
    let broke = false;
    await this.until((lines) => {
      broke = !submission.turn && this.endsInBreak(lines);
      return broke || submission.turn !== undefined || this.agent.emptyBox;
    });
    return broke && this.agent.turns.state === AgentState.IDLE;
  }

  private endsInBreak(lines: readonly string[]): boolean {
    return new RegExp(this.agent.rules.brokenLine, "u").test(lines.join("\n"));
  }

  /** Tells whether a screen shows the paste. A dialog or a menu ignores one, and then would take the Enter. */
  private shows(text: string, before: readonly string[]): (lines: readonly string[]) => boolean {
    const squeeze = (whole: string): string => whole.replace(FILLER, "").normalize();
    const tail = [...squeeze(text).slice(-4 * TAIL_CHARS)].slice(-TAIL_CHARS).join("");
    const placeholder = new RegExp(this.agent.rules.pastePlaceholder, "gu");
    /** Where on the screen the text stands. It may have been there already. */
    const places = (lines: readonly string[]): number[] => {
      const screen = squeeze(lines.join(""));
      return [screen.lastIndexOf(tail), ...[...screen.matchAll(placeholder)].map(({ index }) => index)];
    };
    const old = places(before);
    return (lines) => places(lines).some((place) => place >= 0 && !old.includes(place));
  }

  /** Waits for a screen that passes `test`. False if none comes in time, or the agent stops being idle. */
  private async until(test: (lines: readonly string[]) => boolean): Promise<boolean> {
    for (const deadline = performance.now() + SHOWN_WITHIN_MS; performance.now() < deadline; ) {
      const { end } = this.recording.journal;
      if (test((await this.view()).lines)) return true;
      if (this.agent.turns.state !== AgentState.IDLE) return false;
      if (end === this.recording.journal.end)
        await this.recording.grown.next(undefined, deadline - performance.now());
    }
    return false;
  }
}
