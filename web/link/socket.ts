import { Code, ConnectError, createClient, type Transport } from "@connectrpc/connect";
import { DaemonService } from "../../proto/gen/troupe/v1/daemon_pb.js";
import { createTunnelCaller } from "../../proto/tunnel/caller.js";
import { TOKEN_PROTOCOL_PREFIX, TUNNEL_PATH, TUNNEL_PROTOCOL } from "../../proto/tunnel/pipe.js";

/**
 * A page cannot see pings, so it makes a call after one silent period, and gives up after a second.
 * The calls also keep relays from closing the link as idle.
 */
const SILENCE_MS: number = 4000;

export interface SocketListener {
  opened(transport: Transport): void;
  /** Called once, also if the socket never opened, and before its calls fail. */
  closed(): void;
}

/** Opens the tunnel to the daemon. Returns the function that closes it. */
export function openSocket(token: string, listener: SocketListener): () => void {
  const url = `${location.origin.replace(/^http/, "ws")}${TUNNEL_PATH}`;
  const socket = new WebSocket(url, [TUNNEL_PROTOCOL, TOKEN_PROTOCOL_PREFIX + token]);
  const caller = createTunnelCaller((bytes) => socket.send(bytes));
  let silentPeriods = 0;
  let unsent = 0;

  const watchdog = setInterval(() => {
    // A large paste that is still draining delays the answer, and proves the link too.
    if (socket.bufferedAmount > 0 && socket.bufferedAmount < unsent) silentPeriods = 0;
    unsent = socket.bufferedAmount;
    if (++silentPeriods > 2) close();
    else if (silentPeriods === 2 && socket.readyState === WebSocket.OPEN)
      createClient(DaemonService, caller)
        .getDaemon({})
        .catch(() => {});
  }, SILENCE_MS);

  function close(): void {
    if (!socket.onclose) return;
    socket.onopen = socket.onmessage = socket.onclose = null;
    clearInterval(watchdog);
    socket.close();
    listener.closed();
    caller.close(new ConnectError("the connection to the daemon was lost", Code.Unavailable));
  }

  socket.binaryType = "arraybuffer";
  socket.onclose = close;
  socket.onopen = () => listener.opened(caller);
  socket.onmessage = ({ data }) => {
    silentPeriods = 0;
    try {
      caller.receive(new Uint8Array(data));
    } catch (error) {
      reportError(error);
      close();
    }
  };
  return close;
}
