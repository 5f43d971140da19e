import type { AgentInput } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { AgentState, TurnOutcome } from "../../proto/gen/troupe/v1/agent_pb.js";
import type { Cause } from "../../proto/gen/troupe/v1/event_pb.js";
import { InputTracker } from "../terminal/input-tracker.js";
import { createSignalReader, type Signal, type SignalReader } from "./agent-signals.js";
import { viewportLines } from "./read-screen.js";
import type { Recording } from "./recording.js";
import { type Submission, TurnLog } from "./turn-log.js";

/** An agent that is not known to signal is taken to have started, without a signal, after this much quiet. */
const SILENT_START_MS: number = 2000;
/** No start is waited for longer than this. */
const MAX_START_MS: number = 30_000;
/** A title says idle before the first dialog is drawn: by 0.4 s on a busy machine. It must stand this long. */
const SETTLE_MS: number = 1000;
/** Or this long, if the prompt box is not recognised. */
const BLIND_SETTLE_MS: number = 5000;
/** An agent says idle for up to 3 s before it takes up a prompt from its arguments. */
const FIRST_TURN_MS: number = 10_000;
/** How often those times are looked at, and only while one of them runs. */
const LOOK_MS: number = 50;
/** Keys have been drawn after this long. */
const DRAWN_MS: number = 1000;
const CTRL_C: number = 0x03;
const ESC: number = 0x1b;

/** Follows one agent: its state, from its signals, and its prompt box, from the keys that it is sent. */
export class AgentWatch {
  readonly turns: TurnLog;
  /** The session's one tracker, which the keyboard feeds. */
  readonly tracker: InputTracker = new InputTracker({ agent: true });
  /** Whether the prompt box was empty at the last look. */
  emptyBox: boolean = false;
  private readonly read: SignalReader;
  private readonly dialogPattern: RegExp | undefined;
  private readonly emptyBoxPattern: RegExp | undefined;
  private signal: Signal | undefined;
  private signalledAt: number = performance.now();
  /**
   * A dialog that no signal tells of is "shown", and "closing" until the screen has settled without it.
   * One that was "signalled" may still be drawn for a moment after the signal has moved on.
   */
  private dialog: "shown" | "closing" | "signalled" | undefined;
  /** Whether its empty box has ever been recognised. Another version of the agent may draw it differently. */
  private boxKnown: boolean = false;
  /** A prompt in its arguments, until it is taken up or given up. */
  private first: Submission | undefined;
  /** Whether the box may hold text of which the tracker knows nothing. */
  private doubt: boolean = false;
  private typedAt: number = Number.NEGATIVE_INFINITY;
  private linesSeen: number = 0;
  private timer: NodeJS.Timeout | undefined;
  private closed: boolean = false;

  constructor(
    readonly rules: AgentInput,
    private readonly recording: Recording,
  ) {
    this.turns = new TurnLog(recording);
    this.read = createSignalReader(rules.titles);
    this.dialogPattern = rules.dialog ? new RegExp(rules.dialog, "u") : undefined;
    this.emptyBoxPattern = rules.emptyBox ? new RegExp(rules.emptyBox, "u") : undefined;
  }

  /** `cause` is who started the session. */
  start(cause: Cause | undefined): void {
    this.enter(AgentState.STARTING);
    if (this.rules.firstArgument) this.first = this.turns.submit(cause, this.rules.firstArgument);
    this.decide();
  }

  /** Follows a first prompt that is pasted, so that whoever waits for the agent to be idle sees its turn end. */
  async openWith(submitted: Promise<Submission>): Promise<void> {
    this.turns.opening = true;
    try {
      await this.turns.begun(await submitted);
    } finally {
      this.turns.opening = false;
      this.decide();
    }
  }

  /** Takes output that has just been journaled. */
  output(bytes: Uint8Array): void {
    for (const signal of this.read(bytes)) {
      if (signal?.state !== this.signal?.state) this.signalledAt = performance.now();
      // An agent reports once a frame, so a quick turn can be over before it has said working.
      const over =
        (signal?.state === "done" || signal?.state === "error") && signal.state !== this.signal?.state;
      if (over && this.turns.state === AgentState.IDLE && this.turns.expecting > 0)
        this.enter(AgentState.WORKING);
      this.signal = signal;
      this.decide();
    }
  }

