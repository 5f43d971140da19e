import { setTimeout } from "node:timers/promises";
import { create } from "@bufbuild/protobuf";
import { errorMessage, refusal } from "../../proto/errors.js";
import type { Launch, StartRequest } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Cause } from "../../proto/gen/troupe/v1/event_pb.js";
import { type Exit, ExitSchema, SessionState, type Size } from "../../proto/gen/troupe/v1/session_pb.js";
import type { Log } from "../log.js";
import { createMarkScanner, type MarkScanner } from "../terminal/marks.js";
import { Activity } from "./activity.js";
import { AgentWatch } from "./agent-watch.js";
import { Checkpoints } from "./checkpoints.js";
import { CommandHandover } from "./command-handover.js";
import { CommandQueue } from "./command-queue.js";
import { endProcesses } from "./end-processes.js";
import { Journal } from "./journal/journal.js";
import { Keyboard } from "./keyboard.js";
import { Prompter } from "./prompter.js";
import { Pty } from "./pty.js";
import { initialStatus, Recording } from "./recording.js";
import { Screen } from "./screen.js";
import { SizeOwner } from "./size-owner.js";

/** A program that is no longer listed is reported as exited at once, unless it was only hidden from this user. */
const EXIT_MS: number = 2000;

/** A program in a terminal, from its start until its end is recorded. */
export class LiveSession {
  readonly recording: Recording;
  readonly keyboard: Keyboard;
  /** These two are set for an agent. */
  readonly agent: AgentWatch | undefined;
  readonly prompter: Prompter | undefined;
  /** Set for an integrated shell. */
  readonly commands: CommandQueue | undefined;
  readonly sizes: SizeOwner = new SizeOwner((size) => this.resize(size));
  /** Resolves once the journal has its last event. */
  readonly ended: Promise<void>;
  /** Resolves once its files are complete. */
  readonly stored: Promise<void>;
  private readonly id: string;
  private readonly marks: MarkScanner | undefined;
  /** Set until the program's own process exits. */
  private pty: Pty | undefined;
  private stopped: boolean = false;
  /** An attempt to end its processes that is under way. */
  private stopping: Promise<number[]> | undefined;
  private killAt: number = Number.POSITIVE_INFINITY;
  /** The last size that was asked for while the screen was busy with earlier ones. */
  private nextSize: Size | undefined;
  private readonly checkpoints: Checkpoints = new Checkpoints(
    () => this.recording,
    (what, error) => this.report(what, error),
  );

  constructor(
    request: StartRequest,
    folder: string,
    private readonly log: Log,
    onStatus: () => void,
  ) {
    const launch = request.launch as Launch;
    const size = request.size as Size;
    this.id = request.sessionId;
    const journal = Journal.create(folder, {
      limitBytes: Number(request.journalBytes),
      onSegment: () => void this.checkpoints.take(),
      onFailure: (error) => this.checkpoints.noteLoss(error),
    });
    const activity = Activity.create(folder, (error) => this.report("its activity cannot be written", error));
    const reply = (text: string): void => {
      this.commands?.handover.replied();
      this.keyboard.answer(text);
    };
    const answers = { theme: request.theme, reply };
    const screen = new Screen(size, answers, {
      parsed: () => {
        this.keyboard.confirmLine();
        this.agent?.look();
        this.recording.noteParsed();
      },
      congested: (congested) => (congested ? this.pty?.pause() : this.pty?.resume()),
      failed: (error) => this.report("the emulator failed", error),
    });
    this.recording = new Recording(journal, activity, screen, initialStatus(this.id), onStatus);
    this.agent = launch.agent && new AgentWatch(launch.agent, this.recording);
    this.keyboard = new Keyboard(launch, this.recording, (bytes) => this.pty?.write(bytes) ?? 0, this.agent);
    this.prompter = this.agent && new Prompter(this.agent, this.keyboard, this.recording);
    if (launch.markSecret) {
      const { signal } = this.keyboard.closing;
      this.marks = createMarkScanner(launch.markSecret);
      this.commands = new CommandQueue(
        new CommandHandover(launch.inbox, this.keyboard, this.recording, signal),
        signal,
      );
    }
    this.recording.append({ case: "resize", value: size });
    this.ended = this.run(launch, size, request.cause);
    this.stored = this.ended.then(() => {
      journal.close();
      activity.close();
      return this.checkpoints.finish();
    });
  }

