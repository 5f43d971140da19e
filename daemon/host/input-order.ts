import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { MAX_INPUT_BYTES } from "../../proto/limits.js";
import { Changes } from "../changes.js";
import { RecentMap } from "./recent-map.js";

/** The clients that sent least recently are forgotten past this many. */
const MAX_CLIENTS: number = 4096;
/** A repeat of one of a client's latest inputs gets the first one's result; an older one the oldest kept. */
const KEPT_RESULTS: number = 32;
/** How long an input waits for the ones before it: far longer than they can trail it on a working link. */
const EARLY_TIMEOUT_MS: number = 5000;
const MAX_EARLY_BYTES: number = 2 * MAX_INPUT_BYTES;
const EARLY_INPUT_BYTES: number = 1024;

interface Client<Result> {
  last: number;
  /** The results of the latest inputs, ending with that of `last`. */
  readonly results: Result[];
}

/** Puts each client's numbered inputs in order, and drops repeats. */
export class InputOrder<Result> {
  private readonly clients: Map<string, Client<Result>> = new RecentMap(MAX_CLIENTS);
  private readonly advanced: Changes = new Changes();
  private earlyBytes: number = 0;

  /** The number of the client's latest input that was queued. */
  last(clientId: string): number {
    return this.clients.get(clientId)?.last ?? 0;
  }

  /** Resolves once every input before `sequence` has been queued. */
  async awaitTurn(clientId: string, sequence: number, bytes: number, signal: AbortSignal): Promise<void> {
    const size = bytes + EARLY_INPUT_BYTES;
    const deadline = performance.now() + EARLY_TIMEOUT_MS;
    this.earlyBytes += size;
    try {
      while (sequence > this.last(clientId) + 1) {
        const left = deadline - performance.now();
        if (left <= 0 || this.earlyBytes > MAX_EARLY_BYTES) {
          const missing = this.last(clientId) + 1;
          throw refusal(
            ErrorReason.INPUT_OUT_OF_ORDER,
            `input ${sequence} came, but not input ${missing} before it`,
          );
        }
        await this.advanced.next(signal, left);
      }
    } finally {
      this.earlyBytes -= size;
    }
  }

  /** Calls `enqueue` unless this input is a repeat. If it throws, the number is not used up. */
  once(clientId: string, sequence: number, enqueue: () => Result): Result {
    const client = this.clients.get(clientId) ?? { last: 0, results: [] };
    if (sequence <= client.last)
      return (client.results.at(sequence - client.last - 1) ?? client.results[0]) as Result;
    const result = enqueue();
    client.last = sequence;
    if (client.results.push(result) > KEPT_RESULTS) client.results.shift();
    this.clients.set(clientId, client);
    this.advanced.notify();
    return result;
  }
}
