import type { Event } from "../../proto/gen/troupe/v1/event_pb.js";
import { DEFAULT_COLS, DEFAULT_ROWS, MIB } from "../../proto/limits.js";
import { DEFLATE } from "../deflate.js";
import { joinInSteps } from "../join-in-steps.js";
import { applyEvent } from "../terminal/apply-event.js";
import { createEmulator, type Emulator, terminalOptions } from "../terminal/emulator.js";
import { writeBacklog } from "../terminal/skim.js";
import { restore } from "../terminal/snapshot.js";
import { inTurns } from "../turns.js";
import type { Tape } from "./tape.js";

/** Output is parsed in batches of this size, since most of a large batch can be skipped. */
const BATCH_BYTES: number = 4 * MIB;
/** Ends a sequence or character whose rest is lost. */
const CANCEL: Uint8Array = Uint8Array.of(0x18);

/** The screen as it was at an offset of a journal. It moves forwards only, and only when asked. */
export class Playhead {
  /** The screen shows every event before this offset. */
  offset: bigint = 0n;
  private batch: Uint8Array[] = [];
  private batchBytes: number = 0;
  private blanked: boolean = false;

  private constructor(
    private readonly tape: Tape,
    readonly emulator: Emulator,
  ) {}

  /** At `offset`, or if that is not retained, at the next one that is. */
  static async at(tape: Tape, offset: bigint): Promise<Playhead> {
    // Most daemons never need it.
    const { Terminal } = (await import("@xterm/headless")).default;
    const playhead = new Playhead(
      tape,
      createEmulator(new Terminal(terminalOptions(DEFAULT_COLS, DEFAULT_ROWS))),
    );
    // The first event gives the size.
    await playhead.moveTo(offset || 1n);
    return playhead;
  }

  /** Resets the screen, and from now on shows nothing of what came before. */
  blank(): void {
    this.emulator.write(Buffer.from("\x18\x1bc\x1b]2;\x07"));
    this.blanked = true;
  }

  async moveTo(offset: bigint): Promise<void> {
    if (!this.blanked) await this.jump(offset);
    for await (const event of this.tape.events(this.offset, offset)) {
      if (event.kind.case === "output") {
        this.batch.push(event.kind.value);
        this.batchBytes += event.kind.value.length;
        if (this.batchBytes >= BATCH_BYTES) await this.parse();
      } else {
        await this.parse();
        await this.apply(event);
      }
      this.offset = event.nextOffset;
    }
    await this.parse();
  }

  /** Goes to the last checkpoint on the way to `offset`, if there is one. */
  private async jump(offset: bigint): Promise<void> {
    const screen = await this.tape.checkpoint(this.offset, offset);
    if (!screen) return;
    await inTurns(restore(this.emulator, screen.state, screen.history, DEFLATE));
    this.offset = screen.offset;
  }

  private async apply({ kind, nextOffset }: Event): Promise<void> {
    const { emulator } = this;
    if (kind.case !== "gap") return inTurns(applyEvent(emulator, kind, Number(nextOffset)));
    await this.jump(nextOffset);
    if (this.offset < nextOffset) emulator.write(CANCEL);
  }

  private async parse(): Promise<void> {
    const bytes = await inTurns(joinInSteps(this.batch));
    this.batch = [];
    this.batchBytes = 0;
    await inTurns(writeBacklog(this.emulator, bytes));
  }
}
