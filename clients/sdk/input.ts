import type { SendInputResponse } from "../../proto/gen/troupe/v1/session_service_pb.js";
import type { SessionClient } from "./client.js";
import { type RetryOptions, retry } from "./retry.js";
import { resolveSessionId } from "./sessions.js";
import { uniqueId } from "./unique-id.js";

/** One input operation, inside which nothing else lands: the data, then the keys, then Enter. */
export interface Input {
  /** Text is sent as UTF-8. */
  readonly data?: string | Uint8Array;
  /** Frame the data as a terminal frames a paste. */
  readonly paste?: boolean;
  /** Named keys, such as "C-c" or "Up". */
  readonly keys?: readonly string[];
  readonly enter?: boolean;
  /** Why, for the ledger's record of a command or turn that this starts. */
  readonly reason?: string;
}

export interface InputWriter {
  /**
   * Resolves once the input is queued and the program has nearly caught up, so await it to go at
   * the program's pace. Inputs arrive once each, in the order of the calls, across daemon restarts.
   */
  send(input: Input): Promise<SendInputResponse>;
}

export function createInputWriter(
  client: SessionClient,
  sessionId: string,
  options: RetryOptions = {},
): InputWriter {
  const { signal } = options;
  let wholeId: string | undefined;
  let clientId = uniqueId();
  let sequence = 0n;
  let previous: Promise<unknown> = Promise.resolve();

  async function deliver({ data, paste, keys = [], enter, reason }: Input): Promise<SendInputResponse> {
    const bytes = typeof data === "string" ? Buffer.from(data) : data;
    const request = { clientId, sequence: ++sequence, data: bytes, paste, keys: keys.slice(), enter, reason };
    try {
      return await retry(async () => {
        wholeId ??= await resolveSessionId(client, sessionId, signal);
        return client.sessions.sendInput({ ...request, sessionId: wholeId }, { signal });
      }, options);
    } catch (error) {
      // The failed input may or may not have used up its number, so later ones start a new sequence.
      clientId = uniqueId();
      sequence = 0n;
      throw error;
    }
  }

  return {
    send(input: Input): Promise<SendInputResponse> {
      const sent = previous.then(() => deliver(input));
      previous = sent.catch(() => {});
      return sent;
    },
  };
}
