// Attaches to sessions from a process of its own, and reads their snapshots.
import { fileURLToPath } from "node:url";
import { createConnectClient, SnapshotFormat } from "../../clients/sdk/index.js";
import type { Troupe } from "../support/troupe.js";
import { answerCaller, startApart } from "./apart.js";
import { attach } from "./attachment.js";

const SELF = fileURLToPath(import.meta.url);

interface Wanted {
  sessionId: string;
  format: SnapshotFormat;
}

export async function startSnapshotReader(troupe: Troupe) {
  const { ask, close } = await startApart(SELF, [troupe.ready.socket]);
  return {
    /** Returns the size of the whole snapshot, in bytes. */
    read: (sessionId: string, format = SnapshotFormat.STATE): Promise<number> => ask({ sessionId, format }),
    close,
  };
}

const [, script, socket] = process.argv;
if (script === SELF) {
  const client = createConnectClient({ socket: socket! });
  answerCaller(async ({ sessionId, format }: Wanted) => {
    const viewer = attach(client, sessionId, format);
    let bytes = 0;
    await viewer.until((kind) => {
      if (kind.case !== "snapshot" && kind.case !== "history") return false;
      bytes += kind.value.data.length;
      return kind.case === "history" ? kind.value.last : format === SnapshotFormat.ANSI;
    });
    viewer.close();
    return bytes;
  });
}
