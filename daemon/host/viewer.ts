import { errorMessage, errorReason, refusal } from "../../proto/errors.js";
import type { Express, Take } from "../../proto/express.js";
import type { AttachRequest as Relayed } from "../../proto/gen/troupe/host/v1/host_pb.js";
import {
  type AttachInput,
  type AttachRequest,
  type AttachStart,
  type InputRefusal,
  SnapshotFormat,
} from "../../proto/gen/troupe/v1/attach_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Cause } from "../../proto/gen/troupe/v1/event_pb.js";
import { KIB } from "../../proto/limits.js";
import { Changes } from "../changes.js";
import { giveWay } from "../turns.js";
import { Feed, type Frame } from "./feed.js";
import type { LiveSession } from "./live-session.js";
import type { Recording } from "./recording.js";

/** How much a viewer may have in flight: about 60 ms of a 20 Mbit/s link, and so the most that delays an echo. */
const WINDOW_BYTES: number = 160 * KIB;
/** A receipt is asked for this often, so that echoes cause no traffic in return. */
const RECEIPT_BYTES: number = WINDOW_BYTES / 4;
const FRAME_BYTES: number = 64;
/** Input is confirmed with its echo. If none comes in this time, it is confirmed by itself. */
const CONFIRM_MS: number = 50;
/** Refusals past this many are not reported one by one. */
const MAX_REFUSALS: number = 256;

/** One Attach call: paces a feed by the viewer's receipts, and takes its input and size. */
export class Viewer {
  private readonly feed: Feed;
  private readonly changed: Changes = new Changes();
  private readonly refusals: Frame[] = [];
  /** Set while `frames` waits with nothing to yield. */
  private offer: Take<Frame> | undefined;
  /** A frame that was offered and not taken. It goes next. */
  private held: Frame | undefined;
  private paused: boolean;
  private failure: unknown;
  /** Running totals of the frames' sizes. */
  private sent: number = 0;
  private asked: number = 0;
  private acknowledged: number = 0;
  /** Where the last snapshot ends in that total. No more is sent until the viewer has drawn it. */
  private snapshotEnd: number = 0;
  private settled: number;
  /** Below any number at first, so that even a paused viewer is told where its sequence stands. */
  private confirmed: number = -1;
  private overdue: boolean = true;
  private readonly confirming: NodeJS.Timeout = setTimeout(() => {
    this.overdue = true;
    this.changed.notify();
  }, CONFIRM_MS);

  constructor(
    private readonly start: AttachStart,
    private readonly cause: Cause | undefined,
    recording: Recording,
    private readonly live: LiveSession | undefined,
    private readonly signal: AbortSignal,
  ) {
    this.feed = new Feed(recording, start.format !== SnapshotFormat.STATE, () => this.changed.notify());
    this.paused = start.paused;
    this.settled = live?.keyboard.order.last(start.clientId) ?? 0;
    if (start.viewport) live?.sizes.report(this, start.viewport);
    this.feed.restart(start.since);
    recording.grown.listen(() => this.grown(), signal);
    signal.addEventListener("abort", () => {
      clearTimeout(this.confirming);
      live?.sizes.leave(this);
      this.fail(signal.reason);
    });
  }

  /** Acts on the viewer's requests until they end. A failure ends the frames. */
  async listen(requests: AsyncIterator<Relayed>, source: Express<Relayed>): Promise<void> {
    source.express?.((relayed) => this.take(relayed));
    try {
      for (let next = await requests.next(); !next.done; next = await requests.next()) {
        this.take(next.value);
      }
    } catch (error) {
      this.fail(error);
    }
  }

  async *frames(offer: Take<Frame>): AsyncGenerator<Frame> {
    while (this.failure === undefined) {
      const { held } = this;
      this.held = undefined;
      if (held) yield held;
      const open = !this.paused && this.hasRoom();
      const next = this.refusals.shift() ?? (open ? this.feed.next() : undefined);
      if (next) {
        const frame = next instanceof Promise ? await next : next;
        if (frame) yield this.stamp(frame);
      } else if (!this.paused && this.feed.finished) {
        return;
      } else if (this.overdue && this.settled > this.confirmed) {
        yield this.stamp({});
      } else {
        this.offer = offer;
        await this.changed.next(undefined, open ? this.feed.retryMs : undefined);
        this.offer = undefined;
      }
    }
    throw this.failure;
  }

