// A result goes into a model's context, so every part of one that can grow is cut here.
import { KIB } from "../../proto/limits.js";
import { startOf } from "../../proto/text.js";

/** One text or list, as JSON: some 5,000 tokens. Two stay under what the agents' own clients would cut. */
export const PART_BYTES: number = 16 * KIB;
/** A title, a command line or the like, in a list. */
const BRIEF_CHARS: number = 300;

/** A stretch of a longer text. */
export interface Page {
  readonly text: string;
  /** The `skip` that gives the next page. Absent on the last. */
  readonly next?: number;
}

/** The page that starts `skip` characters into a text. It ends with a line, unless that is very long. */
export function pageOf(whole: string, skip: number = 0): Page {
  let text = whole.slice(skip, skip + PART_BYTES);
  for (let size = sizeOf(text); size > PART_BYTES; size = sizeOf(text))
    text = text.slice(0, Math.floor((text.length * PART_BYTES) / size));
  if (skip + text.length >= whole.length) return { text };
  const lineEnd = text.lastIndexOf("\n") + 1;
  text = lineEnd > text.length / 2 ? text.slice(0, lineEnd) : startOf(text, text.length);
  return { text, next: skip + text.length };
}

/** The same for a text that comes in pieces. It reads no further than the page needs. */
export async function pageOfStream(pieces: AsyncIterable<string>, skip: number = 0): Promise<Page> {
  let toSkip = skip;
  let rest = "";
  for await (const piece of pieces) {
    rest += piece.slice(toSkip);
    toSkip = Math.max(0, toSkip - piece.length);
    if (rest.length > PART_BYTES) break;
  }
  const { text, next } = pageOf(rest);
  return { text, next: next && skip + next };
}

/** As many of the first items as fit, and at least one. */
export function fitting<T>(items: readonly T[], bytes: number = PART_BYTES): T[] {
  let used = 0;
  const over = items.findIndex((item) => {
    used += sizeOf(item) + 1;
    return used > bytes;
  });
  return items.slice(0, over < 0 ? undefined : Math.max(1, over));
}

/** The start of a text, with a count of what is left out. Undefined if it is empty. */
export function brief(text: string | undefined, chars: number = BRIEF_CHARS): string | undefined {
  if (!text || text.length <= chars) return text || undefined;
  const kept = startOf(text, chars);
  return `${kept}[... ${text.length - kept.length} more characters]`;
}

function sizeOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}
