import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { findById } from "../ids.js";
import type { SessionRecord } from "./session-record.js";

/** Names such as "db" and "fe" start some id by chance too often to be refused for it: one in 256 for each session. */
const MAX_CHANCE_PREFIX: number = 3;

/**
 * Finds a session by its id, a prefix of that, or its name. A key that could mean two sessions is refused,
 * since a guess would type into the wrong one.
 */
export function findSession(all: ReadonlyMap<string, SessionRecord>, key: string): SessionRecord {
  const [first, ...namesakes] = all.has(key) ? [] : bearers([...all.values()], key);
  if (!first) return findById(all, key, "session", ErrorReason.SESSION_NOT_FOUND);
  const { id } = first.session;
  const ids = key.length > MAX_CHANCE_PREFIX ? [...all.keys()] : [];
  const rival = namesakes[0]?.session.id ?? ids.find((other) => other !== id && other.startsWith(key));
  if (!rival) return first;
  throw refusal(
    ErrorReason.AMBIGUOUS_ID,
    `${JSON.stringify(key)} could mean session ${id} or ${rival}. Give an id`,
  );
}

/** A name passes to a session's replacement, and an ended session yields it to a live one. */
export function bearers(records: readonly SessionRecord[], name: string): SessionRecord[] {
  const named = records.filter(({ session }) => name !== "" && session.name === name && !session.replacedBy);
  const live = named.filter(({ ended }) => !ended);
  return live.length > 0 ? live : named;
}
