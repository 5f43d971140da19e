import { randomUUID } from "node:crypto";
import type { MessageInitShape } from "@bufbuild/protobuf";
import { Channel } from "../../../proto/channel.js";
import {
  type AttachRequestSchema,
  type AttachResponse,
  SnapshotFormat,
  type ViewportSchema,
} from "../../../proto/gen/troupe/v1/attach_pb.js";
import { MAX_COLS, MAX_INPUT_BYTES, MAX_ROWS, MIN_COLS } from "../../../proto/limits.js";
import type { TroupeClient } from "../../sdk/client.js";
import { Backoff } from "../../sdk/retry.js";
import type { Typed } from "./keyboard.js";
import { windowSize } from "./terminal.js";

type Request = MessageInitShape<typeof AttachRequestSchema>;

/** Room for the largest paste, and as much again. Input past it is refused. */
const MAX_UNSETTLED_BYTES: number = 2 * MAX_INPUT_BYTES;

export interface LinkSink {
  /** Resolves once the response has been drawn. */
  receive(response: AttachResponse): Promise<void>;
  outage(): void;
}

/** One viewer's Attach call, made anew whenever it breaks. Input is kept until the host has settled it. */
export class Link {
  private readonly clientId: string = randomUUID();
  private readonly unsettled: (Typed & { sequence: bigint })[] = [];
  private unsettledBytes: number = 0;
  private sequence: bigint = 0n;
  private requests: Channel<Request> | undefined;
  private onSettled: (() => void) | undefined;

  constructor(
    private readonly client: TroupeClient,
    private readonly sessionId: string,
  ) {}

  /** Resolves after the session's last event. */
  async run(sink: LinkSink, signal: AbortSignal): Promise<void> {
    const backoff = new Backoff({ signal, patienceMs: Infinity, onOutage: () => sink.outage() });
    // Coming back after an outage is no reason to take the size from another viewer.
    for (let focus = true; ; focus = false) {
      const requests = this.open(focus);
      try {
        for await (const response of this.client.sessions.attach(requests, { signal })) {
          signal.throwIfAborted();
          backoff.reset();
          this.settle(response.inputSequence);
          await sink.receive(response);
          if (response.receipt) requests.push({ kind: { case: "ack", value: response.receipt } });
        }
        return;
      } catch (error) {
        await backoff.after(error);
      } finally {
        requests.end();
      }
    }
  }

  /** Returns false, and keeps nothing, if too much input is waiting already. */
  type(typed: Typed): boolean {
    if (this.unsettledBytes + typed.data.length > MAX_UNSETTLED_BYTES) return false;
    const input = { ...typed, sequence: ++this.sequence };
    this.unsettled.push(input);
    this.unsettledBytes += input.data.length;
    this.requests?.push({ kind: { case: "input", value: input } });
    return true;
  }

  /** Resolves once all input so far is settled. */
  async settled(): Promise<void> {
    if (this.unsettled.length === 0) return;
    await new Promise<void>((resolve) => {
      this.onSettled = resolve;
    });
  }

  /** Gives the session the window's size. */
  claimSize(): void {
    const value = viewport(true);
    if (value) this.requests?.push({ kind: { case: "viewport", value } });
  }

  repaint(): void {
    this.requests?.push({ kind: { case: "resume", value: {} } });
  }

  private open(focus: boolean): Channel<Request> {
    const { sessionId, clientId } = this;
    const start = {
      sessionId,
      clientId,
      format: SnapshotFormat.ANSI,
      acknowledges: true,
      viewport: viewport(focus),
    };
    this.requests = new Channel();
    this.requests.push({ kind: { case: "start", value: start } });
    for (const value of this.unsettled) this.requests.push({ kind: { case: "input", value } });
    return this.requests;
  }

  private settle(sequence: bigint): void {
    while (this.unsettled[0] && this.unsettled[0].sequence <= sequence) {
      this.unsettledBytes -= this.unsettled[0].data.length;
      this.unsettled.shift();
    }
    if (this.unsettled.length === 0) this.onSettled?.();
  }
}

/** Undefined for a terminal that does not know its size. */
function viewport(focus: boolean): MessageInitShape<typeof ViewportSchema> | undefined {
  const { cols, rows } = windowSize();
  if (!cols || !rows) return undefined;
  const size = { cols: Math.min(Math.max(cols, MIN_COLS), MAX_COLS), rows: Math.min(rows, MAX_ROWS) };
  return { size, visible: true, focus };
}
