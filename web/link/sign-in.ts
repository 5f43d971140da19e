import { post } from "./post.js";

export const TOKEN_KEY: string = "troupe.token";

/** What a link's fragment asks for. */
export interface Invitation {
  readonly code: string;
  readonly session: string;
  readonly project: string;
  readonly cwd: string;
}

/** Reads the address's fragment, and removes it so that the code stays out of the history. */
export function takeInvitation(): Invitation | undefined {
  const fields = new URLSearchParams(location.hash.slice(1));
  const [code = "", session = "", project = "", cwd = ""] = ["code", "session", "project", "cwd"].map(
    (name) => fields.get(name) ?? "",
  );
  if (!code && !session && !project) return undefined;
  history.replaceState(null, "", location.pathname + location.search);
  return { code, session, project, cwd };
}

/**
 * Trades a code for a token, and returns whether it did. A spent code changes nothing, and neither does
 * any code while the page may already do everything. Throws if the daemon is out of reach.
 */
export async function redeem(code: string): Promise<boolean> {
  const held = localStorage.getItem(TOKEN_KEY);
  const described = held ? await post("troupe.v1.DaemonService/GetDaemon", held) : undefined;
  if (described?.ok && Object.keys((await described.json()).grant ?? {}).length === 0) return false;
  const response = await post("troupe.v1.AccessService/RedeemLink", code);
  if (!isOk(response)) return false;
  localStorage.setItem(TOKEN_KEY, (await response.json()).token);
  return true;
}

/**
 * A browser is not told why a WebSocket was refused, so this asks with a plain call.
 * Throws if the daemon is out of reach.
 */
export async function isAccepted(token: string): Promise<boolean> {
  return isOk(await post("troupe.v1.DaemonService/GetDaemon", token));
}

function isOk({ ok, status }: Response): boolean {
  if (!ok && status !== 401) throw new Error(`the daemon answered ${status}`);
  return ok;
}
