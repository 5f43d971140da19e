import { once } from "node:events";
import { type Context, createContext, Script } from "node:vm";
import { Worker } from "node:worker_threads";
import { errorMessage, refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { Changes } from "../changes.js";

const MAX_PATTERN_CHARS: number = 10_000;
/** A search that takes longer than this moves to a thread of its own, where it delays nobody. */
const INLINE_MS: number = 5;
/** One that takes this long there is backtracking without end. */
const THREAD_MS: number = 5000;
/** Further slow searches wait their turn, so that they cannot take every core. */
const MAX_THREADS: number = 4;

export interface Match {
  /** The whole match, then its groups. */
  readonly texts: string[];
  /** Where it ends in the text. */
  readonly end: number;
}

const SEARCH: string = `(regex, text, from) => {
  regex.lastIndex = from;
  const found = regex.exec(text);
  return found && { texts: Array.from(found, (group) => group ?? ""), end: regex.lastIndex };
}`;
const INLINE: Script = new Script(`(${SEARCH})(...job)`);
const THREAD: string = `const { parentPort, workerData } = require("node:worker_threads");
parentPort.postMessage((${SEARCH})(...workerData));`;
const threadEnded: Changes = new Changes();
let threads: number = 0;
let context: Context | undefined;

/** A user's regular expression, searched for in a way that cannot stall the daemon. */
export class Pattern {
  private readonly regex: RegExp;

  /** It is usable until `signal` is aborted. */
  constructor(
    source: string,
    private readonly signal: AbortSignal,
  ) {
    if (source.length > MAX_PATTERN_CHARS) {
      throw refusal(ErrorReason.LIMIT_EXCEEDED, `a pattern has at most ${MAX_PATTERN_CHARS} characters`);
    }
    try {
      // Unicode mode refuses needless escapes such as \-, so it is used only where the pattern asks for it.
      this.regex = new RegExp(source, /\\[pPu]\{|[^\0-\uffff]/u.test(source) ? "gmu" : "gm");
    } catch (error) {
      throw refusal(ErrorReason.INVALID_PATTERN, errorMessage(error));
    }
  }

  async search(text: string, from: number = 0): Promise<Match | null> {
    const job = [this.regex, text, from];
    this.signal.throwIfAborted();
    context ??= createContext();
    try {
      return INLINE.runInContext(Object.assign(context, { job }), { timeout: INLINE_MS });
    } catch {
      return searchInThread(job, this.signal);
    } finally {
      context.job = undefined;
    }
  }
}

async function searchInThread(job: unknown[], signal: AbortSignal): Promise<Match | null> {
  while (threads >= MAX_THREADS) await threadEnded.next(signal);
  threads++;
  const thread = new Worker(THREAD, { eval: true, workerData: job });
  const slow = refusal(
    ErrorReason.LIMIT_EXCEEDED,
    `the pattern took over ${THREAD_MS / 1000} s on one piece of text`,
  );
  const timer = setTimeout(() => thread.emit("error", slow), THREAD_MS);
  try {
    return (await once(thread, "message", { signal }))[0];
  } finally {
    clearTimeout(timer);
    void thread.terminate();
    threads--;
    threadEnded.notify();
  }
}
