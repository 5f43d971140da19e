import type { MessageInitShape } from "@bufbuild/protobuf";
import headless from "@xterm/headless";
import {
  type AttachRequestSchema,
  type AttachResponse,
  type AttachStartSchema,
  SnapshotFormat,
  type TroupeClient,
} from "../../clients/sdk/index.js";
import { createEmulator, terminalOptions } from "../../daemon/terminal/emulator.js";
import { createReplica } from "../../daemon/terminal/replica.js";
import { Channel } from "../../proto/channel.js";

type Request = MessageInitShape<typeof AttachRequestSchema>;
type Start = Exclude<MessageInitShape<typeof AttachStartSchema>, { $typeName: string }>;

/** Follows a session over Attach as the page does, in a headless terminal. */
export class TestViewer {
  readonly emulator = createEmulator(new headless.Terminal(terminalOptions(80, 24)));
  readonly replica = createReplica(this.emulator);
  readonly responses: AttachResponse[] = [];
  /** Resolves when the stream ends, with its error if it broke. */
  readonly done: Promise<unknown>;
  private readonly requests = new Channel<Request>();
  private readonly abort = new AbortController();
  private withheld: bigint | undefined;

  constructor(client: TroupeClient, start: Start) {
    this.send({ case: "start", value: { format: SnapshotFormat.STATE, acknowledges: true, ...start } });
    this.done = this.read(client).catch((error) => error);
  }

  send(kind: Request["kind"]) {
    this.requests.push({ kind } as Request);
  }

  type(text: string, sequence = 0) {
    this.send({ case: "input", value: { data: Buffer.from(text), sequence: BigInt(sequence) } });
  }

  /** Stops returning receipts, as a viewer that cannot keep up. */
  stall() {
    this.withheld = 0n;
  }

  recover() {
    this.send({ case: "ack", value: this.withheld! });
    this.withheld = undefined;
  }

  /** History and viewport, without the empty rows at the bottom. */
  lines() {
    const buffer = this.emulator.terminal.buffer.active;
    const lines = Array.from({ length: buffer.length }, (_, row) =>
      buffer.getLine(row)!.translateToString(true).trimEnd(),
    );
    return lines.slice(0, lines.findLastIndex(Boolean) + 1);
  }

  close() {
    this.requests.end();
    this.abort.abort();
    return this.done;
  }

  private async read(client: TroupeClient) {
    for await (const response of client.sessions.attach(this.requests, { signal: this.abort.signal })) {
      const { kind, receipt, replay } = response;
      this.responses.push(response);
      if (kind.case === "snapshot") this.replica.snapshot(kind.value);
      if (kind.case === "event") this.replica.event(kind.value, replay);
      if (kind.case === "history" && this.replica.history(kind.value)) this.replica.applyHistory();
      if (receipt && this.withheld !== undefined) this.withheld = receipt;
      else if (receipt) this.send({ case: "ack", value: receipt });
    }
  }
}
