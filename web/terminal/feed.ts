import type { MessageInitShape } from "@bufbuild/protobuf";
import { Code, ConnectError, type Transport } from "@connectrpc/connect";
import type { AnyEmulator } from "../../daemon/terminal/emulator.js";
import { createReplica, type Replica } from "../../daemon/terminal/replica.js";
import { Channel } from "../../proto/channel.js";
import type { Express } from "../../proto/express.js";
import {
  type AttachRequestSchema,
  type AttachResponse,
  SnapshotFormat,
  type ViewportSchema,
} from "../../proto/gen/troupe/v1/attach_pb.js";
import type { Event } from "../../proto/gen/troupe/v1/event_pb.js";
import { SessionService } from "../../proto/gen/troupe/v1/session_service_pb.js";
import type { Connection } from "../link/connection.js";
import { type Peek, takePeek } from "../link/peek.js";
import type { InputQueue } from "./input-queue.js";

type Request = MessageInitShape<typeof AttachRequestSchema>;
export type Viewport = MessageInitShape<typeof ViewportSchema>;

/** The tab, as its feed sees it. */
export interface FeedOwner {
  viewport(): Viewport;
  /** Whether output should stop: the tab is out of sight, or held back. */
  isPaused(): boolean;
  /** Asks to replay history. If the answer is no, the tab is now held back. */
  mayReplay(): boolean;
  /** How many more rows fit before those that the user has scrolled to leave the scrollback. */
  spareRows(): number;
  opened(): void;
  broke(): void;
  /** The daemon will not show this session, and asking again would not help. */
  refused(error: unknown): void;
}

export interface FeedOptions {
  readonly connection: Connection;
  readonly tabId: string;
  readonly sessionId: string;
  readonly emulator: AnyEmulator;
  readonly input: InputQueue;
  readonly owner: FeedOwner;
}

/** Draws one session on one emulator and carries its input, across reconnects, until closed. */
export class Feed {
  private readonly replica: Replica;
  private readonly closing: AbortController = new AbortController();
  private requests: Channel<Request> | undefined;
  /** Whether a call is open or being retried. After an ended session's last event none is. */
  private running: boolean = false;
  private paused: boolean;
  private drawn: boolean = false;
  /** Something was left undrawn to spare what the user holds. Nothing more is drawn until a resume. */
  private behind: boolean = false;
  /** What was left undrawn has been asked for again, perhaps of a call that the host had just ended. */
  private owed: boolean = false;

  constructor(private readonly options: FeedOptions) {
    this.replica = createReplica(options.emulator);
    this.paused = options.owner.isPaused();
    void takePeek(options.sessionId)?.then((screen) => this.drawPeek(screen));
    void this.run();
  }

  /** Whether the emulator's modes are the program's, as far as the page can know. */
  get current(): boolean {
    return this.drawn && !this.paused && !this.behind && this.requests !== undefined;
  }

  /** Pauses or resumes, as the owner now wants. Not to be called while the emulator is parsing. */
  adjust(): void {
    const paused = this.options.owner.isPaused();
    if (this.closing.signal.aborted || (paused === this.paused && (paused || !this.behind))) return;
    this.paused = paused;
    if (paused) {
      this.requests?.push({ kind: { case: "pause", value: {} } });
      return;
    }
    this.owed ||= this.behind;
    this.behind = false;
    this.requests?.push({ kind: { case: "resume", value: { since: this.since() } } });
    if (!this.running && this.owed) void this.run();
  }

  reportViewport(viewport: Viewport): void {
    this.requests?.push({ kind: { case: "viewport", value: viewport } });
  }

  close(): void {
    this.closing.abort();
    this.options.input.disconnect();
  }

  private drawPeek(screen: Awaited<Peek>): void {
    if (!screen || this.drawn || this.closing.signal.aborted) return;
    this.replica.snapshot(screen);
    this.drawn = true;
  }

  private since(): bigint | undefined {
    return this.replica.whole ? this.replica.offset : undefined;
  }

