import type { Duplex } from "node:stream";
import type { ConnectError } from "@connectrpc/connect";
import type { WebSocket } from "ws";
import { errorMessage } from "../errors.js";
import type { SendBytes, TunnelEnd } from "./pipe.js";
import { takeShortcut } from "./shortcut.js";

const CLOSE_PROTOCOL_ERROR: number = 1002;
/** A close frame holds 123 bytes of reason. */
const MAX_REASON_CHARS: number = 100;

/**
 * Runs one end of a tunnel on an open WebSocket. Its calls fail with `broken` once the socket closes.
 * With the connection that the socket runs on, small messages take a shortcut.
 */
export function runTunnel<End extends TunnelEnd>(
  socket: WebSocket,
  create: (send: SendBytes) => End,
  broken: ConnectError,
  wire?: Duplex,
): End {
  const end = create(wire ? takeShortcut(socket, wire, receive) : (bytes) => socket.send(bytes));
  function receive(data: Buffer, binary: boolean = true): void {
    try {
      if (!binary) throw new Error("it is text");
      end.receive(data);
    } catch (error) {
      end.close(broken);
      const reason = `malformed frame: ${errorMessage(error)}`.replace(/[^ -~]/g, "?");
      socket.close(CLOSE_PROTOCOL_ERROR, reason.slice(0, MAX_REASON_CHARS));
    }
  }
  socket.on("message", receive);
  // ws closes the socket itself after an error.
  socket.on("error", () => end.close(broken));
  socket.on("close", () => end.close(broken));
  return end;
}
