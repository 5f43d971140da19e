import { isIPv4 } from "node:net";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";

/** A name or bracketed address with an optional port, and nothing else that a URL's authority may hold. */
const AUTHORITY: RegExp = /^(?:[\w.-]+|\[[\da-f:.]+\])(?::\d{1,5})?$/i;

export function isLoopback(name: string): boolean {
  return (
    name === "localhost" || name === "::1" || name === "[::1]" || (isIPv4(name) && name.startsWith("127."))
  );
}

/**
 * Throws unless a request is for this daemon and, if a page sent it, from the daemon's
 * own. The first stops DNS rebinding; any port passes, so that SSH forwarding works.
 */
export function checkOrigins(
  host: string | undefined,
  origin: string | undefined,
  publicHosts: readonly string[],
): void {
  const quote = (text: string): string => JSON.stringify(text.slice(0, 200));
  if (host === undefined || !AUTHORITY.test(host) || !URL.canParse(`http://${host}`)) {
    throw refusal(
      ErrorReason.INVALID_REQUEST,
      `the Host header ${host ? `${quote(host)} is malformed` : "is missing"}`,
    );
  }
  const own = host.toLowerCase();
  const name = own.replace(/:\d+$/, "");
  if (!isLoopback(name) && !publicHosts.includes(name)) {
    const advice = "To allow it, add it to public_hosts under [server] in config.toml";
    throw refusal(ErrorReason.FOREIGN_HOST, `the Host ${quote(name)} is not a loopback name. ${advice}`);
  }
  // Either scheme, since a proxy in front may have ended TLS.
  const isOwn = (scheme: string): boolean => origin === new URL(`${scheme}://${own}`).origin;
  if (origin !== undefined && !isOwn("http") && !isOwn("https")) {
    throw refusal(
      ErrorReason.FOREIGN_ORIGIN,
      `the Origin ${quote(origin)} is not this daemon's own page, at ${own}`,
    );
  }
}
