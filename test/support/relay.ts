import { once } from "node:events";
import { createServer, type IncomingMessage, request } from "node:http";
import type { AddressInfo } from "node:net";
import { type DescMessage, fromBinary, toBinary } from "@bufbuild/protobuf";
import { WebSocket, WebSocketServer } from "ws";
import { FrameSchema } from "../../proto/gen/troupe/tunnel/v1/tunnel_pb.js";
import {
  type AttachRequest,
  AttachRequestSchema,
  type AttachResponse,
  AttachResponseSchema,
} from "../../proto/gen/troupe/v1/attach_pb.js";
import { decodeShort, SHORTHANDS } from "../../proto/tunnel/shorthand.js";
import type { Troupe } from "./troupe.js";

/** Stands between pages and a daemon, as a proxy would, and lets a test watch, stall or cut the link. */
export class Relay {
  /** Everything that pages have sent: request lines, headers, bodies and WebSocket messages. */
  readonly sent: Buffer[] = [];
  /** The method of each call that was opened. */
  readonly calls: string[] = [];
  readonly attachRequests: AttachRequest["kind"][] = [];
  readonly attachResponses: AttachResponse["kind"][] = [];
  private readonly sockets = new Set<WebSocket>();
  private readonly server = createServer((incoming, outgoing) => {
    const options = { method: incoming.method, headers: this.headersFor(incoming) };
    const upstream = request(this.troupe.origin + incoming.url, options, (response) =>
      response.pipe(outgoing.writeHead(response.statusCode!, response.headers)),
    );
    incoming.on("data", (chunk) => this.sent.push(chunk));
    incoming.pipe(upstream).on("error", () => outgoing.destroy());
  });
  private isCut = false;
  private stallAt: ((response?: AttachResponse) => boolean) | undefined;
  private stalled: (() => void)[] | undefined;

  constructor(private readonly troupe: Troupe) {
    const verifyClient = () => !this.isCut;
    new WebSocketServer({ server: this.server, verifyClient }).on("connection", (page, incoming) =>
      this.join(page, incoming),
    );
  }

  async start() {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    return this;
  }

  /** The same link, by way of the relay. */
  link(url: string, hostname = "127.0.0.1") {
    return `http://${hostname}:${(this.server.address() as AddressInfo).port}/${new URL(url).hash}`;
  }

  /** Drops every WebSocket, and refuses new ones until `mend`. */
  cut() {
    this.isCut = true;
    for (const socket of this.sockets) socket.terminate();
  }

  /** Holds back what the daemon sends, from the first message that `at` accepts until `mend`. */
  stall(at: (response?: AttachResponse) => boolean = () => true) {
    this.stallAt = at;
  }

  get isStalled() {
    return this.stalled !== undefined;
  }

  mend() {
    const held = this.stalled ?? [];
    this.isCut = false;
    this.stallAt = this.stalled = undefined;
    for (const send of held) send();
  }

  close() {
    this.cut();
    this.server.closeAllConnections();
    this.server.close();
  }

  private headersFor({ url, headers }: IncomingMessage) {
    this.sent.push(Buffer.from(JSON.stringify([url, headers])));
    const { origin } = this.troupe;
    return { ...headers, host: new URL(origin).host, ...(headers.origin && { origin }) };
  }

  private join(page: WebSocket, incoming: IncomingMessage) {
    const { origin, "sec-websocket-protocol": protocols } = this.headersFor(incoming) as Record<
      string,
      string
    >;
    const daemon = new WebSocket(this.troupe.origin + incoming.url, protocols!.split(/, */), { origin });
    const opened = once(daemon, "open").then(
      () => true,
      () => false,
    );
    const attaches = new Set<number>();
    page.on("message", async (bytes: Buffer) => {
      const { call, method, message } = frameOf(bytes, AttachRequestSchema);
      this.sent.push(bytes);
      if (method) this.calls.push(method);
      if (method.endsWith("/Attach")) attaches.add(call);
      if (message && attaches.has(call))
        this.attachRequests.push(fromBinary(AttachRequestSchema, message).kind);
      if (await opened) daemon.send(bytes);
    });
    daemon.on("message", (bytes: Buffer) => {
      const { call, message } = frameOf(bytes, AttachResponseSchema);
      const response = message && attaches.has(call) ? fromBinary(AttachResponseSchema, message) : undefined;
      if (response) this.attachResponses.push(response.kind);
      if (this.stallAt?.(response)) this.stalled ??= [];
      if (this.stalled) this.stalled.push(() => page.send(bytes));
      else page.send(bytes);
    });
    for (const socket of [page, daemon]) {
      this.sockets.add(socket);
      socket.on("error", () => {});
      socket.on("close", () => {
        this.sockets.delete(socket);
        page.terminate();
        daemon.terminate();
      });
    }
  }
}

/** A frame as protobuf has it, also if it was sent in its short form. */
function frameOf(bytes: Buffer, schema: DescMessage) {
  const short = decodeShort(bytes);
  if (!short) return fromBinary(FrameSchema, bytes);
  return {
    call: short.call,
    method: "",
    message: toBinary(schema, SHORTHANDS[schema.typeName]!.expand(short) as never),
  };
}