  /** Looks at the screen. Call it while the emulator is at rest. */
  look(): void {
    if (this.signal?.state === "working" || this.signal?.state === "blocked") return;
    if (!this.dialogPattern && (this.boxKnown || !this.emptyBoxPattern)) return;
    const text = viewportLines(this.recording.screen.emulator).join("\n");
    this.emptyBox = this.emptyBoxPattern?.test(text) ?? false;
    this.boxKnown ||= this.emptyBox;
    const shown = this.dialogPattern?.test(text);
    if (this.dialog === "signalled") this.dialog = shown ? "signalled" : undefined;
    else this.dialog = shown ? "shown" : this.dialog && "closing";
    this.decide();
  }

  /** Takes input that the tracker has just read, and that is about to be written. */
  typed(bytes: Uint8Array, cause: Cause | undefined): void {
    if (bytes.length === 0) return;
    this.typedAt = performance.now();
    if (bytes.length === 1 && (bytes[0] === ESC || bytes[0] === CTRL_C)) this.turns.interrupt();
    const entered = this.tracker.entered > this.linesSeen;
    this.linesSeen = this.tracker.entered;
    // Those keys answer the dialog.
    if (this.turns.state === AgentState.BLOCKED) return;
    if (entered || bytes.at(-1) === CTRL_C) this.doubt = false;
    if (entered) this.turns.submit(cause, "");
  }

  /** The line that was entered last has been shown as typed, so it is no password. */
  shown(line: string): void {
    if (this.turns.pending) this.turns.pending.prompt ||= line;
  }

  /** Whether the prompt box holds unsent text. "unsure" passes by itself. */
  draft(screen: readonly string[]): "none" | "some" | "unsure" {
    if (this.tracker.empty && !this.doubt) return "none";
    const recent = performance.now() - this.typedAt < DRAWN_MS;
    if (!this.emptyBoxPattern?.test(screen.join("\n")))
      return recent && this.tracker.empty ? "unsure" : "some";
    if (recent) return "unsure";
    this.tracker.reset();
    this.doubt = false;
    return "none";
  }

  /** The program has ended. Idempotent. */
  close(): void {
    if (this.closed) return;
    this.closed = true;
    clearTimeout(this.timer);
    this.turns.enter(AgentState.UNSPECIFIED);
  }

  private decide(): void {
    if (this.closed) return;
    const { signal } = this;
    if (signal?.state === "working" || signal?.state === "blocked") {
      const asked = signal.state === "blocked" || this.dialog === "signalled";
      this.dialog = asked && this.dialogPattern ? "signalled" : undefined;
      this.enter(signal.state === "working" ? AgentState.WORKING : AgentState.BLOCKED, signal);
    } else if (this.dialog === "signalled" && performance.now() - this.signalledAt < SETTLE_MS) {
      this.decideLater();
    } else if (this.dialog === "shown" || this.dialog === "signalled") {
      this.dialog = "shown";
      this.signalledAt = performance.now();
      this.enter(AgentState.BLOCKED);
    } else if (this.settled()) {
      this.dialog = this.first = undefined;
      this.enter(signal ? AgentState.IDLE : AgentState.UNKNOWN, signal);
    } else {
      // A dialog that is being redrawn is gone for a moment, so it blocks until the screen has settled.
      if (!this.dialog || !signal) this.enter(AgentState.STARTING);
      this.decideLater();
    }
  }

  private decideLater(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.decide();
    }, LOOK_MS);
  }

  /** Whether a signal of rest, or the lack of any, can be believed yet. */
  private settled(): boolean {
    const { signal, signalledAt, turns } = this;
    const { screen } = this.recording;
    const age = performance.now() - signalledAt;
    const quiet = screen.current ? Math.min(age, performance.now() - screen.meter.lastOutput) : 0;
    if (age > MAX_START_MS) return true;
    if (!signal)
      return turns.state === AgentState.UNKNOWN || (!this.rules.signals && quiet > SILENT_START_MS);
    if (this.first && this.first === turns.pending && age < FIRST_TURN_MS) return false;
    const fresh = this.dialog || turns.state === AgentState.STARTING;
    if (signal.source === "report" || !this.dialogPattern || !fresh) return true;
    return quiet > (this.emptyBox ? SETTLE_MS : BLIND_SETTLE_MS);
  }

  private enter(state: AgentState, signal?: Signal): void {
    const before = this.turns.state;
    const turn = this.recording.status.agent?.turn;
    if (state === AgentState.BLOCKED && before !== state) this.doubt ||= !this.tracker.empty;
    // A dialog's hotkey never reached the box.
    if (before === AgentState.BLOCKED && before !== state) this.tracker.reset();
    this.turns.enter(state, signal);
    const latest = this.recording.status.agent?.turn;
    // An agent may put an interrupted prompt back into its box.
    if (latest !== turn && latest?.outcome === TurnOutcome.INTERRUPTED && this.boxKnown) this.doubt = true;
  }
}
