import { setTimeout } from "node:timers/promises";
import { refusal } from "../../proto/errors.js";
import type { Launch } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { type Cause, ClearScope, type Mark, MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";
import { MAX_INPUT_BYTES, MIB } from "../../proto/limits.js";
import { Changes } from "../changes.js";
import { encodeKey, KEY_NAMES } from "../terminal/keys.js";
import { createLineWatch, type LineWatch, type WatchedEnter } from "../terminal/line-watch.js";
import { framePaste } from "../terminal/paste.js";
import { shownAsTyped } from "../terminal/shown-as-typed.js";
import { holdsEnter, Submitters } from "../terminal/submitters.js";
import type { AgentWatch } from "./agent-watch.js";
import { InputOrder } from "./input-order.js";
import { InputQueue, type Write } from "./input-queue.js";
import { viewportLines } from "./read-screen.js";
import type { Recording } from "./recording.js";

const CR: number = 0x0d;
const SPACE: number = 0x20;
const CTRL_Z: number = 0x1a;
/** How long after Enter an agent may take to show the line that it was sent. */
const SHOWN_WITHIN_MS: number = 1000;

/** One input operation: the data, then Enter, then the keys. */
export interface Input {
  readonly data: Uint8Array;
  readonly paste?: boolean;
  readonly enter?: boolean;
  readonly keys?: readonly string[];
  /** Who sent it. */
  readonly cause?: Cause;
}

/** Types an input at once, for an operation that has the terminal to itself. */
export type Type = (input: Pick<Input, "data" | "paste" | "cause">) => Promise<void>;

export interface Queued {
  /** The journal's end when the input was queued. */
  readonly offset: number;
  /** Set if the sender should wait until the program has read it. */
  readonly read: Promise<void> | undefined;
}

/** All that is typed into a session passes here, whichever client sent it, and is never stored. */
export class Keyboard {
  readonly order: InputOrder<Queued> = new InputOrder();
  /** Notified with each client's input as it is queued. */
  readonly typed: Changes<Uint8Array> = new Changes();
  readonly closing: AbortController = new AbortController();
  private readonly queue: InputQueue;
  private readonly lines: LineWatch;
  /** Set for an integrated shell. */
  private readonly submitters: Submitters | undefined;
  /** Who pressed Enter last, and so started any command that `submitters` does not know. */
  private submitter: Cause | undefined;
  private pastedAt: number = Number.NEGATIVE_INFINITY;
  /** A line that an agent was sent, and has yet to show. */
  private unconfirmed: { readonly text: string; readonly until: number } | undefined;

  constructor(
    private readonly launch: Pick<Launch, "agent" | "markSecret">,
    private readonly recording: Recording,
    tryWrite: (bytes: Uint8Array) => number,
    private readonly watch?: AgentWatch,
  ) {
    this.queue = new InputQueue(tryWrite);
    this.submitters = launch.markSecret ? new Submitters() : undefined;
    this.lines = createLineWatch({
      integrated: launch.markSecret !== "",
      agent: launch.agent,
      tracker: watch?.tracker,
    });
  }

  /** Queues an input, unless its number makes it a repeat; or throws and queues none of it. */
  type(input: Input, clientId: string = "", sequence: number = 0): Queued {
    return sequence === 0
      ? this.enqueue(input)
      : this.order.once(clientId, sequence, () => this.enqueue(input));
  }

  /** Queues an operation that decides what to type, of about `bytes`, when its turn comes. Nothing lands inside it. */
  alone<T>(bytes: number, run: (type: Type) => Promise<T>): Promise<T> {
    return this.queue.result(bytes, (write) =>
      run((input) => {
        // It keeps its own gap before Enter, which must go in the tick in which it was decided.
        this.pastedAt = Number.NEGATIVE_INFINITY;
        return this.deliver(input, [], write);
      }),
    );
  }

  /** Uses up a number of a client's sequence, so that a refused input is not taken when it is sent again. */
  skip(clientId: string, sequence: number): void {
    if (clientId && sequence > 0)
      this.order.once(clientId, sequence, () => ({ offset: this.recording.journal.end, read: undefined }));
  }

  /** Writes one printable key that has nothing ahead of it, and only then tells those who follow the typing. */
  private pressAtOnce({ data, paste, enter, keys, cause }: Input): boolean {
    const key = data.length === 1 && (data[0] as number) >= SPACE && !paste && !enter && !keys?.length;
    if (!key || !this.queue.writeIfIdle(data)) return false;
    this.submitter ??= cause;
    this.typed.notify(data);
    this.follow(data);
    return true;
  }

  private follow(bytes: Uint8Array): WatchedEnter[] {
    const { active, alt } = this.recording.screen.emulator.parts.core.buffers;
    const entered = this.lines.input(bytes, { alternate: active === alt });
    this.watch?.typed(bytes, this.submitter);
    this.submitters?.typed(bytes, this.submitter);
    return entered;
  }

  private enqueue(input: Input): Queued {
    const offset = this.recording.journal.end;
    if (this.pressAtOnce(input)) return { offset, read: undefined };
    const keys = input.enter ? ["Enter", ...(input.keys ?? [])] : (input.keys ?? []);
    if (input.data.length > MAX_INPUT_BYTES) {
      const limit = `${MAX_INPUT_BYTES / MIB} MiB`;
      throw refusal(
        ErrorReason.LIMIT_EXCEEDED,
        `one input holds at most ${limit}; this has ${input.data.length} bytes`,
      );
    }
    const encoded = keys.map((name) => encodeKey(name, { applicationCursor: false, agent: false }));
    const unknown = keys[encoded.indexOf(undefined)];
    if (unknown !== undefined) {
      const name = JSON.stringify(unknown.slice(0, 40));
      throw refusal(ErrorReason.INVALID_REQUEST, `there is no key ${name}. A key is ${KEY_NAMES}`);
    }
    this.typed.notify(input.data);
    if (keys.length > 0) this.typed.notify(Buffer.from(encoded.join("")));
    return {
      offset,
      read: this.queue.add(input.data.length + keys.length, (write) => this.deliver(input, keys, write)),
    };
  }

  /** Queues the answer to a query. A program that asks without ever reading stops getting answers. */
  answer(text: string): void {
    if (!this.queue.behind && !this.queue.isClosed)
      void this.queue.add(text.length, (write) => write(Buffer.from(text)));
  }

  /** Records a shell's mark, and the clear that it calls for, if any. */
  mark(mark: Mark): void {
    const entered = mark.cause ?? this.submitters?.mark(mark);
    if (mark.kind === MarkKind.OUTPUT)
      Object.assign(mark, {
        cause: entered ?? this.submitter,
        directory: this.recording.status.currentDirectory,
      });
    this.recording.append({ case: "mark", value: mark });
    const clear = this.lines.mark(mark);
    if (clear !== ClearScope.UNSPECIFIED) this.recording.append({ case: "clear", value: clear });
  }

  /** Makes an agent's line the last command if the screen now shows it. Call it while the emulator is at rest. */
  confirmLine(): void {
    const line = this.unconfirmed;
    if (!line) return;
    const expired = performance.now() > line.until;
    if (!expired && !shownAsTyped(line.text, viewportLines(this.recording.screen.emulator))) return;
    this.unconfirmed = undefined;
    if (expired) return;
    this.recording.setLastCommand(line.text);
    this.watch?.shown(line.text);
  }

  close(reason: Error): void {
    this.queue.close(reason);
    this.closing.abort(reason);
  }

  private async deliver({ data, paste, cause }: Input, keys: readonly string[], write: Write): Promise<void> {
    if (keys.length > 0 || holdsEnter(data) || !this.submitter) this.submitter = cause;
    if (!paste && keys.length === 0) return this.send(data, write);
    const modes = await this.recording.screen.read(({ terminal }) => terminal.modes);
    if (data.length > 0) await this.send(paste ? framePaste(data, modes.bracketedPasteMode) : data, write);
    if (paste) this.pastedAt = performance.now();
    const keyModes = {
      applicationCursor: modes.applicationCursorKeysMode,
      agent: this.launch.agent !== undefined,
    };
    await this.send(Buffer.from(keys.map((name) => encodeKey(name, keyModes)).join("")), write);
  }

  /** Writes bytes, and acts on each line among them just before its Enter. */
  private async send(data: Uint8Array, write: Write): Promise<void> {
    const { agent } = this.launch;
    const { screen } = this.recording;
    const bytes = agent && data.includes(CTRL_Z) ? data.filter((byte) => byte !== CTRL_Z) : data;
    if (agent && bytes[0] === CR) {
      const left = this.pastedAt + agent.enterDelayMs - performance.now();
      if (left > 0) await setTimeout(left);
    }
    let written = 0;
    for (const { at, clear, typed } of this.follow(bytes)) {
      if (typed !== undefined) {
        this.unconfirmed = { text: typed, until: performance.now() + SHOWN_WITHIN_MS };
        if (screen.current) this.confirmLine();
      }
      if (clear === ClearScope.UNSPECIFIED) continue;
      await write(bytes.subarray(written, at));
      written = at;
      if (!this.queue.isClosed) this.recording.append({ case: "clear", value: clear });
    }
    await write(bytes.subarray(written));
  }
}