  private take({ request, refusal }: Relayed): true {
    if (refusal) this.refuse(refusal);
    else this.handle(request?.kind);
    if (request?.kind.case !== "input" || this.refusals.length > 0) this.changed.notify();
    return true;
  }

  /** A new event goes out in this tick if nothing is ahead of it. */
  private grown(): void {
    if (this.paused) return;
    const frame = this.offer && this.hasRoom() ? this.feed.nextEcho() : undefined;
    if (frame && this.offer?.(this.stamp(frame))) return;
    this.held ??= frame;
    this.offer = undefined;
    this.changed.notify();
  }

  private fail(error: unknown): void {
    this.failure ??= error;
    this.changed.notify();
  }

  private handle(request: AttachRequest["kind"] | undefined): void {
    switch (request?.case) {
      case "input":
        this.type(request.value);
        break;
      case "ack":
        this.acknowledged = Math.max(this.acknowledged, Math.min(Number(request.value), this.sent));
        break;
      case "viewport":
        if (!this.signal.aborted) this.live?.sizes.report(this, request.value);
        break;
      case "pause":
        this.paused = true;
        break;
      case "resume":
        this.paused = false;
        this.feed.restart(request.value.since);
        break;
      default:
        throw refusal(
          ErrorReason.INVALID_REQUEST,
          "only the first message of Attach is a start, and none is empty",
        );
    }
  }

  private type(input: AttachInput): void {
    const sequence = Number(input.sequence);
    try {
      const { live } = this;
      if (!live) throw refusal(ErrorReason.SESSION_ENDED, `session ${this.start.sessionId} has ended`);
      if (!input.report) live.sizes.claim(this);
      live.keyboard.type(
        { data: input.data, paste: input.paste, cause: this.cause },
        this.start.clientId,
        sequence,
      );
      this.settle(sequence);
      // Under a flood of its own, the echo lies behind that work.
      if (!input.report && !live.recording.screen.meter.flooding) giveWay();
    } catch (error) {
      this.refuse({ sequence: input.sequence, reason: errorReason(error), message: errorMessage(error) });
    }
  }

  private refuse(value: Omit<InputRefusal, "$typeName">): void {
    const sequence = Number(value.sequence);
    const repeat = sequence > 0 && sequence <= this.settled;
    if (!repeat && this.refusals.length < MAX_REFUSALS)
      this.refusals.push({ kind: { case: "refusal", value } });
    this.live?.keyboard.skip(this.start.clientId, sequence);
    this.settle(sequence);
  }

  private settle(sequence: number): void {
    if (this.settled === this.confirmed) {
      this.overdue = false;
      this.confirming.refresh();
    }
    this.settled = Math.max(this.settled, sequence);
  }

  private hasRoom(): boolean {
    if (!this.start.acknowledges) return true;
    return this.acknowledged >= this.snapshotEnd && this.sent - this.acknowledged < WINDOW_BYTES;
  }

  private stamp(frame: Frame): Frame {
    const { kind } = frame;
    this.sent += FRAME_BYTES + payloadBytes(frame);
    // History need not wait for the screen to be drawn, but the next skip ahead must.
    const skip = kind?.case === "snapshot" && !kind.value.historyFollows;
    if (skip) this.snapshotEnd = this.sent;
    if (this.start.acknowledges && (skip || this.sent - this.asked >= RECEIPT_BYTES)) {
      this.asked = this.sent;
      frame.receipt = BigInt(this.sent);
    }
    if (this.refusals.length === 0) this.confirmed = this.settled;
    frame.inputSequence = BigInt(Math.max(this.confirmed, 0));
    return frame;
  }
}

function payloadBytes({ kind }: Frame): number {
  if (kind?.case === "snapshot" || kind?.case === "history") return kind.value.data?.length ?? 0;
  return kind?.case === "event" && kind.value.kind?.case === "output" ? kind.value.kind.value.length : 0;
}
