import type { Troupe } from "./troupe.js";

/** Starts a command, leaves it running, and returns what names it. */
export async function startCommand(t: Troupe, sessionId: string, command: string, more = {}) {
  const abort = new AbortController();
  const stream = t.client.commands.streamCommand({ sessionId, command, ...more }, { signal: abort.signal });
  const { value } = await stream[Symbol.asyncIterator]().next();
  abort.abort();
  return { sessionId, startOffset: value.kind.value.startOffset as bigint };
}

export async function readOutput(
  t: Troupe,
  request: Parameters<Troupe["client"]["commands"]["readOutput"]>[0],
) {
  const read = { text: "", raw: Buffer.alloc(0), expired: 0n };
  for await (const { text, raw, expired } of t.client.commands.readOutput(request)) {
    Object.assign(read, {
      text: read.text + text,
      raw: Buffer.concat([read.raw, raw]),
      expired: read.expired + expired,
    });
  }
  return read;
}
