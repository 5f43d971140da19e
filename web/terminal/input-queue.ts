import type { MessageInitShape } from "@bufbuild/protobuf";
import type { AttachInputSchema, InputRefusal } from "../../proto/gen/troupe/v1/attach_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { MAX_INPUT_BYTES } from "../../proto/limits.js";
import { randomId } from "../platform.js";

export type Input = MessageInitShape<typeof AttachInputSchema> & { data: Uint8Array };

/** Covers a restart of the daemon. Keys older than this would run when nobody expects them. */
const STALE_MS: number = 10_000;
/** Input past either bound is refused, and the tab says so. */
const MAX_UNSETTLED_BYTES: number = 2 * MAX_INPUT_BYTES;
const MAX_UNSETTLED_INPUTS: number = 10_000;

export interface InputListener {
  pasteEnded(attemptId: string, delivered: boolean): void;
  keysLost(): void;
}

interface Unsettled {
  readonly input: Input & { sequence: bigint };
  readonly time: number;
}

/** A tab's keys and pastes for one session, on one sequence that lasts across reconnects. */
export class InputQueue {
  clientId: string = randomId();
  private sequence: bigint = 0n;
  private readonly unsettled: Unsettled[] = [];
  private bytes: number = 0;
  private send: ((input: Input) => void) | undefined;

  constructor(private readonly listener: InputListener) {}

  get settled(): boolean {
    return this.unsettled.length === 0;
  }

  push(data: Input): void {
    // A mouse or focus report means nothing later.
    if (data.report && !this.send) return;
    if (
      this.bytes + data.data.length > MAX_UNSETTLED_BYTES ||
      this.unsettled.length >= MAX_UNSETTLED_INPUTS
    ) {
      this.reportLoss(data);
      return;
    }
    const input = { ...data, sequence: ++this.sequence };
    this.send?.(input);
    // The wall clock, which goes on while the machine sleeps.
    this.unsettled.push({ input, time: Date.now() });
    this.bytes += input.data.length;
  }

  /** Sends what is unsettled, and from now on each input at once. The daemon drops repeats. */
  connect(send: (input: Input) => void): void {
    this.send = send;
    for (const { input } of this.unsettled) send(input);
  }

  disconnect(): void {
    this.send = undefined;
  }

  settle(sequence: bigint): void {
    while (this.unsettled[0] && this.unsettled[0].input.sequence <= sequence) {
      const { input } = this.unsettled.shift() as Unsettled;
      this.bytes -= input.data.length;
      if (input.attemptId) this.listener.pasteEnded(input.attemptId, true);
    }
  }

  refused({ sequence, reason }: InputRefusal): void {
    const index = this.unsettled.findIndex(({ input }) => input.sequence === sequence);
    if (index < 0) return;
    const [{ input }] = this.unsettled.splice(index, 1) as [Unsettled];
    this.bytes -= input.data.length;
    if (input.attemptId || reason !== ErrorReason.SESSION_ENDED) this.reportLoss(input);
  }

  /** Drops everything if any of it is stale, since the end of a command line is not safe without its start. */
  dropIfStale(): void {
    if (!this.unsettled[0] || Date.now() - this.unsettled[0].time < STALE_MS) return;
    if (this.unsettled.some(({ input }) => !input.report && !input.attemptId)) this.listener.keysLost();
    this.drop();
  }

  /** Drops what is unsettled. That leaves a gap in the sequence, so a new one begins. */
  drop(): void {
    const dropped = this.unsettled.splice(0);
    this.clientId = randomId();
    this.sequence = 0n;
    this.bytes = 0;
    for (const { input } of dropped) if (input.attemptId) this.listener.pasteEnded(input.attemptId, false);
  }

  private reportLoss({ attemptId, report }: Input): void {
    if (attemptId) this.listener.pasteEnded(attemptId, false);
    else if (!report) this.listener.keysLost();
  }
}
