import type { IncomingHttpHeaders } from "node:http";
import { refusal } from "../../proto/errors.js";
import { AccessService } from "../../proto/gen/troupe/v1/access_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { methodPath } from "../../proto/messages.js";
import { TOKEN_PROTOCOL_PREFIX } from "../../proto/tunnel/pipe.js";
import { type Caller, OWNER } from "../access/caller.js";
import type { Credentials } from "../access/credentials.js";
import { checkOrigins } from "../access/origins.js";

const CLIENT_HEADER: string = "troupe-client";
const REDEEM_PATH: string = `/${methodPath(AccessService.method.redeemLink)}`;

/** Decides who gets in on one listener. Both methods throw a refusal, before any of the body is read. */
export interface Gate {
  /** For every request, the page's files too. */
  screen(headers: IncomingHttpHeaders): void;
  /** For calls and tunnels. */
  admit(headers: IncomingHttpHeaders, path: string): Caller;
}

/** Only the user can reach the Unix socket, so a caller with no token is the owner. */
export function socketGate(credentials: Credentials): Gate {
  return {
    // Some gRPC clients send the socket's path as the authority, which is no part of a URL.
    screen: (headers) =>
      Object.assign(headers, { host: "localhost" }, ":authority" in headers && { ":authority": "localhost" }),
    admit: (headers, path) =>
      headers.authorization ? identify(credentials, headers, path) : { ...OWNER, client: clientOf(headers) },
  };
}

export function tcpGate(credentials: Credentials, publicHosts: readonly string[]): Gate {
  return {
    screen: (headers) =>
      checkOrigins((headers[":authority"] as string) ?? headers.host, headers.origin, publicHosts),
    admit: (headers, path) => identify(credentials, headers, path),
  };
}

function identify(credentials: Credentials, headers: IncomingHttpHeaders, path: string): Caller {
  const secret = secretOf(headers);
  const holder = path === REDEEM_PATH ? credentials.spendCode(secret) : credentials.verify(secret);
  return { ...holder, client: clientOf(headers) };
}

/** Only a browser sends an Origin. Any other kind is the client's own word. */
function clientOf(headers: IncomingHttpHeaders): string {
  return headers.origin
    ? "page"
    : (/^[a-z][\w-]{0,31}$/.exec(String(headers[CLIENT_HEADER] ?? ""))?.[0] ?? "api");
}

/** A browser cannot set a WebSocket's headers, so there the token travels as a subprotocol. */
function secretOf(headers: IncomingHttpHeaders): string {
  const offered = headers["sec-websocket-protocol"]
    ?.split(/ *, */)
    .find((name) => name.startsWith(TOKEN_PROTOCOL_PREFIX));
  const secret =
    /^bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? offered?.slice(TOKEN_PROTOCOL_PREFIX.length);
  if (!secret)
    throw refusal(ErrorReason.BAD_CREDENTIAL, 'a token is required, as "authorization: Bearer TOKEN"');
  return secret;
}
