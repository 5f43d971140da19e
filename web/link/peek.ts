// After a reload the screens are asked for with a plain call, which takes one round trip on the
// connection that brought the page. A new socket and an Attach on it take three.
import { base64Decode } from "@bufbuild/protobuf/wire";
import type { Snapshot } from "../../proto/gen/troupe/v1/attach_pb.js";
import { post } from "./post.js";
import { TOKEN_KEY } from "./sign-in.js";

/** A screen without its history. Undefined if it could not be had, for a reason that Attach will meet too. */
export type Peek = Promise<Pick<Snapshot, "offset" | "data" | "historyFollows"> | undefined>;

/** A daemon on this machine has answered by then. For one further away, the rest of the page goes ahead. */
const DUE_MS: number = 60;

const peeks: Map<string, Peek> = new Map();
let arrived: Promise<unknown> | undefined;
let shown: Promise<void> | undefined;

export function peekAt(sessionIds: readonly string[]): void {
  const token = localStorage.getItem(TOKEN_KEY);
  if (!token || sessionIds.length === 0) return;
  for (const id of sessionIds)
    peeks.set(
      id,
      fetchScreen(id, token).catch(() => undefined),
    );
  arrived = Promise.all(peeks.values());
}

/** Resolves once the screens have been painted, or are overdue. Other work would compete with them until then. */
export function peeksShown(): Promise<void> {
  shown ??= new Promise((resolve) => {
    if (!arrived) return resolve();
    setTimeout(resolve, DUE_MS);
    void arrived.then(() => requestAnimationFrame(() => setTimeout(resolve)));
  });
  return shown;
}

/** Hands a session's screen to the first view that asks. */
export function takePeek(sessionId: string): Peek | undefined {
  const peek = peeks.get(sessionId);
  peeks.delete(sessionId);
  return peek;
}

async function fetchScreen(sessionId: string, token: string): Peek {
  const response = await post("troupe.page.v1.TabService/PeekScreen", token, { sessionId });
  if (!response.ok) return undefined;
  const { offset = "0", data } = (await response.json()).snapshot;
  return { offset: BigInt(offset), data: base64Decode(data), historyFollows: false };
}
