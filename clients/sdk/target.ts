import { findHome } from "../../proto/home.js";

/** Where a daemon listens: its Unix socket, which needs no token, or its TCP address. */
export type Target =
  { readonly socket: string; readonly token?: string } | { readonly url: string; readonly token: string };

/** As `process.env`, without asking a user of the package for Node's types. */
export type Variables = Record<string, string | undefined>;

/** The daemon that TROUPE_URL names, else this user's own. TROUPE_TOKEN is the credential for either. */
export function findTarget(env: Variables = process.env): Target {
  const token = env.TROUPE_TOKEN?.trim() || undefined;
  if (!env.TROUPE_URL) return { socket: findHome(env).socket, token };
  if (!token) throw new Error("TROUPE_URL is set, so TROUPE_TOKEN must hold a token for that daemon");
  return { url: env.TROUPE_URL, token };
}

/** The origin that a target's calls name. A link's path and fragment play no part. */
export function originOf(target: Target): URL {
  if (typeof target !== "object" || !("socket" in target || "url" in target)) {
    const promised = (target as unknown) instanceof Promise;
    const advice = promised ? "This one is a promise, so await it" : "findTarget() gives one";
    throw new Error(`a target is { socket } or { url, token }. ${advice}`);
  }
  if ("socket" in target) return new URL("http://localhost");
  const url = URL.canParse(target.url) ? new URL(target.url) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new Error(`the daemon's URL must start with http:// or https://, and "${target.url}" does not`);
  }
  return new URL(url.origin);
}