  private async run(): Promise<void> {
    const { connection, owner, input } = this.options;
    this.running = true;
    try {
      await connection.persist(
        this.closing.signal,
        (transport, signal) => this.attach(transport, signal),
        (error) => {
          const { code } = ConnectError.from(error);
          if (code !== Code.Unavailable && code !== Code.Canceled) throw error;
          owner.broke();
        },
      );
    } catch (error) {
      this.owed = false;
      owner.refused(error);
    }
    this.running = false;
    if (this.closing.signal.aborted) return;
    input.drop();
    if (this.owed && !this.paused) void this.run();
  }

  private async attach(transport: Transport, signal: AbortSignal): Promise<void> {
    const { input, owner, sessionId, tabId } = this.options;
    const requests = new Channel<Request>();
    input.dropIfStale();
    this.owed = false;
    const start = {
      sessionId,
      tabId,
      clientId: input.clientId,
      format: SnapshotFormat.STATE,
      acknowledges: true,
      viewport: owner.viewport(),
      since: this.since(),
      paused: this.paused,
    };
    requests.push({ kind: { case: "start", value: start } });
    this.requests = requests;
    let opened = false;
    try {
      // Through the transport itself, whose stream can hand an echo over in the tick in which it comes.
      const call = await transport.stream(
        SessionService.method.attach,
        signal,
        undefined,
        undefined,
        requests,
      );
      const responses: Express<AttachResponse> = call.message;
      responses.express?.((response) => {
        if (opened) this.receive(response, requests);
        return opened;
      });
      for await (const response of responses) {
        if (signal.aborted) return;
        this.receive(response, requests);
        if (opened) continue;
        opened = true;
        input.connect((value) => requests.push({ kind: { case: "input", value } }));
        owner.opened();
      }
    } finally {
      this.requests = undefined;
      requests.end();
      if (!this.closing.signal.aborted) input.disconnect();
    }
  }

  private receive(
    { kind, replay, receipt, inputSequence }: AttachResponse,
    requests: Channel<Request>,
  ): void {
    const { replica } = this;
    if (kind.case === "refusal") {
      this.options.input.refused(kind.value);
    } else if (this.behind) {
      // These left the host before it heard of the pause.
    } else if (kind.case === "event") {
      this.draw(kind.value, replay);
    } else if (kind.case === "snapshot") {
      if (!this.drawn || this.mayReplay()) replica.snapshot(kind.value);
      this.drawn = true;
    } else if (kind.case === "history") {
      if (replica.history(kind.value) && !replica.whole && this.mayReplay()) replica.applyHistory();
      else if (kind.value.last && replica.historyLost) requests.push({ kind: { case: "resume", value: {} } });
    }
    this.options.input.settle(inputSequence);
    if (!receipt) return;
    const acknowledge = (): void => requests.push({ kind: { case: "ack", value: receipt } });
    // Under a flood the host sends one screen for each receipt, and the display shows one for each frame.
    if (kind.case === "snapshot" && !kind.value.historyFollows) requestAnimationFrame(acknowledge);
    else acknowledge();
  }

  private draw(event: Event, replay: boolean): void {
    const { kind } = event;
    const moves = kind.case === "output" || kind.case === "resize" || kind.case === "clear";
    // Each byte could be a line feed.
    const crowds = kind.case === "output" && kind.value.length > this.options.owner.spareRows();
    if (((moves && replay) || crowds) && !this.mayReplay()) return;
    // A resume repeats the events that were on their way, and may cut them elsewhere.
    const { offset } = this.replica;
    if (kind.case === "output" && event.offset < offset && offset < event.nextOffset) {
      kind.value = kind.value.subarray(Number(offset - event.offset));
      event.offset = offset;
    }
    this.replica.event(event, replay);
  }

  private mayReplay(): boolean {
    this.behind = !this.options.owner.mayReplay();
    return !this.behind;
  }
}
