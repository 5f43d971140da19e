import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { fileAt } from "../../daemon/host/journal/files.js";
import type { Troupe } from "./troupe.js";

/** Waits for a session's end, and then for its last checkpoint, until which its journal may still be trimmed. */
export async function waitTrimmed(t: Troupe, sessionId: string) {
  await t.waitExit(sessionId);
  const { offset } = await t.client.sessions.readScreen({ sessionId });
  const last = fileAt(join(t.state, "sessions", sessionId), Number(offset), "checkpoint");
  await expect.poll(() => existsSync(last)).toBe(true);
}