  /** Resolves once its files are complete, or have failed once more. */
  lastTry(): Promise<void> {
    this.checkpoints.abandon();
    return this.stored;
  }

  /**
   * Ends all its processes, and resolves with the ids of those that survive. Unless its own program
   * is among them, it has ended by then. A second call can only shorten the grace.
   */
  async stop(graceMs: number): Promise<number[]> {
    this.killAt = Math.min(this.killAt, performance.now() + graceMs);
    if (this.pty && !this.stopped) {
      this.stopped = true;
      this.keyboard.close(refusal(ErrorReason.SESSION_ENDED, `session ${this.id} was stopped`));
      this.recording.append({ case: "state", value: SessionState.STOPPING });
    }
    if (this.pty) {
      this.stopping ??= this.endAll(this.pty).finally(() => {
        this.stopping = undefined;
      });
    }
    const survivors = (await this.stopping) ?? [];
    if (this.pty && !survivors.includes(this.pty.pid)) {
      await Promise.race([this.ended, setTimeout(EXIT_MS, undefined, { ref: false })]);
      if (this.pty) survivors.unshift(this.pty.pid);
    }
    if (!this.pty) await this.ended;
    return survivors;
  }

  private async endAll(pty: Pty): Promise<number[]> {
    const end = (): Promise<number[]> =>
      endProcesses(this.id, pty.pid, () => this.killAt).catch((error: unknown) => {
        this.report("its processes could not be listed", error);
        pty.kill();
        return [];
      });
    const survivors = await end();
    return this.pty?.hangUp() && survivors.length > 0 ? end() : survivors;
  }

  private async run(launch: Launch, size: Size, cause: Cause | undefined): Promise<void> {
    const { recording } = this;
    let status: Exit["status"];
    try {
      status = await new Promise((exit) => {
        this.pty = new Pty(launch, size, { output: (bytes) => this.receive(bytes), exit });
        recording.update({ pid: this.pty.pid });
        recording.append({ case: "state", value: SessionState.RUNNING });
        if (launch.agent) this.startAgent(launch.agent.firstPaste, cause);
      });
    } catch (error) {
      recording.update({ failure: `no terminal could be opened: ${errorMessage(error)}` });
      recording.append({ case: "state", value: SessionState.FAILED });
      return;
    } finally {
      this.pty = undefined;
      this.keyboard.close(refusal(ErrorReason.SESSION_ENDED, `session ${this.id} has ended`));
    }
    const held = this.marks?.flush();
    if (held?.length) recording.output(held);
    this.agent?.close();
    await this.stopping;
    await recording.screen.read(() => recording.noteParsed());
    // They trim the journal to its limit, and an ended session changes no more.
    await recording.checkpointed();
    recording.append({ case: "state", value: SessionState.EXITED });
    recording.append({
      case: "exit",
      value: create(ExitSchema, { status, stopped: this.stopped }),
    });
  }

  private receive(bytes: Buffer): void {
    for (const piece of this.marks?.push(bytes) ?? [bytes]) {
      if (piece instanceof Uint8Array) {
        if (piece.length > 0) this.recording.output(piece);
        this.agent?.output(piece);
      } else {
        this.commands?.handover.report(piece);
      }
    }
  }

  private resize(size: Size): void {
    const { screen } = this.recording;
    if (!screen.takesResize) {
      if (!this.nextSize) void screen.read(() => {}).then(() => this.takeNextSize());
      this.nextSize = size;
      return;
    }
    this.nextSize = undefined;
    const { cols, rows } = this.recording.status;
    if (!this.pty || (size.cols === cols && size.rows === rows)) return;
    this.pty.resize(size);
    this.recording.append({ case: "resize", value: size });
  }

  private takeNextSize(): void {
    const size = this.nextSize;
    this.nextSize = undefined;
    if (size) this.resize(size);
  }

  private startAgent(text: string, cause: Cause | undefined): void {
    this.agent?.start(cause);
    if (!text || !this.prompter) return;
    this.agent?.openWith(this.prompter.submit({ text, cause, first: true })).catch((error: unknown) => {
      if (this.pty && !this.stopped) this.report("the first prompt was not submitted", error);
    });
  }

  private report(what: string, err: unknown): void {
    this.log.error({ sessionId: this.id, err }, what);
  }
}
